#include "kernels/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

// A pass of radix r costs r products a point, and Bluestein's two long transforms about 60.
constexpr size_t kMaxRadix = 61;

// A vector holds the real and the imaginary part.
using Complex = Vector<double>;
constexpr auto kParts = kTag<double>;

HWY_INLINE Complex MakeComplex(double re, double im) {
  return hn::Dup128VecFromValues(kParts, re, im);
}
HWY_INLINE Complex Conjugate(Complex a) { return hn::Xor(a, MakeComplex(0.0, -0.0)); }
HWY_INLINE Complex Swapped(Complex a) { return hn::Reverse2(kParts, a); }

// A complex factor, in the form in which it takes two products and a sum.
struct Factor {
  explicit HWY_INLINE Factor(Complex z)
      : re(hn::DupEven(z)), im(hn::DupOdd(z) * MakeComplex(-1, 1)) {}

  HWY_INLINE Complex operator()(Complex x) const { return MultiplyAdd(Swapped(x), im, x * re); }

  Complex re;
  Complex im;
};

// `numerator / denominator` of a clockwise turn, exact at the quarters.
Complex Turn(uint64_t numerator, uint64_t denominator) {
  const uint64_t quarters = 4 * (numerator % denominator);
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters % denominator) /
                       static_cast<double>(denominator);
  Complex turn = MakeComplex(std::cos(angle), -std::sin(angle));
  SANDERLING_ROLLED
  for (uint64_t i = quarters / denominator; i > 0; --i) turn = Conjugate(Swapped(turn));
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
// become `radix` times as many. The inputs of a butterfly lie `apart`.
struct Pass {
  size_t radix;
  size_t apart;
  size_t stride;
  const Complex* turns;
  const Complex* from;
  Complex* to;
};

void PassOfTwo(const Pass pass) {
  for (size_t point = 0; point < pass.apart; point += pass.stride) {
    const Factor turn(pass.turns[point]);
    SANDERLING_ROLLED
    for (size_t line = 0; line < pass.stride; ++line) {
      const Complex* x = pass.from + point + line;
      Complex* y = pass.to + 2 * point + line;
      y[0] = x[0] + x[pass.apart];
      y[pass.stride] = turn(x[0] - x[pass.apart]);
    }
  }
}

void PassOfFour(const Pass pass) {
  const auto [radix, apart, stride, turns, from, to] = pass;
  for (size_t point = 0; point < apart; point += stride) {
    const Factor once(turns[point]);
    const Factor twice(turns[2 * point]);
    const Factor thrice(turns[3 * point]);
    Complex* y = to + 4 * point;
    SANDERLING_ROLLED
    for (const Complex *x = from + point, *end = x + stride; x != end; ++x, ++y) {
      const Complex even_sum = x[0] + x[2 * apart];
      const Complex even_difference = x[0] - x[2 * apart];
      const Complex odd_sum = x[apart] + x[3 * apart];
      const Complex turned = Conjugate(Swapped(x[apart] - x[3 * apart]));
      y[0] = even_sum + odd_sum;
      y[stride] = once(even_difference + turned);
      y[2 * stride] = twice(even_sum - odd_sum);
      y[3 * stride] = thrice(even_difference - turned);
    }
  }
}

// For `kRadix`, or for any odd radix if that is 0. Outputs `k` and `radix - k` share their cosines,
// and have opposite sines.
template <size_t kRadix>
void OddPass(const Pass pass) {
  const auto [any_radix, apart, stride, turns, from, to] = pass;
  const size_t radix = kRadix != 0 ? kRadix : any_radix;
  for (size_t point = 0; point < apart; point += stride) {
    for (size_t line = 0; line < stride; ++line) {
      const Complex* x = from + point + line;
      Complex* y = to + point * radix + line;
      Complex sums[(kRadix != 0 ? kRadix : kMaxRadix) / 2];
      Complex differences[std::size(sums)];
      Complex total = x[0];
      for (size_t j = 1; 2 * j < radix; ++j) {
        sums[j - 1] = x[j * apart] + x[(radix - j) * apart];
        differences[j - 1] = x[j * apart] - x[(radix - j) * apart];
        total += sums[j - 1];
      }
      y[0] = total;
      for (size_t k = 1; 2 * k < radix; ++k) {
        Complex even = x[0];
        Complex odd = hn::Zero(kParts);
        for (size_t j = 1, phase = k; 2 * j < radix; ++j) {
          even += sums[j - 1] * hn::DupEven(turns[phase * apart]);
          odd += differences[j - 1] * hn::DupOdd(turns[phase * apart]);
          phase = phase + k >= radix ? phase + k - radix : phase + k;
        }
        const Complex turned = Conjugate(Swapped(odd));
        y[k * stride] = Factor(turns[k * point])(even - turned);
        y[(radix - k) * stride] = Factor(turns[(radix - k) * point])(even + turned);
      }
    }
  }
}

// Transforms `line` with the help of `spare`, and may swap the two.
void RunPasses(size_t length, const Complex* turns, Complex*& line, Complex*& spare) {
  for (size_t stride = 1, rest = length; rest > 1;) {
    const size_t radix = RadixOf(rest);
    const auto pass = radix == 4   ? PassOfFour
                      : radix == 2 ? PassOfTwo
                      : radix == 5 ? OddPass<5>
                                   : OddPass<0>;
    pass({radix, length / radix, stride, turns, line, spare});
    rest /= radix;
    stride *= radix;
    std::swap(line, spare);
  }
}

// The filter's spectrum and the chirp are Bluestein's. The half turns part a paired signal.
template <class C>
struct Tables {
  Tables(const FourierPlan& plan, C* memory)
      : turns(memory), half_turns(turns + plan.pass_length), filter(half_turns + HalfTurns(plan)) {}

  static size_t HalfTurns(const FourierPlan& plan) {
    return plan.points < plan.length ? plan.points / 2 + 1 : 0;
  }

  C* turns;
  C* half_turns;
  C* filter;
};

void Convolve(const FourierPlan& plan, const Tables<const Complex>& tables, Complex*& line,
              Complex*& spare) {
  const size_t padded = plan.pass_length;
  const Complex* chirp = tables.filter + padded;
  SANDERLING_ROLLED
  for (size_t i = 0; i < padded; ++i) {
    line[i] = i < plan.points ? Factor(chirp[i])(line[i]) : hn::Zero(kParts);
  }
  RunPasses(padded, tables.turns, line, spare);
  SANDERLING_ROLLED
  for (size_t i = 0; i < padded; ++i) line[i] = Conjugate(Factor(tables.filter[i])(line[i]));
  RunPasses(padded, tables.turns, line, spare);
  SANDERLING_ROLLED
  for (size_t i = 0; i < plan.points; ++i) line[i] = Factor(chirp[i])(Conjugate(line[i]));
}

// From the transform of a real signal's pairs to the first half of its own, in place.
void PartPairs(size_t points, const Complex* half_turns, Complex* line) {
  const Complex half = Spread(0.5);
  line[points] = line[0];
  SANDERLING_ROLLED
  for (size_t k = 0; 2 * k <= points; ++k) {
    const Complex mirror = Conjugate(line[points - k]);
    const Complex even = (line[k] + mirror) * half;
    const Complex odd = Factor(half_turns[k])(Conjugate(Swapped(line[k] - mirror)) * half);
    line[points - k] = Conjugate(even - odd);
    line[k] = even + odd;
  }
}

HWY_NOINLINE void TransformLine(const FourierPlan& plan, Complex*& line, Complex*& spare) {
  const Tables tables(plan, reinterpret_cast<const Complex*>(plan.tables));
  if (plan.pass_length == plan.points) {
    RunPasses(plan.points, tables.turns, line, spare);
  } else {
    Convolve(plan, tables, line, spare);
  }
  if (plan.points < plan.length) PartPairs(plan.points, tables.half_turns, line);
}

template <class T>
HWY_INLINE Complex LoadPair(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::PromoteTo(kParts, hn::LoadU(hn::Full64<float>(), from));
  } else {
    return LoadVector(from);
  }
}

template <class T>
HWY_INLINE void StorePair(Complex pair, T* to) {
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(hn::DemoteTo(hn::Full64<float>(), pair), hn::Full64<float>(), to);
  } else {
    StoreVector(pair, to);
  }
}

template <class T>
void ReadPairs(const FourierLines& from, const T* x, const double* window, size_t length,
               Complex* line) {
  const size_t samples = std::min(from.samples, length);
  size_t i = 0;
  SANDERLING_ROLLED
  for (; from.sample_step == 1 && i + 2 <= samples; i += 2) {
    line[i / 2] = window != nullptr ? LoadPair(x + i) * LoadPair(window + i) : LoadPair(x + i);
  }
  const auto sample = [&](size_t at) {
    return at >= samples ? 0 : x[at * from.sample_step] * (window != nullptr ? window[at] : 1);
  };
  SANDERLING_ROLLED
  for (; i < length; i += 2) line[i / 2] = MakeComplex(sample(i), sample(i + 1));
}

// An inverse transform is the forward one between two conjugations.
template <class T>
void ReadLine(const FourierJob& job, const T* x, const double* window, size_t length,
              Complex* line) {
  const size_t samples = std::min(job.from.samples, job.mirrored ? length / 2 + 1 : length);
  std::fill(line + samples, line + length, hn::Zero(kParts));
  SANDERLING_ROLLED
  for (size_t i = 0; i < samples; ++i, x += job.from.sample_step) {
    const double weight = window != nullptr ? window[i] : 1;
    line[i] = job.from.is_complex
                  ? LoadPair(x) * MakeComplex(weight, job.inverse ? -weight : weight)
                  : MakeComplex(x[0] * weight, 0);
    if (job.mirrored && i > 0 && 2 * i < length) line[length - i] = Conjugate(line[i]);
  }
}

// Past `last` the spectrum is its own mirror image.
template <class T>
void WriteLine(const FourierJob& job, const Complex* line, size_t length, size_t last, T* y) {
  const double scale = job.inverse ? 1 / static_cast<double>(length) : 1;
  const Complex scales = MakeComplex(scale, job.inverse ? -scale : scale);
  const FourierLines to = job.to;
  SANDERLING_ROLLED
  for (size_t i = 0; i < to.samples; ++i, y += to.sample_step) {
    // Adding zero leaves no negative one, whose phase would be a whole turn away.
    const Complex value =
        (i <= last ? line[i] : Conjugate(line[length - i])) * scales + hn::Zero(kParts);
    if (to.is_complex) {
      StorePair(value, y);
    } else {
      *y = static_cast<T>(hn::GetLane(value));
    }
  }
}

}  // namespace

FourierPlan::FourierPlan(size_t length, bool is_real)
    : length(length),
      points(is_real && length % 2 == 0 ? length / 2 : length),
      pass_length(points) {
  size_t rest = points;
  while (rest > 1 && RadixOf(rest) != 0) rest /= RadixOf(rest);
  if (rest > 1) {
    pass_length = std::bit_ceil(CheckedBytes({2, points, sizeof(Complex)}) / sizeof(Complex));
  }
}

size_t FourierPlan::TableBytes() const {
  const uint64_t whole_tables = pass_length == points ? 1 : 3;
  return CheckedBytes(
      {whole_tables * pass_length + Tables<Complex>::HalfTurns(*this), sizeof(Complex)});
}

// Two lines, each with room for the last point of half a spectrum.
size_t FourierPlan::ScratchBytes() const {
  return CheckedBytes({2, pass_length + 1, sizeof(Complex)});
}

[[clang::minsize]] void FourierPlan::FillTables(std::byte* memory, std::byte* scratch) {
  tables = memory;
  const auto [turns, half_turns, filter] = Tables(*this, reinterpret_cast<Complex*>(memory));
  for (size_t i = 0; i < pass_length; ++i) turns[i] = Turn(i, pass_length);
  for (size_t i = 0; half_turns + i < filter; ++i) half_turns[i] = Turn(i, length);
  if (pass_length == points) return;
  Complex* chirp = filter + pass_length;
  auto* line = reinterpret_cast<Complex*>(scratch);
  Complex* spare = line + pass_length;
  std::fill_n(line, pass_length, hn::Zero(kParts));
  const Complex scale = Spread(1 / static_cast<double>(pass_length));
  for (size_t i = 0; i < points; ++i) {
    chirp[i] = Turn(uint64_t{i} * i, 2 * uint64_t{points});
    line[i] = line[(pass_length - i) % pass_length] = Conjugate(chirp[i]) * scale;
  }
  RunPasses(pass_length, turns, line, spare);
  std::copy_n(line, pass_length, filter);
}

template <class T>
void Transform(const FourierPlan& plan, const FourierJob& job, const T* input, const double* window,
               T* output, std::byte* scratch) {
  const size_t scratch_bytes = plan.ScratchBytes();
  const size_t cost = std::min<size_t>(plan.pass_length, 1 << 20) * 128;
  ParallelFor(job.outer * job.inner, cost, [&](size_t begin, size_t end, size_t thread) {
    auto* line = reinterpret_cast<Complex*>(scratch + thread * scratch_bytes);
    Complex* spare = line + plan.pass_length + 1;
    for (size_t index = begin; index < end; ++index) {
      const auto start = [&](const FourierLines& lines) {
        return index / job.inner * lines.outer_step + index % job.inner * lines.inner_step;
      };
      if (plan.points < plan.length) {
        ReadPairs(job.from, input + start(job.from), window, plan.length, line);
      } else {
        ReadLine(job, input + start(job.from), window, plan.length, line);
      }
      TransformLine(plan, line, spare);
      WriteLine(job, line, plan.length, plan.points, output + start(job.to));
    }
  });
}

template void Transform(const FourierPlan&, const FourierJob&, const float*, const double*, float*,
                        std::byte*);
template void Transform(const FourierPlan&, const FourierJob&, const double*, const double*,
                        double*, std::byte*);

}  // namespace sanderling
