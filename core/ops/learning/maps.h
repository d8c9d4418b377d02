// Between maps and tensors.
#ifndef SANDERLING_OPS_LEARNING_MAPS_H_
#define SANDERLING_OPS_LEARNING_MAPS_H_

#include "graph/op.h"

namespace sanderling {

// From a matrix to a sequence with one map for each row, whose keys name the columns.
class ZipMap final : public Op {
 public:
  explicit ZipMap(Tensor keys);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Tensor keys_;
};

// From a map to the vectors of its keys and of its values.
class MapEntries final : public Op {
 public:
  explicit MapEntries(ElementType key_type);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ElementType key_type_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_LEARNING_MAPS_H_
