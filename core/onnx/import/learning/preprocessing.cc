// The operators of ai.onnx.ml that prepare features and present results.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/checked.h"
#include "onnx/import/learning/predictions.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/scatter.h"
#include "ops/learning/lookup.h"
#include "ops/learning/maps.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/selection.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

// A vector becomes a matrix of one row, even if its rank is not known at load.
Wire AtLeastMatrix(Builder& builder, Wire x) {
  if (x->fact.has_rank() && x->fact.rank() >= 2) return x;
  return builder.Add<Expand>({x, builder.Constant(Ints{1, 1})});
}

Wires ImportArrayFeatureExtractor(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire indices = Reshaped(builder, node.input(1), Ints{-1});
  return {builder.Add<Gather>({AtLeastMatrix(builder, node.input(0)), indices}, -1)};
}

Wires ImportBinarizer(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  const Wire x = CastTo(builder, node.input(0), IsFloat(type) ? type : kFloat64);
  const Wire threshold = ScalarLike(builder, x, node.Float("threshold"));
  return {CastTo(builder, Apply(builder, BinaryKind::kGreater, x, threshold), type)};
}

// A list with one entry for each feature, or one for all.
Wire PerFeature(const SourceNode& node, const Tensor& list, ElementType type) {
  const Fact& x = node.input(0)->fact;
  const int64_t count = list.shape()[0];
  if (count == 1) return node.builder().Constant(Convert(list.Reshaped({}), type));
  Require(!x.has_rank() || MayEqual(x.dim(-1), count), "there are settings for {} features", count);
  return node.builder().Constant(Convert(list, type));
}

Wires ImportImputer(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const ElementType type = x->fact.type();
  const Tensor missing =
      node.TensorValue(IsFloat(type) ? "replaced_value_float" : "replaced_value_int64");
  const Wire is_missing =
      std::isnan(missing.NumberAt(0))
          ? Apply(builder, {UnaryKind::kIsNan}, x)
          : Apply(builder, BinaryKind::kEqual, x, builder.Constant(Convert(missing, type)));
  const Tensor imputed = FirstList(node, {"imputed_value_floats", "imputed_value_int64s"});
  return {builder.Add<Where>({is_missing, PerFeature(node, imputed, type), x})};
}

Wires ImportScaler(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type() == kFloat64 ? kFloat64 : kFloat32;
  Wire x = CastTo(builder, node.input(0), type);
  const auto apply = [&](BinaryKind kind, std::string_view name) {
    if (node.Has(name))
      x = Apply(builder, kind, x, PerFeature(node, FirstList(node, {name}), type));
  };
  apply(BinaryKind::kSub, "offset");
  apply(BinaryKind::kMul, "scale");
  return {CastTo(builder, x, kFloat32)};
}

Wires ImportNormalizer(const SourceNode& node) {
  constexpr ReduceKind kNorms[] = {ReduceKind::kMax, ReduceKind::kL1, ReduceKind::kL2};
  Builder& builder = node.builder();
  const Wire x = CastTo(builder, node.input(0), kFloat32);
  const Wire norm = ReduceAlong(builder, kNorms[node.Choice("norm", {"MAX", "L1", "L2"})], x, {-1});
  const Wire divisor =
      builder.Add<Where>({CastTo(builder, norm, kBool), norm, ScalarLike(builder, x, 1)});
  return {Apply(builder, BinaryKind::kDiv, x, divisor)};
}

// Each input is cut or filled with zeros to its stated width.
Wires ImportFeatureVectorizer(const SourceNode& node) {
  Builder& builder = node.builder();
  const Ints widths = node.IntList("inputdimensions");
  Require(widths.size() == node.inputs().size(), "inputdimensions must have {} entries, not {}",
          node.inputs().size(), widths.size());
  Wires parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    Require(node.input(i) != nullptr, "input {} is missing", i);
    const Wire rows = builder.Add<Flatten>({AtLeastMatrix(builder, node.input(i))}, 1);
    const Wire lack = Apply(builder, BinaryKind::kSub, builder.Constant(Ints{widths[i]}),
                            SizeOfAxis(builder, rows, 1));
    parts.push_back(
        builder.Add<Pad>({CastTo(builder, rows, kFloat32),
                          Concatenated(builder, {builder.Constant(Ints{0, 0, 0}), lack})}));
  }
  return {Concatenated(builder, parts, 1)};
}

Wire Positions(Builder& builder, Wire x, const Tensor& keys, bool must_find = false) {
  const ElementType type = keys.type() == kString ? kString
                           : IsFloat(keys.type()) ? kFloat64
                                                  : kInt64;
  Require((x->fact.type() == kString) == (type == kString), "the keys are {} but the input is {}",
          keys.type(), x->fact.type());
  return builder.Add<Lookup>({CastTo(builder, x, type)}, Convert(keys, type), must_find);
}

Wires Translate(const SourceNode& node, const Tensor& keys, const Tensor& values) {
  Builder& builder = node.builder();
  Require(keys.count() == values.count(), "there are {} keys but {} values", keys.count(),
          values.count());
  const ElementType type = values.type();
  const Tensor fallback =
      Convert(FirstList(node, {"default_tensor", type == kString ? "default_string"
                                                 : IsFloat(type) ? "default_float"
                                                                 : "default_int64"}),
              type);
  const Wire table = Concatenated(builder, {builder.Constant(values), builder.Constant(fallback)});
  return {builder.Add<Gather>({table, Positions(builder, node.input(0), keys)})};
}

Wires TranslateEitherWay(const SourceNode& node, const Tensor& strings, const Tensor& numbers) {
  return node.input(0)->fact.type() == kString ? Translate(node, strings, numbers)
                                               : Translate(node, numbers, strings);
}

Wires ImportCategoryMapper(const SourceNode& node) {
  return TranslateEitherWay(node, FirstList(node, {"cats_strings"}),
                            FirstList(node, {"cats_int64s"}));
}

Wires ImportLabelEncoder(const SourceNode& node) {
  if (node.opset() >= 2) {
    return Translate(
        node, FirstList(node, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"}),
        FirstList(node, {"values_tensor", "values_strings", "values_int64s", "values_floats"}));
  }
  const Tensor classes = FirstList(node, {"classes_strings"});
  Ints numbers;
  while (numbers.size() < classes.count()) numbers.push_back(std::ssize(numbers));
  return TranslateEitherWay(node, classes, Tensor::Vector(numbers));
}

Wires ImportOneHotEncoder(const SourceNode& node) {
  Builder& builder = node.builder();
  const Tensor categories = FirstList(node, {"cats_strings", "cats_int64s"});
  const Wire positions = Positions(builder, node.input(0), categories, !node.Flag("zeros"));
  const Wire columns = CountUpTo(builder, builder.Constant(Ints{categories.shape()[0]}));
  const Wire hits =
      Apply(builder, BinaryKind::kEqual, Unsqueezed(builder, positions, {-1}), columns);
  return {CastTo(builder, hits, kFloat32)};
}

// One row of `width` zeros or empty strings, with `values` at `positions`. Any at `width` is
// dropped.
Wire SpreadOverRow(Builder& builder, Wire positions, Wire values, int64_t width) {
  const Wire blank = builder.Constant(Tensor::Zeros(values->fact.type(), {CheckedAdd(width, 1)}));
  const Wire filled = builder.Add<Scatter>({blank, positions, values}, 0, std::nullopt);
  return Unsqueezed(builder, Sliced(builder, filled, 0, 0, width), {0});
}

Wires ImportDictVectorizer(const SourceNode& node) {
  Builder& builder = node.builder();
  const Tensor vocabulary = FirstList(node, {"string_vocabulary", "int64_vocabulary"});
  const Wires entries = node.Become<MapEntries>(vocabulary.type());
  return {SpreadOverRow(builder, Positions(builder, entries[0], vocabulary), entries[1],
                        vocabulary.shape()[0])};
}

Wires ImportCastMap(const SourceNode& node) {
  constexpr ElementType kTypes[] = {kFloat32, kString, kInt64};
  Builder& builder = node.builder();
  const Wires entries = node.Become<MapEntries>(kInt64);
  const Wire keys = entries[0];
  const Wire values = CastTo(builder, entries[1],
                             kTypes[node.Choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"})]);
  if (node.Choice("map_form", {"DENSE", "SPARSE"}) == 0) {
    const Wire order = builder.AddNode(MakeOp<TopK>(0, false), {keys, SizesOf(builder, keys)})[1];
    return {Unsqueezed(builder, builder.Add<Gather>({values, order}), {0})};
  }
  const int64_t width = node.Int("max_map");
  Require(width > 0, "max_map must be positive, not {}", width);
  const Wire beyond = builder.Constant(Ints{width});
  const Wire is_negative = Apply(builder, BinaryKind::kLess, keys, ScalarLike(builder, keys, 0));
  const Wire positions =
      builder.Add<Where>({is_negative, beyond, Apply(builder, BinaryKind::kMin, keys, beyond)});
  return {SpreadOverRow(builder, positions, values, width)};
}

Wires ImportZipMap(const SourceNode& node) {
  return {node.builder().Add<ZipMap>({FeatureRows(node, kFloat32)}, ClassLabels(node))};
}

constexpr ImportRow kRows[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", ImportArrayFeatureExtractor},
    {"ai.onnx.ml.Binarizer", ImportBinarizer},
    {"ai.onnx.ml.CastMap", ImportCastMap},
    {"ai.onnx.ml.CategoryMapper", ImportCategoryMapper},
    {"ai.onnx.ml.DictVectorizer", ImportDictVectorizer},
    {"ai.onnx.ml.FeatureVectorizer", ImportFeatureVectorizer},
    {"ai.onnx.ml.Imputer", ImportImputer},
    {"ai.onnx.ml.LabelEncoder", ImportLabelEncoder},
    {"ai.onnx.ml.Normalizer", ImportNormalizer},
    {"ai.onnx.ml.OneHotEncoder", ImportOneHotEncoder},
    {"ai.onnx.ml.Scaler", ImportScaler},
    {"ai.onnx.ml.ZipMap", ImportZipMap},
};

}  // namespace

ImportRows PreprocessingImports() { return kRows; }

}  // namespace sanderling
