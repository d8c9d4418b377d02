#include "support/rule_fixture.h"

#include <catch2/catch_test_macros.hpp>

namespace sanderling {
namespace {

// A few units in the last place, for each of a few operators.
Tolerance RoundingOf(ElementType type) {
  if (type == ElementType::kFloat64) return {1e-13, 1e-14};
  return type == ElementType::kFloat32 ? Tolerance{1e-5, 2e-6} : Tolerance{1e-2, 2e-3};
}

}  // namespace

std::unique_ptr<Session> ExpectFires(std::string_view rule, const Outputs& outputs, int times,
                                     std::source_location line) {
  INFO(rule << " at " << line.file_name() << ":" << line.line());
  const WrittenModel written = Write(outputs.list);
  const Tensors feeds = written.Samples();
  const auto disabled = Load(written.model, OptimizationLevel::kDisabled);
  auto all = Load(written.model, OptimizationLevel::kAll);
  const Tensors unoptimized = Run(*disabled, feeds);
  const Tensors exact = Run(written.model, feeds, OptimizationLevel::kBasic);
  const Tensors rounded = Run(*all, feeds);

  for (size_t i = 0; i < unoptimized.size(); ++i) {
    const Tensor& reference = outputs.list[i].value();
    const Tolerance tolerance = RoundingOf(reference.type());
    ExpectClose(unoptimized[i], reference, tolerance);
    ExpectEqual(exact[i], unoptimized[i]);
    ExpectClose(rounded[i], unoptimized[i], tolerance);
  }
  for (size_t i = 0; i < feeds.size(); ++i) CHECK(Identical(feeds[i], written.inputs[i].value()));
  INFO(all->Explain());
  CHECK(CountFirings(*all, rule) == times);
  return all;
}

std::unique_ptr<Session> ExpectDeclines(std::string_view rule, const Outputs& outputs,
                                        std::source_location line) {
  return ExpectFires(rule, outputs, 0, line);
}

Expression InBranch(const Expression& x) {
  return Branch(Input(Tensor::Scalar(true), {}), x, Tensor::Zeros(x.type(), x.value().shape()));
}

}  // namespace sanderling
