#include "ops/signal/signal.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/signal/fourier.h"
#include "ops/float_operands.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

constexpr ElementType kReal = ElementType::kFloat64;

Dim PositiveScalar(const Fact& fact, const char* role) {
  const Dim value = ScalarOf(fact, role);
  Require(!value.is_integer() || (value.value() > 0 && value.value() <= kMaxElements),
          "{} cannot be {}", role, value);
  return value;
}

void RequireComponents(const Fact& signal) {
  Require(MayEqual(signal.dim(-1), 1) || MayEqual(signal.dim(-1), 2),
          "the last axis must have size 1 (real) or 2 (complex), not {}", signal.dim(-1));
}

FourierLines LinesAlong(const Shape& shape, size_t axis) {
  const auto components = static_cast<size_t>(shape.back());
  return {shape.Count(axis), components, shape.Count(axis + 1), static_cast<size_t>(shape[axis]),
          components == 2};
}

Kernel FourierKernel(Dim length, const FourierJob& job, bool has_window) {
  FourierPlan plan(length.value(), !job.from.is_complex && !job.mirrored);
  const auto tables = Buffer::Allocate(plan.TableBytes());
  plan.FillTables(tables->data(), Buffer::Allocate(plan.ScratchBytes())->data());
  return Kernel([plan, tables, job, has_window](const Call& call) {
           const double* window = has_window ? call.in<double>(2) : nullptr;
           if (call.input(0).type() == kReal) {
             Transform(plan, job, call.in<double>(0), window, call.out<double>(), call.scratch());
           } else {
             Transform(plan, job, call.in<float>(0), window, call.out<float>(), call.scratch());
           }
         })
      .WithScratch(CheckedBytes({ThreadCount(), plan.ScratchBytes()}));
}

Dim FrameLength(const Inputs& in, Dim samples) {
  if (!in.has(2)) return in.has(3) ? PositiveScalar(in[3], "frame_length") : samples;
  const Dim window = Ranked(in[2], 1, "the window").dim(0);
  if (!in.has(3)) return window;
  const Dim length = PositiveScalar(in[3], "frame_length");
  Require(MayEqual(length, window), "frame_length is {} but the window has {} samples", length,
          window);
  return Unify(length, window);
}

double ToMel(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double ToHertz(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

void FillMelWeights(const Call& call) {
  const Tensor& weights = call.output(0);
  const int64_t bins = weights.shape()[0];
  const int64_t filters = weights.shape()[1];
  const double lowest = ToMel(call.input(3).NumberAt(0));
  const double step =
      (ToMel(call.input(4).NumberAt(0)) - lowest) / static_cast<double>(filters + 2);
  const auto corner = [&](int64_t index) {
    const double hertz = ToHertz(lowest + step * static_cast<double>(index));
    const double bin =
        std::floor((call.input(1).NumberAt(0) + 1) * hertz / call.input(2).NumberAt(0));
    Require(bin >= 0 && bin < static_cast<double>(bins) && step >= 0,
            "the band must rise, and lie between 0 and half of the sample rate");
    return static_cast<int64_t>(bin);
  };
  std::fill_n(weights.data<double>(), weights.count(), 0);
  for (int64_t filter = 0; filter < filters; ++filter) {
    const int64_t peak = corner(filter + 1);
    const int64_t first = corner(filter);
    const int64_t last = corner(filter + 2);
    double* column = weights.data<double>() + filter;
    for (int64_t bin = first + 1; bin < last; ++bin) {
      const int64_t foot = bin < peak ? first : last;
      column[bin * filters] = static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
    }
    column[peak * filters] = 1;
  }
}

}  // namespace

Dft::Dft(bool inverse, bool one_sided)
    : Op("Dft", {.parameters = InputSet(1, 2)}), inverse_(inverse), one_sided_(one_sided) {}

Dim Dft::Length(const Inputs& in, Dim samples) const {
  if (in.has(1)) return PositiveScalar(in[1], "dft_length");
  const Dim length = inverse_ && one_sided_ ? 2 * (samples - 1) : samples;
  Require(!length.is_integer() || length.value() > 0 || (length == 0 && !one_sided_),
          "{} samples are too few to transform", samples);
  return length;
}

Facts Dft::Infer(const Inputs& in) const {
  const Fact& signal = in[0];
  RequireWideFloat(signal);
  if (!signal.has_rank()) return {signal.Like()};
  Require(signal.rank() >= 2, "the signal needs at least 2 axes");
  RequireComponents(signal);
  Require(!one_sided_ || MayEqual(signal.dim(-1), inverse_ ? 2 : 1),
          "a one-sided transform goes from a real signal to a complex one, or back if inverse");
  const Dim given_axis = ScalarOf(in[2], "axis");
  if (!given_axis.is_integer()) return {Fact::OfRank(signal.type(), signal.rank())};
  const size_t axis = ResolveAxis(given_axis.value(), signal.rank());
  Require(axis + 1 < signal.rank(), "the last axis holds the components, not the signal");
  Dims dims = signal.dims();
  const Dim length = Length(in, dims[axis]);
  dims[axis] = one_sided_ && !inverse_ ? length / 2 + 1 : length;
  dims.back() = one_sided_ && inverse_ ? 1 : 2;
  return {Fact(signal.type(), dims)};
}

Kernel Dft::Prepare(const Inputs& in, const Facts& out) const {
  const Shape shape = in[0].shape();
  const size_t axis = ResolveAxis(ScalarOf(in[2], "axis").value(), shape.size());
  const FourierJob job{shape.Count(0, axis),
                       shape.Count(axis + 1, shape.size() - 1),
                       LinesAlong(shape, axis),
                       LinesAlong(out[0].shape(), axis),
                       inverse_,
                       inverse_ && one_sided_};
  return FourierKernel(Length(in, shape[axis]), job, false);
}

Stft::Stft(bool one_sided) : Op("Stft", {.parameters = InputSet(1, 3)}), one_sided_(one_sided) {}

Facts Stft::Infer(const Inputs& in) const {
  RequireWideFloat(in[0]);
  // PyTorch leaves out the axis of the components when the signal is real.
  const bool is_bare = in[0].has_rank() && in[0].rank() == 2;
  const Fact signal = is_bare ? in[0] : Ranked(in[0], 3, "the signal");
  if (!is_bare) RequireComponents(signal);
  const Dim length = FrameLength(in, signal.dim(1));
  const Dim spare = signal.dim(1) - length;
  Require(length != 0 && (!spare.is_integer() || spare.value() >= 0),
          "a frame of {} samples does not fit a signal of {}", length, signal.dim(1));
  const Dim frames = spare / PositiveScalar(in[1], "frame_step") + 1;
  return {Fact(signal.type(), {signal.dim(0), frames, one_sided_ ? length / 2 + 1 : length, 2})};
}

Kernel Stft::Prepare(const Inputs& in, const Facts& out) const {
  const Shape signal = in[0].shape();
  const Shape spectra = out[0].shape();
  const Dim length = FrameLength(in, signal[1]);
  const size_t components = signal.Count(2);
  const auto step = static_cast<size_t>(ScalarOf(in[1], "frame_step").value());
  const FourierJob job{spectra.Count(0, 1),
                       spectra.Count(1, 2),
                       {signal.Count(1), step * components, components,
                        static_cast<size_t>(length.value()), components == 2},
                       {spectra.Count(1), spectra.Count(2), 2, spectra.Count(2, 3), true},
                       false,
                       false};
  return FourierKernel(length, job, in.has(2));
}

CosineWindow::CosineWindow(const std::array<double, 3>& coefficients, bool periodic)
    : Op("CosineWindow", {.parameters = InputSet(0)}),
      coefficients_(coefficients),
      periodic_(periodic) {}

Facts CosineWindow::Infer(const Inputs& in) const {
  return {Fact(kReal, {ScalarOf(in[0], "size")})};
}

Kernel CosineWindow::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const size_t size = call.output(0).count();
    const auto period = static_cast<double>(periodic_ ? size : size - 1);
    for (size_t i = 0; i < size; ++i) {
      // A symmetric window of one sample is its own middle.
      const double x = 2 * std::numbers::pi * (period > 0 ? static_cast<double>(i) / period : 0.5);
      call.out<double>()[i] =
          coefficients_[0] - coefficients_[1] * std::cos(x) + coefficients_[2] * std::cos(2 * x);
    }
  };
}

MelWeightMatrix::MelWeightMatrix() : Op("MelWeightMatrix", {.parameters = InputSet(0, 1)}) {}

Facts MelWeightMatrix::Infer(const Inputs& in) const {
  PositiveScalar(in[2], "sample_rate");
  ScalarOf(in[3], "lower_edge_hertz");
  ScalarOf(in[4], "upper_edge_hertz");
  return {
      Fact(kReal, {PositiveScalar(in[1], "dft_length") / 2 + 1, ScalarOf(in[0], "num_mel_bins")})};
}

Kernel MelWeightMatrix::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return &FillMelWeights;
}

}  // namespace sanderling
