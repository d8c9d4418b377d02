#include <catch2/catch_test_macros.hpp>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// One step of a decoder. Its outputs are the context, the cache, and if asked the cache negated.
ModelWriter Decoder(bool reads_cache) {
  ModelWriter model;
  const ValueName past = model.Input(kFloat32, {2, 3, "past", 5});
  const ValueName token = model.Input(kFloat32, {2, 3, "new", 5});
  const ValueName cache = model.Add("Concat", {past, token}, {{"axis", -2}});
  const ValueName keys = model.Add("Transpose", {cache}, {{"perm", Ints{0, 1, 3, 2}}});
  model.Output(
      model.Add("MatMul", {model.Add("Softmax", {model.Add("MatMul", {token, keys})}), cache}));
  model.Output(cache);
  if (reads_cache) model.Output(model.Add("Neg", {cache}));
  return model;
}

Tensors Step(Session& session, Session& plain, const Tensor& past, const Tensor& token) {
  const Tensors outputs = Run(session, {past, token});
  const Tensors expected = Run(plain, {past.Contiguous(), token});
  for (size_t i = 0; i < outputs.size(); ++i) ExpectClose(outputs[i].Contiguous(), expected[i]);
  return outputs;
}

TEST_CASE("a cache that is fed back grows in place, and is copied when forked") {
  const auto session = Load(Decoder(false));
  const auto plain = Load(Decoder(false), OptimizationLevel::kDisabled);
  REQUIRE(CountFirings(*session, "grow-cache-in-place") == 1);
  Tensors caches{Floats({2, 3, 0, 5}, {})};
  int moves = 0;
  for (int step = 0; step < 47; ++step) {
    const Tensor token = RandomFloats({2, 3, step % 10 == 0 ? 6 : 1, 5}, step);
    const Tensor cache = Step(*session, *plain, caches.back(), token)[1];
    moves += cache.data() != caches.back().data() ? 1 : 0;
    caches.push_back(cache);
  }
  CHECK(moves == 3);

  const Tensor before = caches.back().Contiguous();
  const Tensor fork = Step(*session, *plain, caches[45], RandomFloats({2, 3, 1, 5}, 99))[1];
  CHECK(fork.data() != caches.back().data());
  ExpectEqual(caches.back().Contiguous(), before);
}

TEST_CASE("any operator can read a cache that has spare rows") {
  const auto session = Load(Decoder(true));
  const auto plain = Load(Decoder(true), OptimizationLevel::kDisabled);
  Tensor cache = Floats({2, 3, 0, 5}, {});
  for (int step = 0; step < 4; ++step) {
    cache = Step(*session, *plain, cache, RandomFloats({2, 3, 1, 5}, step))[1];
  }
}

}  // namespace
}  // namespace sanderling
