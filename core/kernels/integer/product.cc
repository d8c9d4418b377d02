// The micro-kernels multiply the stored values, and the zero points x0 and w0 are corrected for in
// the accumulators' initial values:
//   Σ (x - x0) (w - w0) = Σ x w - x0 Σ w - w0 Σ (x - x0)
// Padding is filled with x0, so that this also holds at the image's edges. Intermediate sums may
// wrap around in 32 bits, which leaves the result exact.
#include "kernels/integer/product.h"

#include <algorithm>
#include <cstring>

#include "kernels/integer/layout.h"
#include "kernels/integer/tiles.h"
#include "kernels/integer/winograd.h"
#include "kernels/integer/words.h"
#include "kernels/products/work_blocks.h"

namespace sanderling {
namespace {

// The im2col rows of a block are read again for each panel, so they are limited to a quarter of the
// smallest common L2 cache. The limit on rows keeps them and their outputs in L1 when channels are
// few.
constexpr size_t kBlockBytes = size_t{128} * 1024;
constexpr size_t kMaxBlockRows = 12 * kRowMultiple;
// The float outputs of a block this wide are still in L1 when the epilogue's element-wise steps
// read them.
constexpr size_t kBlockColumns = 8 * kPanelColumns;

constexpr size_t kLineBytes = kLineFloats * sizeof(float);

// How the output is divided into blocks, and the layout of the scratch memory: the PanelTerms, then
// the tables of a depthwise convolution, then an area of gathered inputs for each thread.
struct Schedule {
  Schedule(const IntegerShape& shape, const IntegerLayout& layout) {
    uint64_t table_bytes = 0;
    if (layout.is_depthwise) {
      const WindowAxis& axis = shape.window.last();
      rows = axis.output;
      blocks = shape.batch * shape.output_pixels() / rows;
      const uint64_t pixels = uint64_t{RoundUp(rows, kRowMultiple)} * axis.stride + axis.span();
      stack_bytes = CheckedBytes(
          {CheckedBytes({pixels, layout.columns}) + uint64_t{kByteLanes}, sizeof(uint32_t)});
      area_bytes = CheckedBytes({layout.steps / axis.kernel, stack_bytes});
      table_bytes = uint64_t{layout.steps} * IntegerLayout::kMaxLayers * sizeof(uint32_t) +
                    CheckedBytes({static_cast<size_t>(axis.input), layout.columns}) + kByteLanes;
    } else {
      const size_t all = shape.batch * shape.output_pixels();
      const size_t most = std::clamp(kBlockBytes / WindowBytes(shape), kRowMultiple, kMaxBlockRows);
      rows = RoundUp(CeilDivide(all, CeilDivide(all, most)), kRowMultiple);
      blocks = CeilDivide(all, rows) * layout.groups;
      area_bytes = CheckedBytes({rows, WindowPitch(shape) + uint64_t{sizeof(int32_t)}});
    }
    area_bytes = RoundUp(area_bytes, kLineBytes);
    tables = CheckedBytes({layout.padded_columns / kPanelColumns, sizeof(PanelTerms)});
    areas = RoundUp(CheckedBytes({tables + table_bytes}), kLineBytes);
  }

  size_t rows;  // Output pixels in a block. A depthwise block is one row of the output image.
  size_t blocks;
  size_t stack_bytes = 0;  // Depthwise: WordValues interleaved input rows, with their padding.
  size_t area_bytes;
  size_t tables;  // This and the next are byte offsets into the scratch memory.
  size_t areas;
};

class Multiplier {
 public:
  Multiplier(const IntegerShape& shape, const IntegerProductOperands& operands)
      : shape_(shape),
        operands_(operands),
        layout_(shape),
        schedule_(shape, layout_),
        scratch_(reinterpret_cast<uint8_t*>(operands.scratch)),
        flip_(FlipOf(operands.input_is_signed != (shape.form == DotForm::kSignedQuads))),
        unsigned_zero_(operands.input_zero ^ FlipOf(operands.input_is_signed)),
        summary_(*Packed<int32_t>(layout_.summary_offset())) {}

  void Run() const {
    if (IntegerWinogradPays(shape_)) return RunWinograd();
    FillTerms(unsigned_zero_ - FlipOf(shape_.form == DotForm::kSignedQuads));
    if (layout_.is_depthwise) FillTables();
    const IntegerBlock common = CommonBlock();
    const size_t cost = ItemCost({schedule_.rows, layout_.steps, layout_.columns});
    ForEachBlock(schedule_.blocks, cost, [&](size_t block, size_t area) {
      uint8_t* words = scratch_ + schedule_.areas + area * schedule_.area_bytes;
      layout_.is_depthwise ? ConvolveLine(common, block, words)
                           : MultiplyRows(common, block, words);
    });
  }

 private:
  template <class T>
  const T* Packed(size_t offset) const {
    return reinterpret_cast<const T*>(operands_.packed + offset);
  }
  PanelTerms* terms() const { return reinterpret_cast<PanelTerms*>(scratch_); }
  uint32_t* step_offsets() const {
    return reinterpret_cast<uint32_t*>(scratch_ + schedule_.tables);
  }
  // An input row filled with the zero point, which stands for the rows above and below the image.
  uint8_t* padding() const {
    return reinterpret_cast<uint8_t*>(step_offsets() + layout_.steps * IntegerLayout::kMaxLayers);
  }

  void RunWinograd() const {
    FillTerms(0);
    IntegerBlock all = CommonBlock();
    all.panels = operands_.packed;
    all.terms = terms();
    all.output = static_cast<uint8_t*>(operands_.output);
    ConvolveByWinograd(shape_, operands_, all, operands_.scratch + schedule_.areas);
  }

  // `zero` is the input's zero point as the micro-kernel sees it, after any change of signedness.
  void FillTerms(uint32_t zero) const {
    const auto* sums = Packed<uint32_t>(layout_.sums_offset());
    const auto* zeros = Packed<int32_t>(layout_.zeros_offset());
    const auto* losses = Packed<uint32_t>(layout_.losses_offset());
    PanelTerms* panel = terms();
    for (size_t group = 0; group < layout_.groups; ++group) {
      for (size_t column = 0; column < layout_.columns; column += kPanelColumns, ++panel) {
#pragma clang loop unroll(disable)
        for (size_t i = 0; i < kPanelColumns; ++i) {
          const size_t channel =
              group * layout_.columns + std::min(column + i, layout_.columns - 1);
          panel->starts[i] = operands_.bias.At(channel) + *losses++ - zero * *sums++;
          panel->weight_zeros[i] = *zeros++;
          panel->scales[i] = operands_.scales.At(channel);
          panel->shifts[i] = operands_.shifts.At(channel, -0.0f);
        }
      }
    }
  }

  // For a depthwise convolution: the input offset of each step, and the row of padding.
  void FillTables() const {
    const WindowAxis& axis = shape_.window.last();
    for (size_t i = 0; i < layout_.steps * summary_; ++i) {
      const size_t step = i % layout_.steps;
      step_offsets()[i] = step / axis.kernel * schedule_.stack_bytes +
                          step % axis.kernel * axis.dilation * layout_.columns * sizeof(uint32_t);
    }
    std::memset(padding(), operands_.input_zero, axis.input * layout_.columns);
  }

  // The fields that are the same in every block.
  IntegerBlock CommonBlock() const {
    const Epilogue& epilogue = operands_.epilogue;
    const bool is_signed = operands_.output_type == ElementType::kInt8;
    const int zero = is_signed ? static_cast<int8_t>(operands_.output_zero) : operands_.output_zero;
    return {.steps = layout_.steps,
            .panel_bytes = layout_.panel_bytes,
            .type = operands_.output_type,
            .output_row_bytes = shape_.output_channels() * ByteWidth(operands_.output_type),
            .min = epilogue.min,
            .max = epilogue.max,
            .write = {is_signed, zero, epilogue.min, epilogue.max}};
  }

  // Block `index` of a GEMM: gathers its im2col rows into `words`, and multiplies them.
  void MultiplyRows(IntegerBlock block, size_t index, uint8_t* words) const {
    const size_t group = index % layout_.groups;
    const size_t first = index / layout_.groups * schedule_.rows;
    block.rows = std::min(schedule_.rows, shape_.batch * shape_.output_pixels() - first);
    block.words = words;
    block.row_bytes = WindowPitch(shape_);
    GatherWindows(shape_,
                  {operands_.input + group * shape_.group_inputs, operands_.input_zero, flip_},
                  first, block.rows, words);
    if (summary_ != 0) {
      auto* sums = reinterpret_cast<int32_t*>(words + schedule_.rows * block.row_bytes);
      for (size_t row = 0; row < block.rows; ++row) {
        sums[row] = static_cast<int32_t>(
            SumWindow(shape_.form, words + row * block.row_bytes, layout_.depth) -
            unsigned_zero_ * layout_.depth);
      }
      block.row_sums = sums;
    }
    ComputeColumns(block, first, group);
  }

  // One output row of a depthwise convolution. The input rows that it reads are interleaved into
  // `words`, so that one dot instruction covers several vertical taps.
  void ConvolveLine(IntegerBlock block, size_t line, uint8_t* words) const {
    const WindowAxis& axis = shape_.window.last();
    const WindowAxis outer = shape_.window.rank == 2 ? shape_.window.axes[0] : WindowAxis{};
    const size_t channels = layout_.columns;
    const size_t line_bytes = axis.input * channels;
    const uint8_t* image = operands_.input + line / outer.output * outer.input * line_bytes;
    const int top = outer.Start(static_cast<int>(line % outer.output));
    const int reach = (axis.output - 1) * axis.stride + axis.span();
    const auto [begin, end] = IndicesInside(axis.Start(0), 1, reach, axis.input);
    const int word = static_cast<int>(WordValues(shape_.form));
    const uint32_t padding_word =
        (operands_.input_zero ^ flip_) * (shape_.form == DotForm::kPairs ? 0x10001u : 0x1010101u);

    block.rows = axis.output;
    block.words = words;
    block.row_bytes = axis.stride * channels * sizeof(uint32_t);
    block.step_offsets = step_offsets();
    block.steps *= summary_;
    for (int tap = 0; tap < outer.kernel; tap += word, words += schedule_.stack_bytes) {
      auto* stack = reinterpret_cast<uint32_t*>(words);
      const uint8_t* lines[sizeof(uint32_t)];
      for (int i = 0; i < word && begin < end; ++i) {
        const int y = top + std::min(tap + i, outer.kernel - 1) * outer.dilation;
        lines[i] = (y >= 0 && y < outer.input ? image + y * line_bytes : padding()) +
                   (axis.Start(0) + begin) * channels;
      }
      if (begin < end) {
        StackLines(shape_.form, lines, flip_, (end - begin) * channels,
                   reinterpret_cast<uint8_t*>(stack + begin * channels));
      }
      std::fill(stack, stack + begin * channels, padding_word);
      std::fill(stack + end * channels, stack + reach * channels, padding_word);
    }
    ComputeColumns(block, line * axis.output, 0);
  }

  // Computes all output channels of `group`. `rows` has the input side filled in.
  void ComputeColumns(const IntegerBlock& rows, size_t first_row, size_t group) const {
    const size_t cost = ItemCost({rows.rows, rows.steps, kBlockColumns});
    const size_t parts = CeilDivide(layout_.columns, kBlockColumns);
    ParallelFor(parts, cost, [&](size_t part, size_t end, size_t) {
      IntegerBlock block = rows;
      for (; part < end; ++part) {
        const size_t column = part * kBlockColumns;
        const size_t channel = group * layout_.columns + column;
        const size_t panel =
            (group * (layout_.padded_columns / layout_.groups) + column) / kPanelColumns;
        block.columns = std::min(kBlockColumns, layout_.columns - column);
        if (layout_.is_depthwise) block.words = rows.words + column * sizeof(uint32_t);
        block.panels = operands_.packed + panel * layout_.panel_bytes;
        block.terms = terms() + panel;
        block.output = static_cast<uint8_t*>(operands_.output) +
                       first_row * block.output_row_bytes + channel * ByteWidth(block.type);
        ComputeBlock(shape_.form, shape_.registers, block);
        if (operands_.epilogue.step_count == 0) continue;
        ApplySteps(operands_.epilogue,
                   {reinterpret_cast<float*>(block.output), shape_.output_channels(), first_row,
                    channel, block.rows, block.columns});
      }
    });
  }

  const IntegerShape& shape_;
  const IntegerProductOperands& operands_;
  IntegerLayout layout_;
  Schedule schedule_;
  uint8_t* scratch_;
  uint8_t flip_;
  uint32_t unsigned_zero_;
  size_t summary_;  // See IntegerLayout::summary_offset.
};

}  // namespace

size_t IntegerScratchBytes(const IntegerShape& shape) {
  const Schedule schedule(shape, IntegerLayout(shape));
  if (IntegerWinogradPays(shape))
    return CheckedBytes({uint64_t{schedule.areas} + IntegerWinogradScratchBytes(shape)});
  return CheckedBytes(
      {schedule.areas + uint64_t{BlockAreas(schedule.blocks)} * schedule.area_bytes});
}

void MultiplyIntegers(const IntegerShape& shape, const IntegerProductOperands& operands) {
  Multiplier(shape, operands).Run();
}

}  // namespace sanderling
