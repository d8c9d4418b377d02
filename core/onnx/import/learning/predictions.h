// What the models of ai.onnx.ml share: rows of features in, and scores and labels out.
#ifndef SANDERLING_ONNX_IMPORT_LEARNING_PREDICTIONS_H_
#define SANDERLING_ONNX_IMPORT_LEARNING_PREDICTIONS_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "onnx/source_node.h"

namespace sanderling {

enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

// Input 0 as a matrix of `type`. A vector is one row.
Wire FeatureRows(const SourceNode& node, ElementType type);

// The first of these attributes that is there and not empty. Fails if there is none.
Tensor FirstList(const SourceNode& node, std::initializer_list<std::string_view> names);

// A list of floats as a constant vector of `type`.
Wire FloatsAs(const SourceNode& node, std::string_view name, ElementType type);

// A vector of strings or of int64.
Tensor ClassLabels(const SourceNode& node);

// From the string attribute.
PostTransform ReadPostTransform(const SourceNode& node);

// Along the last axis.
Wire Transformed(Builder& builder, Wire scores, PostTransform transform);

// The column of the largest score of each row.
Wire BestClass(Builder& builder, Wire scores);

// The scores of both classes, `total - score` and `score`, from a column with those of the second.
Wire BothClasses(Builder& builder, Wire score, double total);

// The output of a regressor: float32 scores after the node's transform.
Wire FinalScores(const SourceNode& node, Wire scores);

// The outputs of a classifier: the labels of `classes`, and the final scores.
Wires Classification(const SourceNode& node, Wire classes, Wire scores);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_LEARNING_PREDICTIONS_H_
