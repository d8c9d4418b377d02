#include "graph/dim.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "support/tensors.h"

namespace sanderling {
namespace {

TEST_CASE("equal expressions compare equal") {
  const Dim n = Dim::Symbol("n", 0);
  const Dim m = Dim::Symbol("m", 1);
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK(n * m * 12 / (m * 4) == 3 * n);
  CHECK(FloorDivide(FloorDivide(n + 1, 2) + 1, 2) == FloorDivide(n + 3, 4));
  CHECK(Min(n, INT64_MAX) == n);
  CHECK(Max(n, INT64_MIN) == n);
  CHECK(Broadcast(Broadcast(n, m), n) == Broadcast(m, n));
  CHECK(Broadcast(n, Min(n, 512)) == n);
  CHECK(ToString(2 * n + 1) == "2*n+1");
  CHECK(ToString(FloorDivide(n + 1, 2)) == "(n+1)/2");
}

TEST_CASE("symbols that share a name are printed as one but may differ") {
  const Dim a = Dim::Symbol("n", 0);
  const Dim b = Dim::Symbol("n", 1);
  CHECK(a != b);
  CHECK(MayEqual(a, b));
  CHECK_FALSE(MayEqual(a, a + 1));
  CHECK(ToString(Broadcast(a, b)) == "n");
}

TEST_CASE("integers fail on overflow, and expressions become unknown") {
  EXPECT_ERROR(Dim(INT64_MAX) + 1, "overflow");
  EXPECT_ERROR(Dim(1) / 0, "divided by zero");
  Dim size = Dim::Symbol("n", 0) + Dim::Symbol("m", 1);
  for (int i = 0; i < 100; ++i) size = size * size + 1;
  CHECK(size.is_unknown());
  CHECK(size != size);
}

TEST_CASE("a random expression has the value of its arithmetic") {
  std::mt19937 random(1);
  const Dims symbols{Dim::Symbol("n", 0), Dim::Symbol("m", 1)};
  for (int trial = 0; trial < 300; ++trial) {
    Dims symbolic = symbols;
    Dims concrete{static_cast<int>(random() % 9), static_cast<int>(random() % 9)};
    for (int step = 0; step < 8; ++step) {
      symbolic.emplace_back(static_cast<int>(random() % 9) - 3);
      concrete.push_back(symbolic.back());
      const size_t a = random() % symbolic.size();
      const size_t b = random() % symbolic.size();
      const size_t kind = random() % (concrete[b] == 0 ? 5 : 8);
      for (Dims* dims : {&symbolic, &concrete}) {
        const Dim x = (*dims)[a];
        const Dim y = (*dims)[b];
        dims->push_back(kind == 0   ? x + y
                        : kind == 1 ? x - y
                        : kind == 2 ? x * y
                        : kind == 3 ? Min(x, y)
                        : kind == 4 ? Max(x, y)
                        : kind == 5 ? x / y
                        : kind == 6 ? FloorDivide(x, y)
                                    : CeilDivide(x, y));
      }
      const Dim value = Substitute(symbolic.back(), [&](Dim part) -> std::optional<Dim> {
        if (part != symbols[0] && part != symbols[1]) return std::nullopt;
        return concrete[part == symbols[0] ? 0 : 1];
      });
      INFO(ToString(symbolic) << " at " << ToString(concrete));
      REQUIRE((symbolic.back().is_unknown() || value == concrete.back()));
    }
  }
}

}  // namespace
}  // namespace sanderling
