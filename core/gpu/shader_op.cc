#include "gpu/shader_op.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "gpu/launch.h"
#include "gpu/rows.h"
#include "gpu/shader.h"

namespace sanderling::gpu {
namespace {

// A shader is written for the ranks that the optimiser found, which inference alone may not.
Fact WithRankOf(const Step& step, const Fact& fact) {
  if (!fact.has_rank()) return step.at_load;
  Require(!step.at_load.has_rank() || fact.rank() == step.at_load.rank(),
          "an operand is {}, but the graph needs {}", fact, step.at_load);
  return fact;
}

}  // namespace

ShaderOp::ShaderOp(Recipe recipe, size_t main, uint32_t parameters, Device& device)
    : Op(recipe[main].op->name(), {.parameters = parameters, .on_device = true}),
      recipe_(std::move(recipe)),
      main_(main),
      device_(device) {}

Facts ShaderOp::Infer(const Inputs& in) const { return {InferSteps(in).back()}; }

Kernel ShaderOp::Prepare(const Inputs& in, const Facts& out) const {
  Cost cost;
  Facts facts = InferSteps(in, &cost);
  const double work = static_cast<double>((cost.multiply_adds + out[0].count()).value());
  const std::optional<size_t> updated = UpdatedInput(facts);
  // Only a call tells whether an update can be in place, so then neither shader is made before.
  auto launches = std::make_unique<std::array<std::optional<Launch>, 2>>();
  if (!updated) {
    (*launches)[0].emplace(device_, *this, Shader::Generate(recipe_, facts, device_), work);
    facts.clear();
  }
  return Kernel([=, this, type = out[0].type(), shape = out[0].shape(),
                 launches = std::move(launches)](const Call& call) {
           const bool in_place =
               updated && call.is_last_use(*updated) && device_.MayUpdate(call.input(*updated));
           std::optional<Launch>& launch = (*launches)[in_place ? 1 : 0];
           if (!launch)
             launch.emplace(device_, *this, Shader::Generate(recipe_, facts, device_, in_place),
                            work);
           const Tensor output = in_place ? call.input(*updated) : device_.NewTensor(type, shape);
           launch->Run(call, output);
           call.Set(0, output);
         })
      .SettingOutputs();
}

std::optional<size_t> ShaderOp::UpdatedInput(const Facts& facts) const {
  const Step& result = recipe_.back();
  if (RowOf(*result.op)->update == nullptr || facts[result.operands[0]] != facts.back())
    return std::nullopt;
  size_t readings = 0;
  for (const Step& step : recipe_)
    readings += std::ranges::count(step.operands, result.operands[0]);
  return readings == 1 ? recipe_[result.operands[0]].input : std::nullopt;
}

Cost ShaderOp::Count(const Inputs& in, const Facts& /*out*/) const {
  Cost cost;
  InferSteps(in, &cost);
  return cost;
}

Facts ShaderOp::InferSteps(const Inputs& in, Cost* cost) const {
  static const Fact none;
  Facts facts;
  std::vector<const Fact*> operands;
  for (const Step& step : recipe_) {
    if (step.op == nullptr) {
      facts.push_back(step.input ? WithRankOf(step, in[*step.input]) : step.at_load);
      continue;
    }
    operands.clear();
    for (const size_t operand : step.operands) {
      operands.push_back(operand == Step::kOmitted ? &none : &facts[operand]);
    }
    try {
      const Facts outputs = step.op->Infer(Inputs(operands));
      if (cost != nullptr) {
        const Cost own = step.op->Count(Inputs(operands), outputs);
        *cost = {cost->multiply_adds + own.multiply_adds, cost->divisions + own.divisions};
      }
      facts.push_back(WithRankOf(step, outputs[step.output].Like()));
      // A value that is never stored must have indices that fit a word too.
      if (facts.back().is_concrete()) facts.back().shape().Count();
    } catch (Error& error) {
      const std::string origin = ToString(step.origin);
      if (origin != ToString(recipe_[main_].origin)) error.AddContext("fused with " + origin);
      throw;
    }
  }
  return facts;
}

}  // namespace sanderling::gpu
