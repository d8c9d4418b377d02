#include <catch2/catch_test_macros.hpp>
#include <random>

#include "runtime/arena_layout.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

TEST_CASE("live blocks of the arena never overlap") {
  std::mt19937 random(1);
  ArenaLayout layout;
  std::vector<std::pair<size_t, size_t>> live;
  size_t most = 0;
  for (int step = 0; step < 500; ++step) {
    if (live.size() > random() % 12) {
      std::swap(live[random() % live.size()], live.back());
      layout.Give(live.back().first, live.back().second);
      live.pop_back();
      continue;
    }
    const size_t bytes = 1 + random() % 5000;
    const size_t offset = layout.Take(bytes);
    size_t total = bytes;
    for (const auto& [start, size] : live) {
      REQUIRE((offset + bytes <= start || start + size <= offset));
      total += size;
    }
    live.emplace_back(offset, bytes);
    most = std::max(most, total);
  }
  CHECK(layout.size() < 2 * most);
}

TEST_CASE("a repeated run allocates no buffer") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {"n", 8});
  const ValueName product = model.Add("MatMul", {x, model.Constant(RandomFloats({8, 8}, 1))});
  model.Output(model.Add("Softmax", {product}));
  const auto session = Load(model);
  const Tensor input = RandomFloats({5, 8}, 2);
  const uint64_t first = Run(*session, {input})[0].buffer()->serial();
  const uint64_t before = Buffer(0).serial();
  CHECK(Run(*session, {input})[0].buffer()->serial() == first);
  CHECK(Buffer(0).serial() == before + 1);
}

TEST_CASE("outputs survive later runs, other shapes and the session") {
  ModelWriter model;
  model.Output(model.Add("Neg", {model.Add("Abs", {model.Input(kFloat32, {"n"})})}));
  auto session = Load(model);
  Tensors outputs;
  for (int run = 0; run < 20; ++run) {
    outputs.push_back(
        Run(*session, {Floats({1 + run % 7}, std::vector<float>(1 + run % 7, run))})[0]);
  }
  session.reset();
  for (int run = 0; run < 20; ++run)
    CHECK(NumbersOf(outputs[run]) == std::vector<double>(1 + run % 7, -run));
}

TEST_CASE("intermediate values, views, constants and inputs can all be outputs") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {1, 2});
  const ValueName weights = model.Constant(Floats({2, 2}, {1, 2, 3, -4}));
  const ValueName product = model.Add("MatMul", {x, weights});
  const ValueName sum = model.Add("Add", {product, model.Constant(Floats({2}, {1, 1}))});
  for (const ValueName& name : {product, model.Add("Squeeze", {sum}), model.Add("Relu", {sum}), x,
                                weights, model.Add("Shape", {sum})}) {
    model.Output(name);
  }
  const auto session = Load(model);
  for (int run = 0; run < 2; ++run) {
    const Tensors outputs = Run(*session, {Floats({1, 2}, {1, 1})});
    ExpectEqual(outputs[0], Floats({1, 2}, {4, -2}));
    ExpectEqual(outputs[1], Floats({2}, {5, -1}));
    ExpectEqual(outputs[2], Floats({1, 2}, {5, 0}));
    ExpectEqual(outputs[3], Floats({1, 2}, {1, 1}));
    ExpectEqual(outputs[4], Floats({2, 2}, {1, 2, 3, -4}));
    ExpectEqual(outputs[5], Int64s({1, 2}));
  }
}

TEST_CASE("a kernel does not work in place on memory that a view still shows") {
  ModelWriter model;
  const ValueName y = model.Add("Abs", {model.Input(kFloat32, {2, 2})});
  const ValueName row =
      model.Add("Slice", {y, model.Constant(Int64s({0})), model.Constant(Int64s({1}))});
  model.Output(model.Add("Neg", {model.Add("Sub", {y, row})}));
  ExpectClose(Run(model, {Floats({2, 2}, {1, 2, 4, 8})}, OptimizationLevel::kDisabled)[0],
              Floats({2, 2}, {0, 0, -3, -6}));
}

TEST_CASE("shapes may depend on values") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {"n"});
  const ValueName found = model.Add("NonZero", {x});
  const ValueName sizes = model.Add("Neg", {model.Input(kInt64, {2})});
  model.Output(model.Add("Reshape", {model.Add("Gather", {model.Add("Neg", {x}), found}), sizes}));
  const auto session = Load(model);
  ExpectEqual(Run(*session, {Floats({4}, {1, 0, 3, 0}), Int64s({-2, -1})})[0],
              Floats({2, 1}, {-1, -3}));
  ExpectEqual(Run(*session, {Floats({4}, {0, 2, 0, 4}), Int64s({-1, -2})})[0],
              Floats({1, 2}, {-2, -4}));
  EXPECT_ERROR(Run(*session, {Floats({4}, {1, 2, 3, 0}), Int64s({-1, -2})}), "Reshape");
  ExpectEqual(Run(*session, {Floats({4}, {1, 2, 3, 0}), Int64s({-1, 1})})[0],
              Floats({1, 3}, {-1, -2, -3}));
}

TEST_CASE("axes that share a name may differ in size") {
  ModelWriter model;
  const ValueName a = model.Input(kFloat32, {"n", "n"});
  const ValueName b = model.Input(kFloat32, {"n"});
  model.Output(
      model.Add("Concat", {model.Add("Shape", {a}), model.Add("Shape", {b})}, {{"axis", 0}}));
  model.Output(model.Add("Expand", {b, model.Add("Shape", {a})}));
  const Tensors outputs = Run(model, {RandomFloats({2, 3}, 1), Floats({1}, {7})});
  ExpectEqual(outputs[0], Int64s({2, 3, 1}));
  ExpectEqual(outputs[1], Floats({2, 3}, {7, 7, 7, 7, 7, 7}));
}

TEST_CASE("a Loop stacks its counter and reads the outer graph") {
  ModelWriter model;
  const ValueName trips = model.Input(kInt64, {});
  const ValueName outer = model.Add("Neg", {model.Input(kFloat32, {1})});
  GraphWriter body = model.Subgraph();
  const ValueName counter = body.Input(kInt64, {});
  body.Output(body.Input(kBool, {}));
  body.Output(body.Add("Concat", {body.UnrankedInput(kFloat32), outer}, {{"axis", 0}}));
  body.Output(counter);
  for (const ValueName& name : model.AddNode("Loop", {trips, "", outer}, {{"body", body}}, 2))
    model.Output(name);
  const auto session = Load(model);
  Tensors outputs = Run(*session, {Int64s({}, {3}), Floats({1}, {2})});
  ExpectEqual(outputs[0], Floats({4}, {-2, -2, -2, -2}));
  ExpectEqual(outputs[1], Int64s({0, 1, 2}));
  outputs = Run(*session, {Int64s({}, {0}), Floats({1}, {5})});
  ExpectEqual(outputs[0], Floats({1}, {-5}));
  ExpectEqual(outputs[1], Int64s({0}, {}));

  SECTION("and can be dropped between steps") {
    session->SetInput(0, Int64s({}, {INT64_MAX}));
    session->SetInput(1, Floats({1}, {2}));
    session->Start();
    for (int step = 0; step < 3; ++step) CHECK_FALSE(session->Step(0));
    session->Reset();
    ExpectEqual(Run(*session, {Int64s({}, {1}), Floats({1}, {1})})[0], Floats({2}, {-1, -1}));
  }
}

TEST_CASE("a Scan reads and writes along any axis in either direction") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {2, "n"});
  GraphWriter body = model.Subgraph();
  const ValueName state = body.UnrankedInput(kFloat32);
  const ValueName sum = body.Add("Add", {state, body.UnrankedInput(kFloat32)});
  body.Output(sum);
  body.Output(sum);
  const AttributeList attributes{{"body", body},
                                 {"num_scan_inputs", 1},
                                 {"scan_input_axes", Ints{-1}},
                                 {"scan_input_directions", Ints{1}},
                                 {"scan_output_axes", Ints{1}},
                                 {"scan_output_directions", Ints{1}}};
  model.Output(model.AddNode("Scan", {model.Constant(Floats({2}, {0, 0})), x}, attributes, 2)[1]);
  ExpectEqual(Run(model, {Floats({2, 3}, {1, 2, 3, 4, 5, 6})})[0],
              Floats({2, 3}, {6, 5, 3, 15, 11, 6}));
  ExpectEqual(Run(model, {Floats({2, 0}, {})})[0], Floats({2, 0}, {}));
}

TEST_CASE("strings that a body makes outlive the body") {
  ModelWriter model;
  GraphWriter body = model.Subgraph();
  const ValueName state = body.UnrankedInput(kString);
  const ValueName joined = body.Add("StringConcat", {state, body.UnrankedInput(kString)});
  body.Output(joined);
  body.Output(joined);
  const ValueNames inputs{model.Constant(Strings({}, {"a"})), model.Input(kString, {"n"})};
  for (const ValueName& name :
       model.AddNode("Scan", inputs, {{"body", body}, {"num_scan_inputs", 1}}, 2)) {
    model.Output(name);
  }
  const Tensors outputs = Run(model, {Strings({2}, {"b", "c"})});
  ExpectEqual(outputs[0], Strings({}, {"abc"}));
  ExpectEqual(outputs[1], Strings({2}, {"ab", "abc"}));
}

TEST_CASE("a fault in a branch is raised only if the branch runs") {
  ModelWriter model;
  const ValueName condition = model.Input(kBool, {});
  const ValueName x = model.Input(kFloat32, {3});
  GraphWriter good = model.Subgraph();
  good.Output(good.Add("Neg", {x}));
  GraphWriter bad = model.Subgraph();
  bad.Output(bad.Add("Add", {x, bad.Constant(Floats({2}, {1, 2}))}));
  model.Output(model.Add("If", {condition}, {{"then_branch", good}, {"else_branch", bad}}));
  const auto session = Load(model);
  const Tensor input = Floats({3}, {1, 2, 3});
  EXPECT_ERROR(Run(*session, {Tensor::Scalar(false), input}), "[3] and [2]");
  ExpectEqual(Run(*session, {Tensor::Scalar(true), input})[0], Floats({3}, {-1, -2, -3}));
}

TEST_CASE("strings outlive the tensors that they were moved from") {
  ModelWriter model;
  const ValueName x = model.Input(kString, {"n"});
  const ValueName doubled = model.Add("StringConcat", {x, x});
  model.Output(model.Add("Concat", {doubled, x}, {{"axis", 0}}));
  const Tensor output =
      Run(model, {Strings({2}, {"a string too long to be stored inline", ""})})[0];
  CHECK(output.StringAt(0).size() == 2 * output.StringAt(2).size());
  CHECK(output.StringAt(2) == "a string too long to be stored inline");
}

}  // namespace
}  // namespace sanderling
