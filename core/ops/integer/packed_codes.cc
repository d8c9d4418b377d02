#include "ops/integer/packed_codes.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "ops/operands.h"

namespace sanderling {
namespace {

Dim WordsFor(Dim codes, CodeFormat format, ElementType word) {
  return CeilDivide(CeilDivide(codes, format.group_size) * format.bits, BitWidth(word));
}

Fact WithSize(const Fact& fact, ElementType type, int64_t axis, Dim size) {
  Dims dims = fact.dims();
  dims[ResolveAxis(axis, dims.size())] = size;
  return {type, std::move(dims)};
}

PackedLines LinesOf(const Fact& codes, const Fact& words, CodeFormat format, int64_t axis) {
  const size_t along = ResolveAxis(axis, codes.rank());
  return {format, AxisView::Of(codes.shape(), along, along + 1),
          static_cast<size_t>(words.shape()[along]), ByteWidth(words.type())};
}

const GgufFormat* FindFormat(std::string_view name) {
  std::string list;
  for (const GgufFormat& format : GgufFormats()) {
    if (format.name == name) return &format;
    AppendItem(list, format.name);
  }
  Fail(ErrorCode::kUnsupported, "the format \"{}\" is not supported, only {}", name, list);
}

}  // namespace

CodeFormat GroupsOfCodes(int64_t radix, int64_t group_size) {
  Require(radix >= 2 && radix <= 256 && group_size >= 1,
          "radix must be in [2, 256] and group_size positive, not {} and {}", radix, group_size);
  int64_t numbers = 1;
  for (int64_t digit = 0; digit < group_size; ++digit) {
    Require(numbers <= INT64_MAX / radix, "{} digits of radix {} do not fit in 63 bits", group_size,
            radix);
    numbers *= radix;
  }
  return {static_cast<int>(radix), static_cast<int>(group_size),
          std::bit_width(static_cast<uint64_t>(numbers - 1))};
}

PackBits::PackBits(CodeFormat format, int64_t axis, ElementType word)
    : Op("PackBits"), format_(format), axis_(axis), word_(word) {
  Require(word == ElementType::kUint8 || word == ElementType::kUint32,
          "output_type must be uint8 or uint32, not {}", word);
}

Facts PackBits::Infer(const Inputs& in) const {
  if (!in[0].has_rank()) return {Fact::Unranked(word_)};
  return {WithSize(in[0], word_, axis_, WordsFor(in[0].dim(axis_), format_, word_))};
}

Kernel PackBits::Prepare(const Inputs& in, const Facts& out) const {
  return [lines = LinesOf(in[0], out[0], format_, axis_)](const Call& call) {
    std::fill_n(call.out(), call.output(0).byte_size(), std::byte{0});
    PackCodes(lines, call.in<uint8_t>(0), call.out<uint8_t>());
  };
}

UnpackBits::UnpackBits(CodeFormat format, int64_t axis)
    : Op("UnpackBits", {.parameters = InputSet(1)}), format_(format), axis_(axis) {}

Facts UnpackBits::Infer(const Inputs& in) const {
  const Fact& words = in[0];
  const Dim count = ScalarOf(in[1], "the count");
  if (!words.has_rank()) return {Fact::Unranked(ElementType::kUint8)};
  const Fact codes = WithSize(words, ElementType::kUint8, axis_, count);
  const Dim needed = WordsFor(count, format_, words.type());
  Require(MayEqual(words.dim(axis_), needed), "{} codes take {} words, but there are {}", count,
          needed, words.dim(axis_));
  return {codes};
}

Kernel UnpackBits::Prepare(const Inputs& in, const Facts& out) const {
  return [lines = LinesOf(out[0], in[0], format_, axis_)](const Call& call) {
    UnpackCodes(lines, call.in<uint8_t>(0), call.out<uint8_t>());
  };
}

DequantizePacked::DequantizePacked(std::string_view format, const Shape& shape)
    : Op("DequantizePacked"), format_(FindFormat(format)), shape_(shape) {
  Require(!shape.empty() && shape.back() % static_cast<int64_t>(format_->elements) == 0,
          "the shape {} must end in a multiple of {}", shape, format_->elements);
}

Facts DequantizePacked::Infer(const Inputs& in) const {
  const Fact result(ElementType::kFloat32, ToDims(shape_));
  const Dim blocks = result.count() / static_cast<int64_t>(format_->elements);
  RequireSizes(in[0], {blocks * static_cast<int64_t>(format_->bytes)}, "the blocks");
  return {result};
}

Kernel DequantizePacked::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    DecodeGgufBlocks(*format_, call.in<uint8_t>(0), call.input(0).count() / format_->bytes,
                     call.out<float>());
  };
}

}  // namespace sanderling
