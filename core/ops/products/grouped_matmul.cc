#include "ops/products/grouped_matmul.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "base/checked.h"
#include "kernels/products/matmul.h"
#include "ops/float_operands.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

enum Operand : uint8_t { kRows, kMatrices, kGroups };

// The rows of a group are gathered and multiplied this many at a time, which repays packing its
// matrix and bounds the scratch memory.
constexpr size_t kMaxBlockRows = 256;

// Where the parts of the scratch memory start, after that of the product.
struct Workspace {
  Workspace(const MatMulShape& largest, size_t width)
      : rows(RoundUp<size_t>(MatMulScratchBytes(largest, 1), width)),
        results(CheckedBytes({rows + uint64_t{largest.rows} * largest.depth * width})),
        bytes(CheckedBytes({results + uint64_t{largest.rows} * largest.columns * width})) {}

  size_t rows;
  size_t results;
  size_t bytes;
};

// `places` are rows of the output that all select `group`.
void MultiplyBlock(const Call& call, MatMulShape shape, const Workspace& space, size_t group,
                   std::span<const size_t> places) {
  const ElementType type = call.input(kRows).type();
  const size_t row_bytes = shape.depth * ByteWidth(type);
  const size_t result_bytes = shape.columns * ByteWidth(type);
  const size_t selections = call.input(kGroups).shape()[1];
  std::byte* rows = call.scratch() + space.rows;
  std::byte* results = call.scratch() + space.results;
  for (size_t i = 0; i < places.size(); ++i) {
    std::copy_n(call.in(kRows) + places[i] / selections * row_bytes, row_bytes,
                rows + i * row_bytes);
  }
  shape.rows = places.size();
  const MatrixPair pair[] = {{0, group}};
  if (type == ElementType::kFloat32) {
    MatMulFloat32(shape, pair, reinterpret_cast<const float*>(rows), call.in<float>(kMatrices),
                  nullptr, {.columns = shape.columns}, reinterpret_cast<float*>(results),
                  call.scratch<float>());
  } else {
    MatMulPlain(shape, pair, type, rows, call.in(kMatrices), results);
  }
  for (size_t i = 0; i < places.size(); ++i) {
    std::copy_n(results + i * result_bytes, result_bytes, call.out() + places[i] * result_bytes);
  }
}

}  // namespace

GroupedMatMul::GroupedMatMul(bool transposed)
    : Op("GroupedMatMul", {.weights = InputSet(kMatrices)}), transposed_(transposed) {}

Facts GroupedMatMul::Infer(const Inputs& in) const {
  RequireWideFloat(in[kRows]);
  const Fact rows = Ranked(in[kRows], 2, "the input");
  const Fact matrices = Ranked(in[kMatrices], 3, "the weights");
  const Fact groups = Ranked(in[kGroups], 2, "group_indices");
  RequireSizes(rows, {groups.dim(0), matrices.dim(transposed_ ? 2 : 1)}, "the input");
  return {Fact(rows.type(), {Unify(rows.dim(0), groups.dim(0)), groups.dim(1),
                             matrices.dim(transposed_ ? 1 : 2)})};
}

Kernel GroupedMatMul::Prepare(const Inputs& in, const Facts& out) const {
  const MatMulShape largest{.rows = std::min(in[kGroups].shape().Count(), kMaxBlockRows),
                            .depth = static_cast<size_t>(in[kRows].shape()[1]),
                            .columns = static_cast<size_t>(out[0].shape()[2]),
                            .transposed_b = transposed_};
  const Workspace space(largest, ByteWidth(out[0].type()));
  const auto run = [=](const Call& call) {
    const Tensor& groups = call.input(kGroups);
    const int64_t count = call.input(kMatrices).shape()[0];
    std::map<int64_t, std::vector<size_t>> places_by_group;
    for (size_t place = 0; place < groups.count(); ++place) {
      const int64_t group = groups.IntAt(place);
      Require(group >= 0 && group < count, "there is no group {} among {}", group, count);
      std::vector<size_t>& places = places_by_group[group];
      places.push_back(place);
      if (places.size() < largest.rows) continue;
      MultiplyBlock(call, largest, space, group, places);
      places.clear();
    }
    for (const auto& [group, places] : places_by_group) {
      if (!places.empty()) MultiplyBlock(call, largest, space, group, places);
    }
  };
  return Kernel(run).WithScratch(space.bytes);
}

Cost GroupedMatMul::Count(const Inputs& in, const Facts& out) const {
  return {.multiply_adds = out[0].count() * Ranked(in[kRows], 2, "the input").dim(1)};
}

}  // namespace sanderling
