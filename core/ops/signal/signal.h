// Spectra and their windows and filters. A signal and its spectrum are both float32 or both
// float64. Every other real operand and result is float64.
#ifndef SANDERLING_OPS_SIGNAL_SIGNAL_H_
#define SANDERLING_OPS_SIGNAL_SIGNAL_H_

#include <array>

#include "graph/op.h"

namespace sanderling {

// (signal, length?, axis)
class Dft final : public Op {
 public:
  Dft(bool inverse, bool one_sided);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Dim Length(const Inputs& in, Dim samples) const;

  bool inverse_;
  bool one_sided_;
};

// (signal, frame step, window?, frame length?)
class Stft final : public Op {
 public:
  explicit Stft(bool one_sided);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool one_sided_;
};

// (size) gives `a[0] - a[1] cos(x) + a[2] cos(2x)` over one turn.
class CosineWindow final : public Op {
 public:
  CosineWindow(const std::array<double, 3>& coefficients, bool periodic);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  std::array<double, 3> coefficients_;
  bool periodic_;
};

// (mel bins, transform length, sample rate, lowest frequency, highest frequency)
class MelWeightMatrix final : public Op {
 public:
  MelWeightMatrix();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_SIGNAL_SIGNAL_H_
