#include "ops/recurrent/recurrent.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/import/row.h"

namespace sanderling {
namespace {

struct NamedActivation {
  std::string_view name;
  UnaryFunction function;  // With the defaults of the operator of that name.
  size_t parameters = 0;
};

constexpr NamedActivation kActivations[] = {
    {"affine", {UnaryKind::kAffine, 1, 0}, 2},
    {"elu", {UnaryKind::kElu, 1}, 1},
    {"hardsigmoid", {UnaryKind::kHardSigmoid, 0.2F, 0.5F}, 2},
    {"leakyrelu", {UnaryKind::kLeakyRelu, 0.01F}, 1},
    {"relu", {UnaryKind::kRelu}},
    {"scaledtanh", {UnaryKind::kTanh, 1, 1}, 2},
    {"sigmoid", {UnaryKind::kSigmoid}},
    {"softplus", {UnaryKind::kSoftplus}},
    {"softsign", {UnaryKind::kSoftsign}},
    {"tanh", {UnaryKind::kTanh}},
    {"thresholdedrelu", {UnaryKind::kThresholdedRelu, 1}, 1},
};

// Hands out the alphas and betas, in order, to the activations that take them.
class ActivationReader {
 public:
  explicit ActivationReader(const SourceNode& node)
      : alphas_(node.FloatList("activation_alpha")), betas_(node.FloatList("activation_beta")) {}

  Activation Read(std::string_view name) {
    const auto same_letter = [](char given, char lower) { return (given | 0x20) == lower; };
    for (auto [known, function, parameters] : kActivations) {
      if (!std::ranges::equal(name, known, same_letter)) continue;
      if (parameters >= 1 && alphas_used_ < alphas_.size())
        function.alpha = alphas_[alphas_used_++];
      if (parameters >= 2 && betas_used_ < betas_.size()) function.beta = betas_[betas_used_++];
      if (known == "scaledtanh") return {{UnaryKind::kTanh}, function.beta, function.alpha};
      return {function};
    }
    Fail(ErrorCode::kInvalidModel, "there is no activation \"{}\"", name);
  }

 private:
  std::vector<float> alphas_;
  std::vector<float> betas_;
  size_t alphas_used_ = 0;
  size_t betas_used_ = 0;
};

Wires ImportLayer(const SourceNode& node, CellKind kind,
                  std::initializer_list<std::string_view> default_activations) {
  // The first GRU's schema misspells its default.
  const size_t direction =
      node.Choice("direction", {"forward", "reverse", "bidirectional", "foward"});
  const size_t directions = direction == 2 ? 2 : 1;
  const size_t each = default_activations.size();
  const std::vector<std::string> names = node.StringList("activations");
  // RNN's default has two, whatever the direction.
  Require(names.empty() || names.size() == directions * each || names.size() == 2 * each,
          "activations must name {} functions, not {}", directions * each, names.size());

  Cell cell{kind};
  cell.clip = node.Float("clip", cell.clip);
  Require(cell.clip > 0, "clip must be positive, not {}", cell.clip);
  cell.linear_before_reset = node.Flag("linear_before_reset");
  cell.coupled_gates = node.Flag("input_forget");
  RecurrentLayer layer{{}, node.Flag("layout"), {}};
  if (node.Has("hidden_size")) layer.hidden_size = node.Int("hidden_size");
  ActivationReader reader(node);
  for (size_t index = 0; index < directions; ++index) {
    cell.reversed = direction == 1 || index == 1;
    for (size_t i = 0; i < each; ++i) {
      cell.activations[i] =
          reader.Read(names.empty() ? default_activations.begin()[i] : names[index * each + i]);
    }
    layer.directions.push_back(cell);
  }
  return node.Become<Recurrent>(layer);
}

Wires ImportGru(const SourceNode& node) {
  return ImportLayer(node, CellKind::kGru, {"Sigmoid", "Tanh"});
}

Wires ImportLstm(const SourceNode& node) {
  return ImportLayer(node, CellKind::kLstm, {"Sigmoid", "Tanh", "Tanh"});
}

Wires ImportRnn(const SourceNode& node) { return ImportLayer(node, CellKind::kPlain, {"Tanh"}); }

constexpr ImportRow kRows[] = {
    {"GRU", ImportGru, kWidenFloats},
    {"LSTM", ImportLstm, kWidenFloats},
    {"RNN", ImportRnn, kWidenFloats},
};

}  // namespace

ImportRows RecurrentImports() { return kRows; }

}  // namespace sanderling
