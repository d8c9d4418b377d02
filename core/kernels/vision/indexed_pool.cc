#include "kernels/vision/indexed_pool.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/thread_pool.h"

namespace sanderling {
namespace {

// One turn of a scalar loop, in the units of ParallelFor.
constexpr size_t kTapCost = 32;

template <class T>
class PlanePooler {
 public:
  PlanePooler(const WindowGeometry& geometry, bool column_major, const T* in, T* out,
              int64_t* indices)
      : geometry_(geometry), column_major_(column_major), in_(in), out_(out), indices_(indices) {}

  // Writes every output whose position along the axes before `axis` is set in `window_`.
  void Slide(size_t plane, size_t axis) {
    if (axis + 1 == geometry_.rank) return PoolLine(plane);
    const WindowAxis& along = geometry_.axes[axis];
    for (int output = 0; output < along.output; ++output) {
      window_[axis] = {along.Start(output), along.TapsInside(output)};
      Slide(plane, axis + 1);
    }
  }

 private:
  struct Placement {
    int start;
    IndexRange taps;
  };

  void PoolLine(size_t plane) {
    const size_t count = geometry_.last().output;
    std::fill_n(out_, count, -std::numeric_limits<T>::infinity());
    std::fill_n(indices_, count, -1);
    Search(0, plane);
    for (size_t i = 0; column_major_ && i < count; ++i) {
      if (indices_[i] >= 0) indices_[i] = Transposed(static_cast<int>(indices_[i]));
    }
    out_ += count;
    indices_ += count;
  }

  // Offers each tap, in order, to all the outputs of the line that have it inside the input.
  void Search(size_t axis, size_t outer) {
    const WindowAxis along = geometry_.axes[axis];
    if (axis + 1 < geometry_.rank) {
      const auto [start, taps] = window_[axis];
      for (int tap = taps.begin; tap < taps.end; ++tap) {
        Search(axis + 1, outer * along.input + (start + tap * along.dilation));
      }
      return;
    }
    const T* in = in_;
    T* bests = out_;
    int64_t* winners = indices_;
    for (int tap = along.TapsInside(along.output - 1).begin; tap < along.kernel; ++tap) {
      const int start = along.Start(0) + tap * along.dilation;
      if (start >= along.input) break;
      const auto [begin, end] = IndicesInside(start, along.stride, along.output, along.input);
#pragma clang loop unroll(disable) vectorize(disable)
      for (int i = begin; i < end; ++i) {
        const size_t at = outer * along.input + (start + i * along.stride);
        // On integers and without a branch, which could not be predicted.
        const bool keeps = (winners[i] >= 0) & ((in[at] <= bests[i]) | std::isnan(bests[i]));
        const int64_t change = int64_t{keeps} - 1;
        winners[i] ^= (winners[i] ^ static_cast<int64_t>(at)) & change;
        bests[i] = in[winners[i]];
      }
    }
  }

  int Transposed(int index) const {
    int transposed = 0;
    int plane_size = 1;
    for (size_t axis = geometry_.rank; axis-- > 0;) {
      const int size = geometry_.axes[axis].input;
      transposed = transposed * size + index % size;
      index /= size;
      plane_size *= size;
    }
    return index * plane_size + transposed;
  }

  const WindowGeometry& geometry_;
  bool column_major_;
  const T* in_;
  T* out_;
  int64_t* indices_;
  std::array<Placement, kMaxRank> window_{};
};

template <class T>
void PoolPlanes(const WindowGeometry& geometry, size_t planes, bool column_major, const void* in,
                void* out, int64_t* indices) {
  const size_t outputs = geometry.Count(&WindowAxis::output);
  const size_t cost = outputs * geometry.Count(&WindowAxis::kernel) * kTapCost;
  ParallelFor(planes, cost, [&](size_t begin, size_t end, size_t) {
    PlanePooler<T> pooler(geometry, column_major, static_cast<const T*>(in),
                          static_cast<T*>(out) + begin * outputs, indices + begin * outputs);
    for (size_t plane = begin; plane < end; ++plane) pooler.Slide(plane, 0);
  });
}

}  // namespace

void MaxPoolWithIndices(ElementType type, const WindowGeometry& geometry, size_t planes,
                        bool column_major, const void* in, void* out, int64_t* indices) {
  const auto pool = type == ElementType::kFloat32 ? PoolPlanes<float> : PoolPlanes<double>;
  pool(geometry, planes, column_major, in, out, indices);
}

}  // namespace sanderling
