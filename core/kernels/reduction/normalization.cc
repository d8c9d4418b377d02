// A mean is measured from the first element, and a variance from that mean, so that neither loses
// digits when the mean dwarfs the spread.
#include "kernels/reduction/normalization.h"

#include <cmath>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"

namespace sanderling {
namespace {

// One pass over one element, in the units of ParallelFor.
constexpr size_t kPassCost = 3;

// The mean is `center + residual`, in twice the precision of `T`.
template <class T>
struct Moments {
  T center = 0;
  T residual = 0;
  T inverse_deviation = 0;
};

template <class T>
T InverseDeviation(T variance, float epsilon) {
  return 1 / std::sqrt((variance < 0 ? 0 : variance) + epsilon);
}

template <class V>
V SquaredDistance(V x, V center) {
  const V distance = hn::Sub(x, center);
  return hn::Mul(distance, distance);
}

template <class T>
HWY_INLINE Moments<T> MomentsOf(const T* in, size_t count, bool centered, float epsilon) {
  const T share = 1 / static_cast<T>(count);
  Moments<T> moments;
  if (centered && count > 0) {
    const T first = in[0];
    const T offset =
        share * FoldRow<Adding>(in, count, [=](Vector<T> x) { return hn::Sub(x, Spread(first)); });
    moments.center = first + offset;
    moments.residual = (first - moments.center) + offset;
  }
  const Vector<T> center = Spread(moments.center);
  const T squares =
      FoldRow<Adding>(in, count, [=](Vector<T> x) { return SquaredDistance(x, center); });
  moments.inverse_deviation =
      InverseDeviation(squares * share - moments.residual * moments.residual, epsilon);
  return moments;
}

template <class T>
void NormalizeRowsAs(const RowNorm& norm, const NormOperands& operands, T* means,
                     T* inverse_deviations) {
  ParallelFor(norm.rows, 3 * kPassCost * norm.columns, [&](size_t begin, size_t end, size_t) {
    const size_t columns = norm.columns;
    for (size_t row = begin; row < end; ++row) {
      const T* in = static_cast<const T*>(operands.in) + row * columns;
      T* out = static_cast<T*>(operands.out) + row * columns;
      const Moments<T> moments = MomentsOf(in, columns, norm.centered, norm.epsilon);
      if (means != nullptr) {
        means[row] = moments.center;
        inverse_deviations[row] = moments.inverse_deviation;
      }
      const auto standard =
          [in, center = Spread(moments.center), factor = Spread(moments.inverse_deviation),
           shift = Spread(-moments.residual * moments.inverse_deviation)](size_t i) {
            return MultiplyAdd(hn::Sub(LoadVector(in + i), center), factor, shift);
          };
      const T* scale = static_cast<const T*>(operands.scale) + row * norm.scale_stride;
      if (operands.bias == nullptr) {
        FillRow(out, columns,
                [=](size_t i) { return hn::Mul(standard(i), LoadVector(scale + i)); });
        continue;
      }
      const T* bias = static_cast<const T*>(operands.bias) + row * norm.bias_stride;
      FillRow(out, columns, [=](size_t i) {
        return MultiplyAdd(standard(i), LoadVector(scale + i), LoadVector(bias + i));
      });
    }
  });
}

// What one channel's elements become: `(x - center) * factor + shift`.
template <class T>
struct ChannelMap {
  T factor;
  T shift;

  ChannelMap(const ChannelNorm& norm, const NormOperands& operands, size_t channel,
             const Moments<T>& moments) {
    const size_t index = channel / norm.channels_per_scale;
    factor = moments.inverse_deviation * static_cast<const T*>(operands.scale)[index];
    shift = static_cast<const T*>(operands.bias)[index] - moments.residual * factor;
  }
};

template <class T>
void NormalizeChannelsFirst(const ChannelNorm& norm, const NormOperands& operands) {
  const size_t group_elements = norm.group_size * norm.pixels;
  const size_t groups = norm.images * norm.channels / norm.group_size;
  ParallelFor(groups, 3 * kPassCost * group_elements, [&](size_t begin, size_t end, size_t) {
    for (size_t group = begin; group < end; ++group) {
      const T* in = static_cast<const T*>(operands.in) + group * group_elements;
      T* out = static_cast<T*>(operands.out) + group * group_elements;
      const Moments<T> moments = MomentsOf(in, group_elements, true, norm.epsilon);
      for (size_t member = 0; member < norm.group_size; ++member) {
        const ChannelMap<T> map(norm, operands, (group * norm.group_size + member) % norm.channels,
                                moments);
        FillRow(out, norm.pixels, [=](size_t i) {
          return MultiplyAdd(hn::Sub(LoadVector(in + i), Spread(moments.center)),
                             Spread(map.factor), Spread(map.shift));
        });
        in += norm.pixels;
        out += norm.pixels;
      }
    }
  });
}

// For each channel of an image: a center near its mean, and the sums of the distances from that
// center and of their squares.
template <class T>
void MeasureChannels(const ChannelNorm& norm, const T* image, T* centers, T* sums, T* squares) {
  const size_t pixels = norm.pixels;
  const size_t stride = norm.channels;
  // Two cache lines of each pixel, which the processor fetches together.
  ForColumns(
      {1, pixels, stride}, 2 * kStrip<T>, 2 * kPassCost, [=](size_t, size_t at, size_t count) {
        const T* in = image + at;
        FoldColumns<Adding>(in, pixels, stride, count, sums + at,
                            [=](Vector<T> x, size_t i) { return hn::Sub(x, LoadVector(in + i)); });
        SANDERLING_ROLLED
        for (size_t i = at; i < at + count; ++i) {
          centers[i] = image[i] + sums[i] / static_cast<T>(pixels);
          sums[i] += (image[i] - centers[i]) * static_cast<T>(pixels);
        }
        FoldColumns<Adding>(in, pixels, stride, count, squares + at, [=](Vector<T> x, size_t i) {
          return SquaredDistance(x, LoadVector(centers + at + i));
        });
      });
}

// The moments of a group, from what MeasureChannels gave for its channels.
template <class T>
Moments<T> MergeChannels(const ChannelNorm& norm, const T* centers, const T* sums,
                         const T* squares) {
  const auto pixels = static_cast<double>(norm.pixels);
  double sum = 0;
  double square_sum = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < norm.group_size; ++i) {
    const double gap = static_cast<double>(centers[i]) - centers[0];
    sum += sums[i] + gap * pixels;
    square_sum += squares[i] + gap * (2 * sums[i] + gap * pixels);
  }
  const double count = pixels * static_cast<double>(norm.group_size);
  const double offset = sum / count;
  const auto center = static_cast<T>(centers[0] + offset);
  return {center, static_cast<T>(static_cast<double>(centers[0]) - center + offset),
          static_cast<T>(InverseDeviation(square_sum / count - offset * offset, norm.epsilon))};
}

template <class T>
void NormalizeChannelsLast(const ChannelNorm& norm, const NormOperands& operands, T* scratch) {
  const size_t channels = norm.channels;
  T* centers = scratch;
  T* factors = centers + channels;
  T* shifts = factors + channels;
  for (size_t image = 0; image < norm.images; ++image) {
    const T* in = static_cast<const T*>(operands.in) + image * norm.pixels * channels;
    T* out = static_cast<T*>(operands.out) + image * norm.pixels * channels;
    MeasureChannels(norm, in, centers, factors, shifts);
    for (size_t first = 0; first < channels; first += norm.group_size) {
      const Moments<T> moments =
          MergeChannels(norm, centers + first, factors + first, shifts + first);
      SANDERLING_ROLLED
      for (size_t channel = first; channel < first + norm.group_size; ++channel) {
        const ChannelMap<T> map(norm, operands, channel, moments);
        centers[channel] = moments.center;
        factors[channel] = map.factor;
        shifts[channel] = map.shift;
      }
    }
    ParallelFor(norm.pixels, 2 * kPassCost * channels, [=](size_t begin, size_t end, size_t) {
      for (size_t at = begin * channels; at < end * channels; at += channels) {
        FillRow(out + at, channels, [=](size_t i) {
          return MultiplyAdd(hn::Sub(LoadVector(in + at + i), LoadVector(centers + i)),
                             LoadVector(factors + i), LoadVector(shifts + i));
        });
      }
    });
  }
}

template <class T>
void NormalizeChannelsAs(const ChannelNorm& norm, const NormOperands& operands, T* scratch) {
  if (norm.channels_last) return NormalizeChannelsLast(norm, operands, scratch);
  NormalizeChannelsFirst<T>(norm, operands);
}

}  // namespace

void NormalizeRows(ElementType type, const RowNorm& norm, const NormOperands& operands, void* means,
                   void* inverse_deviations) {
  if (type == ElementType::kFloat32) {
    NormalizeRowsAs(norm, operands, static_cast<float*>(means),
                    static_cast<float*>(inverse_deviations));
  } else {
    NormalizeRowsAs(norm, operands, static_cast<double*>(means),
                    static_cast<double*>(inverse_deviations));
  }
}

void NormalizeChannels(ElementType type, const ChannelNorm& norm, const NormOperands& operands,
                       void* scratch) {
  if (type == ElementType::kFloat32) {
    NormalizeChannelsAs(norm, operands, static_cast<float*>(scratch));
  } else {
    NormalizeChannelsAs(norm, operands, static_cast<double*>(scratch));
  }
}

}  // namespace sanderling
