#include "kernels/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"

namespace sanderling {
namespace {

// A pass of radix r costs r products a point, and Bluestein's two long transforms about 60.
constexpr size_t kMaxRadix = 61;

// Unlike std::complex, its product has no slow path for infinities.
struct Complex {
  double re;
  double im;
};

Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
Complex Conjugate(Complex a) { return {a.re, -a.im}; }

// `numerator / denominator` of a clockwise turn, exact at the quarters.
Complex Turn(uint64_t numerator, uint64_t denominator) {
  const uint64_t quarters = 4 * (numerator % denominator);
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters % denominator) /
                       static_cast<double>(denominator);
  Complex turn{std::cos(angle), -std::sin(angle)};
  for (uint64_t i = quarters / denominator; i > 0; --i) turn = {turn.im, -turn.re};
  return turn;
}

// The next radix of a transform of `length > 1`, or 0 if no small one divides it.
size_t RadixOf(size_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= kMaxRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

// One pass of Stockham's algorithm, which needs no reordering: `stride` interleaved transforms
// become `radix` times as many, of `span` points each.
void Pass(size_t radix, size_t span, size_t stride, const Complex* turns, const Complex* from,
          Complex* to) {
  const size_t apart = span * stride;
  for (size_t point = 0; point < apart; point += stride) {
    for (size_t line = 0; line < stride; ++line) {
      const Complex* x = from + point + line;
      Complex* y = to + point * radix + line;
      if (radix == 4) {
        const Complex even_sum = x[0] + x[2 * apart];
        const Complex even_difference = x[0] - x[2 * apart];
        const Complex odd_sum = x[apart] + x[3 * apart];
        const Complex odd_difference = x[apart] - x[3 * apart];
        const Complex turned{odd_difference.im, -odd_difference.re};
        y[0] = even_sum + odd_sum;
        y[stride] = (even_difference + turned) * turns[point];
        y[2 * stride] = (even_sum - odd_sum) * turns[2 * point];
        y[3 * stride] = (even_difference - turned) * turns[3 * point];
        continue;
      }
      for (size_t k = 0; k < radix; ++k) {
        Complex sum = x[0];
        for (size_t j = 1, phase = k; j < radix; ++j) {
          sum = sum + x[j * apart] * turns[phase * apart];
          phase = phase + k >= radix ? phase + k - radix : phase + k;
        }
        y[k * stride] = sum * turns[k * point];
      }
    }
  }
}

// Transforms `line` with the help of `spare`, and may swap the two.
void RunPasses(size_t length, const Complex* turns, Complex*& line, Complex*& spare) {
  for (size_t stride = 1; length > 1;) {
    const size_t radix = RadixOf(length);
    length /= radix;
    Pass(radix, length, stride, turns, line, spare);
    stride *= radix;
    std::swap(line, spare);
  }
}

// The tables are the turns of the passes, and for Bluestein the filter's spectrum and the chirp.
void TransformLine(const FourierPlan& plan, Complex*& line, Complex*& spare) {
  const auto* turns = reinterpret_cast<const Complex*>(plan.tables);
  const size_t padded = plan.pass_length;
  if (padded == plan.length) return RunPasses(padded, turns, line, spare);
  const Complex* filter = turns + padded;
  const Complex* chirp = filter + padded;
  for (size_t i = 0; i < padded; ++i) line[i] = i < plan.length ? line[i] * chirp[i] : Complex{};
  RunPasses(padded, turns, line, spare);
  for (size_t i = 0; i < padded; ++i) line[i] = Conjugate(line[i] * filter[i]);
  RunPasses(padded, turns, line, spare);
  for (size_t i = 0; i < plan.length; ++i) line[i] = Conjugate(line[i]) * chirp[i];
}

// An inverse transform is the forward one between two conjugations.
void ReadLine(const FourierJob& job, const double* x, const double* window, size_t length,
              Complex* line) {
  const size_t samples = std::min(job.from.samples, job.mirrored ? length / 2 + 1 : length);
  std::fill_n(line, length, Complex{});
  for (size_t i = 0; i < samples; ++i, x += job.from.sample_step) {
    const double weight = window != nullptr ? window[i] : 1;
    line[i] = {x[0] * weight, job.from.is_complex ? x[1] * (job.inverse ? -weight : weight) : 0};
    if (job.mirrored && i > 0 && 2 * i < length) line[length - i] = Conjugate(line[i]);
  }
}

void WriteLine(const FourierJob& job, const Complex* line, size_t length, double* y) {
  const double scale = job.inverse ? 1 / static_cast<double>(length) : 1;
  for (size_t i = 0; i < job.to.samples; ++i, y += job.to.sample_step) {
    y[0] = line[i].re * scale;
    if (job.to.is_complex) y[1] = line[i].im * (job.inverse ? -scale : scale);
  }
}

}  // namespace

FourierPlan::FourierPlan(size_t length) : length(length), pass_length(length) {
  size_t rest = length;
  while (rest > 1 && RadixOf(rest) != 0) rest /= RadixOf(rest);
  if (rest > 1) {
    pass_length = std::bit_ceil(CheckedBytes({2, length, sizeof(Complex)}) / sizeof(Complex));
  }
}

size_t FourierPlan::TableBytes() const {
  return CheckedBytes({pass_length == length ? 1U : 3U, pass_length, sizeof(Complex)});
}

size_t FourierPlan::ScratchBytes() const { return CheckedBytes({2, pass_length, sizeof(Complex)}); }

void FourierPlan::FillTables(std::byte* memory, std::byte* scratch) {
  tables = memory;
  auto* turns = reinterpret_cast<Complex*>(memory);
  for (size_t i = 0; i < pass_length; ++i) turns[i] = Turn(i, pass_length);
  if (pass_length == length) return;
  Complex* filter = turns + pass_length;
  Complex* chirp = filter + pass_length;
  auto* line = reinterpret_cast<Complex*>(scratch);
  Complex* spare = line + pass_length;
  std::fill_n(line, pass_length, Complex{});
  const Complex scale{1 / static_cast<double>(pass_length), 0};
  for (size_t i = 0; i < length; ++i) {
    chirp[i] = Turn(uint64_t{i} * i, 2 * uint64_t{length});
    line[i] = line[(pass_length - i) % pass_length] = Conjugate(chirp[i]) * scale;
  }
  RunPasses(pass_length, turns, line, spare);
  std::copy_n(line, pass_length, filter);
}

void Transform(const FourierPlan& plan, const FourierJob& job, const double* input,
               const double* window, double* output, std::byte* scratch) {
  const size_t scratch_bytes = plan.ScratchBytes();
  const size_t cost = std::min<size_t>(plan.pass_length, 1 << 20) * 128;
  ParallelFor(job.outer * job.inner, cost, [&](size_t begin, size_t end, size_t thread) {
    auto* line = reinterpret_cast<Complex*>(scratch + thread * scratch_bytes);
    Complex* spare = line + plan.pass_length;
    for (size_t index = begin; index < end; ++index) {
      const auto start = [&](const FourierLines& lines) {
        return index / job.inner * lines.outer_step + index % job.inner * lines.inner_step;
      };
      ReadLine(job, input + start(job.from), window, plan.length, line);
      TransformLine(plan, line, spare);
      WriteLine(job, line, plan.length, output + start(job.to));
    }
  });
}

}  // namespace sanderling
