#include "kernels/vision/indexed_pool.h"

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
    if (axis == geometry_.rank) return Emit(plane);
    const WindowAxis& along = geometry_.axes[axis];
    for (int output = 0; output < along.output; ++output) {
      const IndexRange taps = along.TapsInside(output);
      window_[axis] = {along.Start(output), taps};
      Slide(plane, axis + 1);
    }
  }

 private:
  struct Placement {
    int start;
    IndexRange taps;
  };

  void Emit(size_t plane) {
    best_ = -std::numeric_limits<T>::infinity();
    winner_ = -1;
    Search(0, plane);
    *out_++ = best_;
    *indices_++ = column_major_ && winner_ >= 0 ? Transposed(winner_) : winner_;
  }

  void Search(size_t axis, size_t outer) {
    const WindowAxis& along = geometry_.axes[axis];
    const auto [start, taps] = window_[axis];
    for (int tap = taps.begin; tap < taps.end; ++tap) {
      const size_t at = outer * along.input + (start + tap * along.dilation);
      if (axis + 1 < geometry_.rank) {
        Search(axis + 1, at);
      } else if (winner_ < 0 || !(in_[at] <= best_ || std::isnan(best_))) {
        best_ = in_[at];
        winner_ = static_cast<int>(at);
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
  T best_ = 0;
  int winner_ = 0;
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
