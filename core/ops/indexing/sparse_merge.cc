#include "ops/indexing/sparse_merge.h"

#include <cstring>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/evaluate.h"
#include "graph/graph.h"
#include "kernels/indexing/sparse_merge.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"

namespace sanderling {
namespace {

enum Input : uint8_t { kALabels, kACells, kBLabels, kBCells };

// As `[3,7]` or `["red","shoe"]`. Different addresses have different texts.
std::string AddressText(const Tensor& labels, size_t row) {
  const auto width = static_cast<size_t>(labels.shape()[1]);
  std::string text;
  for (size_t i = row * width; i < (row + 1) * width; ++i) {
    if (labels.type() != ElementType::kString) {
      AppendItem(text, ToString(labels.IntAt(i)), ",");
      continue;
    }
    AppendItem(text, "\"", ",");
    for (const char character : labels.StringAt(i)) {
      if (character == '"' || character == '\\') text += '\\';
      text += character;
    }
    text += '"';
  }
  return Format("[{}]", text);
}

void PairByText(const Tensor& a, const Tensor& b, Pairing& pairing) {
  const auto a_count = static_cast<size_t>(a.shape()[0]);
  const size_t total = a_count + b.shape()[0];
  std::unordered_map<std::string, size_t> latest;
  size_t only_count = 0;
  for (size_t row = 0; row < total; ++row) {
    const bool in_a = row < a_count;
    const std::string address = in_a ? AddressText(a, row) : AddressText(b, row - a_count);
    const size_t twin = std::exchange(latest.try_emplace(address, row).first->second, row);
    if (twin == row) {
      if (!in_a) pairing.only_in_b[only_count++] = row - a_count;
    } else if (in_a == (twin < a_count)) {
      pairing.repeated = row;
      return;
    } else {
      pairing.shared_in_a[pairing.shared_count] = twin;
      pairing.shared_in_b[pairing.shared_count++] = row - a_count;
    }
  }
}

size_t RowBytes(const Tensor& tensor) { return tensor.shape().Count(1) * ByteWidth(tensor.type()); }

Shape WithRows(const Tensor& like, size_t rows) {
  Shape shape = like.shape();
  shape[0] = static_cast<int64_t>(rows);
  return shape;
}

Tensor Gathered(const Tensor& source, const uint32_t* rows, size_t count) {
  const Tensor result(source.type(), WithRows(source, count));
  GatherRows(source.data(), rows, count, RowBytes(source), result.data());
  return result;
}

// One execution: the union but for the cells that both sides have, and those cells of each side.
class Union {
 public:
  Union(const Call& call, bool is_hashed, ElementType cell_type) {
    const Tensor& a = call.input(kALabels);
    const Tensor& b = call.input(kBLabels);
    const auto a_count = static_cast<size_t>(a.shape()[0]);
    const auto b_count = static_cast<size_t>(b.shape()[0]);
    lists_ = Tensor(ElementType::kUint32, {3, b.shape()[0]});
    auto* list = lists_.data<uint32_t>();
    pairing_ = {list, list + b_count, list + 2 * b_count};
    if (is_hashed) {
      const Addresses addresses{a.data(),
                                a_count,
                                b.data(),
                                b_count,
                                static_cast<size_t>(a.shape()[1]),
                                a.type() == ElementType::kString};
      const Buffer scratch(HashScratchBytes(addresses));
      PairByHash(addresses, scratch.data(), pairing_);
    } else {
      PairByText(a, b, pairing_);
    }
    if (const std::optional<size_t> row = pairing_.repeated) {
      const bool in_a = *row < a_count;
      Fail(ErrorCode::kOperatorFailed, "the address {} is repeated in {}",
           in_a ? AddressText(a, *row) : AddressText(b, *row - a_count),
           in_a ? "a_labels" : "b_labels");
    }

    Join(call, 0, a, b);
    if (a.type() == ElementType::kString) call.output(0).AdoptStrings();
    const Tensor a_cells = Convert(call.input(kACells), cell_type);
    const Tensor b_cells = Convert(call.input(kBCells), cell_type);
    Join(call, 1, a_cells, b_cells);
    shared_a_ = Gathered(a_cells, pairing_.shared_in_a, pairing_.shared_count);
    shared_b_ = Gathered(b_cells, pairing_.shared_in_b, pairing_.shared_count);
  }

  const Tensor& shared_a() const { return shared_a_; }
  const Tensor& shared_b() const { return shared_b_; }

  void Complete(const Call& call, const Tensor& combined) const {
    ScatterRows(combined.data(), pairing_.shared_in_a, pairing_.shared_count, RowBytes(combined),
                call.out(1));
  }

 private:
  void Join(const Call& call, size_t output, const Tensor& a, const Tensor& b) const {
    const size_t only_count = b.shape()[0] - pairing_.shared_count;
    std::byte* rows =
        call.Allocate(output, a.type(), WithRows(a, a.shape()[0] + only_count)).data();
    if (a.count() != 0) std::memcpy(rows, a.data(), a.byte_size());
    GatherRows(b.data(), pairing_.only_in_b, only_count, RowBytes(b), rows + a.byte_size());
  }

  Tensor lists_;
  Pairing pairing_{};
  Tensor shared_a_;
  Tensor shared_b_;
};

void CheckCombined(const Fact& result, ElementType cell_type) {
  Require(result.is_tensor() && result.type() == cell_type && MayEqual(result.count(), 1),
          "combine must give one {} scalar, not {}", cell_type, result);
}

// Calls the body for one shared cell after another, and puts each result in place of a's cell.
class CellByCell final : public Controller {
 public:
  CellByCell(bool is_hashed, ElementType cell_type)
      : is_hashed_(is_hashed), cell_type_(cell_type) {}

  Next Start(const Call& call, std::vector<Value>& values) override {
    union_.emplace(call, is_hashed_, cell_type_);
    offset_ = 0;
    return Advance(call, values);
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    CheckCombined(Fact::Of(values[0]), cell_type_);
    std::memcpy(union_->shared_a().data() + offset_, values[0].tensor().data(),
                ByteWidth(cell_type_));
    offset_ += ByteWidth(cell_type_);
    return Advance(call, values);
  }

 private:
  Next Advance(const Call& call, std::vector<Value>& values) {
    values.clear();
    if (offset_ == union_->shared_a().byte_size()) {
      union_->Complete(call, union_->shared_a());
      union_.reset();
      return std::nullopt;
    }
    for (const Tensor* cells : {&union_->shared_a(), &union_->shared_b()}) {
      values.emplace_back(Tensor::Copy(cell_type_, {}, cells->data() + offset_));
    }
    return 0;
  }

  bool is_hashed_;
  ElementType cell_type_;
  std::optional<Union> union_;
  size_t offset_ = 0;  // In bytes.
};

void CheckSide(const Fact& labels, const Fact& cells) {
  using enum ElementType;
  Require(labels.type() == kInt64 || labels.type() == kString,
          "labels must be int64 or string, not {}", labels.type());
  Require(cells.type() == kFloat32 || cells.type() == kFloat64,
          "cells must be float32 or float64, not {}", cells.type());
  Require(!cells.has_rank() || cells.rank() > 0, "cells must have an axis of entries");
  if (!labels.has_rank()) return;
  Require(labels.rank() == 2, "labels must have 2 axes, not {}", labels.rank());
  Require(labels.dim(1) != 0 || MayEqual(labels.dim(0), 1),
          "without mapped dimensions there must be 1 entry, not {}", labels.dim(0));
  if (!cells.has_rank()) return;
  Require(MayEqual(labels.dim(0), cells.dim(0)), "there are {} addresses for {} entries of cells",
          labels.dim(0), cells.dim(0));
}

// Rows of both sides, in a number that only the labels tell.
Fact Joined(const Fact& a, const Fact& b, ElementType type, const char* what) {
  if (!a.has_rank() && !b.has_rank()) return Fact::Unranked(type);
  Dims dims = (a.has_rank() ? a : b).dims();
  if (a.has_rank() && b.has_rank()) {
    bool agree = a.rank() == b.rank();
    for (size_t axis = 1; agree && axis < dims.size(); ++axis) {
      agree = MayEqual(dims[axis], b.dims()[axis]);
    }
    Require(agree, "the two sides differ in {}", what);
  }
  dims[0] = Dim::Unknown();
  return {type, std::move(dims)};
}

}  // namespace

SparseMerge::SparseMerge() : Op("SparseMerge") {}

SparseMerge::SparseMerge(std::optional<Inlined> combine)
    : Op("HashMerge"), is_hashed_(true), inlined_(combine) {}

ElementType SparseMerge::CellType(const Fact& a_cells, const Fact& b_cells) {
  const bool single = a_cells.type() == ElementType::kFloat32 && b_cells.type() == a_cells.type();
  return single ? ElementType::kFloat32 : ElementType::kFloat64;
}

Facts SparseMerge::Infer(const Inputs& in) const {
  CheckSide(in[kALabels], in[kACells]);
  CheckSide(in[kBLabels], in[kBCells]);
  Require(in[kALabels].type() == in[kBLabels].type(), "the two sides differ in the type of labels");
  const ElementType cell_type = CellType(in[kACells], in[kBCells]);
  if (!inlined_ && !in.body(0).fault()) {
    const Wires& results = in.body(0).outputs();
    Require(results.size() == 1, "combine must have 1 output, not {}", results.size());
    CheckCombined(results[0]->fact, cell_type);
  }
  return {Joined(in[kALabels], in[kBLabels], in[kALabels].type(), "their mapped dimensions"),
          Joined(in[kACells], in[kBCells], cell_type, "the shape of a block")};
}

Kernel SparseMerge::Prepare(const Inputs& in, const Facts& out) const {
  const ElementType cell_type = out[1].type();
  if (!inlined_) return Kernel::Controlled(std::make_unique<CellByCell>(is_hashed_, cell_type));
  return [cell_type, combine = *inlined_](const Call& call) {
    const Union merged(call, true, cell_type);
    std::vector<Value> operands = {merged.shared_a(), merged.shared_b()};
    if (combine.b_first) std::swap(operands[0], operands[1]);
    merged.Complete(call, Evaluate(Binary(combine.kind), operands)[0].tensor());
  };
}

}  // namespace sanderling
