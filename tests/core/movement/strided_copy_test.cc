#include "kernels/movement/strided_copy.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "base/format.h"

namespace sanderling {
namespace {

struct Side {
  Shape strides;
  int64_t offset = 0;
  size_t count = 0;  // Of the whole tensor.
};

int64_t ElementAt(const Side& side, const Shape& sizes, size_t serial) {
  int64_t element = side.offset;
  for (size_t axis = sizes.size(); axis-- > 0; serial /= sizes[axis]) {
    element += static_cast<int64_t>(serial % sizes[axis]) * side.strides[axis];
  }
  return element;
}

// The buffers have no spare bytes, so the sanitizer sees any access outside them.
void ExpectAsPlainLoop(size_t width, const Shape& sizes, const Side& from, const Side& to) {
  INFO(Format("width {} sizes {} from {} to {}", width, sizes, from.strides, to.strides));
  std::minstd_rand random(1);
  std::vector<std::byte> source(from.count * width);
  for (std::byte& byte : source) byte = static_cast<std::byte>(random() >> 8);
  std::vector<std::byte> expected(to.count * width);
  std::vector<std::byte> actual = expected;
  for (size_t i = 0, count = sizes.Count(); i < count; ++i) {
    std::memcpy(&expected[ElementAt(to, sizes, i) * width],
                &source[ElementAt(from, sizes, i) * width], width);
  }
  const StridedCopy copy(width, sizes, {from.strides, from.offset}, {to.strides, to.offset});
  copy(source.data(), actual.data());
  CHECK((actual == expected));
}

void ExpectTransposes(size_t width, const Shape& shape, const Shape& permutation) {
  Shape sizes;
  Side from{.count = shape.Count()};
  for (const int64_t axis : permutation) {
    sizes.push_back(shape[axis]);
    from.strides.push_back(shape.Strides()[axis]);
  }
  ExpectAsPlainLoop(width, sizes, from, {sizes.Strides(), 0, shape.Count()});
}

// The box as a part of a larger tensor, whose axes may be permuted, reversed, stepped or repeated.
Side RandomSide(const Shape& sizes, bool may_repeat, std::minstd_rand& random) {
  Shape order = sizes;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::reverse(order);
  if (random() % 3 == 0) std::ranges::shuffle(order, random);
  Side side{sizes, 0, 1};
  for (const int64_t axis : order) {
    const auto choice = random() % 10;
    const int64_t step = choice == 0 ? 2 : choice == 1 ? -1 : choice == 2 && may_repeat ? 0 : 1;
    const auto stride = static_cast<int64_t>(side.count);
    side.strides[axis] = step * stride;
    if (step < 0) side.offset += (sizes[axis] - 1) * stride;
    side.count *= std::abs(step) * (sizes[axis] - 1) + (choice == 3 ? 2 : 1);
  }
  return side;
}

TEST_CASE("StridedCopy transposes matrices of sizes around each vector's") {
  for (const size_t width : {1, 2, 4, 8}) {
    for (const int64_t rows : {1, 2, 3, 4, 5, 16, 17, 35}) {
      for (const int64_t columns : {1, 2, 3, 4, 5, 16, 17, 35}) {
        ExpectTransposes(width, {2, rows, columns}, {0, 2, 1});
      }
    }
  }
}

TEST_CASE("StridedCopy moves runs of every length") {
  for (int64_t run = 1; run < 600; run += run < 70 ? 1 : 49) {
    ExpectTransposes(1, {2, 3, run}, {1, 0, 2});
  }
}

TEST_CASE("StridedCopy shares out large copies") {
  ExpectTransposes(4, {3, 6001}, {1, 0});
  ExpectTransposes(4, {6001, 3}, {1, 0});
  ExpectTransposes(4, {2, 67, 131}, {0, 2, 1});
  ExpectTransposes(4, {5, 7, 23, 25}, {1, 0, 3, 2});
  ExpectTransposes(8, {3, 2, 1500}, {1, 0, 2});
  ExpectTransposes(8, {9001}, {0});
}

TEST_CASE("StridedCopy agrees with a plain loop on random boxes") {
  std::minstd_rand random(7);
  for (int trial = 0; trial < 400; ++trial) {
    Shape sizes;
    for (size_t rank = random() % 5; rank > 0; --rank) {
      sizes.push_back(static_cast<int64_t>(1 + random() % (sizes.size() < 2 ? 19 : 4)));
    }
    std::ranges::shuffle(sizes, random);
    const Side from = RandomSide(sizes, true, random);
    const Side to = RandomSide(sizes, false, random);
    ExpectAsPlainLoop(size_t{1} << random() % 4, sizes, from, to);
  }
}

}  // namespace
}  // namespace sanderling
