#include "kernels/reduction/ranking.h"

#include <bit>
#include <cmath>
#include <type_traits>

namespace sanderling {
namespace {

// Of a NaN that loses. No other float has a key as low.
constexpr uint64_t kLeastFloatKey = 1;

// A key has as many bits as its element.
template <class T>
void LoadAs(const Ranking ranking, const T* in, size_t stride, size_t count, uint64_t* keys) {
  using Key = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Key kTopBit = Key{1} << (8 * sizeof(Key) - 1);
  const Key flip = ranking.largest ? 0 : ~Key{0};
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; ++i, in += stride) {
    if constexpr (std::is_floating_point_v<T>) {
      // Adding zero makes the two zeros one.
      const auto bits = std::bit_cast<std::make_signed_t<Key>>(*in + 0);
      const Key key = bits ^ (bits >> (8 * sizeof(Key) - 1) | kTopBit) ^ flip;
      keys[i] = !std::isnan(*in) ? key : ranking.nan_wins ? ~Key{0} : kLeastFloatKey;
    } else {
      keys[i] = static_cast<Key>(*in) ^ (std::is_signed_v<T> ? kTopBit : 0) ^ flip;
    }
  }
}

void LoadAdjacentFloats(const Ranking ranking, const float* in, size_t count, uint64_t* keys) {
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; i += kLanes) {
    const I32x4 narrow = ranking.SignedKeys(Load4(in + i)) ^ Spread(INT32_MIN);
    const auto store = [&](I32x4 wide, size_t at) {
      StoreVector(hn::BitCast(kTag<uint64_t>, wide), keys + at);
    };
    store(hn::InterleaveLower(kI32, narrow, hn::Zero(kI32)), i);
    store(hn::InterleaveUpper(kI32, narrow, hn::Zero(kI32)), i + 2);
  }
}

}  // namespace

void Ranking::Load(const void* in, size_t at, size_t stride, size_t count, uint64_t* keys) const {
  const auto load = [&]<class T>(const T* elements) {
    LoadAs(*this, elements + at, stride, count, keys);
  };
  if (type == ElementType::kFloat32 && stride == 1) {
    return LoadAdjacentFloats(*this, static_cast<const float*>(in) + at, count, keys);
  }
  if (type == ElementType::kFloat32) return load(static_cast<const float*>(in));
  if (type == ElementType::kFloat64) return load(static_cast<const double*>(in));
  if (type == ElementType::kInt32) return load(static_cast<const int32_t*>(in));
  if (type == ElementType::kInt64) return load(static_cast<const int64_t*>(in));
  load(static_cast<const uint64_t*>(in));
}

bool Ranking::MayReach(const void* in, size_t at, size_t count, uint64_t bar) const {
  alignas(uint64_t) std::byte best[sizeof(uint64_t)];
  FoldExtreme(largest, type, static_cast<const std::byte*>(in) + at * ByteWidth(type), count, best);
  uint64_t key;
  Load(best, 0, 0, 1, &key);
  // A NaN hides the best of the numbers.
  return key >= bar || key == kLeastFloatKey;
}

}  // namespace sanderling
