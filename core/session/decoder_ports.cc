#include "session/decoder_ports.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/limits.h"

namespace sanderling {
namespace {

using Role = DecoderPorts::Role;

constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"input_ids", Role::kTokens},
    {"attention_mask", Role::kMask},
    {"position_ids", Role::kPositions},
    {"cache_position", Role::kPositions},
    {"use_cache_branch", Role::kUsesCache},
    {"logits_to_keep", Role::kLogitsToKeep},
    {"num_logits_to_keep", Role::kLogitsToKeep},
};

// A sliding cache is rewritten less often if it has rows beyond its window.
constexpr int64_t kSlidingSlack = 32;

std::optional<size_t> Find(const std::vector<Port>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? std::nullopt : std::optional<size_t>(found - ports.begin());
}

std::string Listed(const std::vector<Port>& ports) {
  constexpr size_t kMaxListed = 12;
  std::string list;
  for (const Port& port : std::span(ports).first(std::min(ports.size(), kMaxListed))) {
    AppendItem(list, Format("\"{}\" {}", port.name, port.fact));
  }
  return ports.size() > kMaxListed ? Format("{} and {} more", list, ports.size() - kMaxListed)
                                   : list;
}

[[noreturn]] void Refuse(const ModelInfo& info, const std::string& cause) {
  Fail(ErrorCode::kUnsupported,
       "generate needs a text decoder, but {}. The inputs are {}, and the outputs {}", cause,
       Listed(info.inputs), Listed(info.outputs));
}

Role RoleOf(const ModelInfo& info, std::string_view name) {
  // A model that holds its encoder too has the plain names for that.
  if (Find(info.inputs, "decoder_input_ids")) {
    if (name.starts_with("decoder_")) {
      name.remove_prefix(std::string_view("decoder_").size());
    } else if (name == "input_ids" || name == "attention_mask") {
      return Role::kFeed;
    }
  }
  const auto* found = std::ranges::find(kRoles, name, &std::pair<std::string_view, Role>::first);
  return found == std::end(kRoles) ? Role::kFeed : found->second;
}

std::optional<size_t> PresentOf(const ModelInfo& info, std::string_view past) {
  for (const std::string_view prefix : {"past_key_values", "past"}) {
    if (!past.starts_with(prefix)) continue;
    if (const auto output = Find(info.outputs, Format("present{}", past.substr(prefix.size()))))
      return output;
  }
  return std::nullopt;
}

// The size along `axis`, from the first of `facts` that fixes it.
std::optional<int64_t> SizeOf(std::initializer_list<const Fact*> facts, size_t rank, size_t axis) {
  for (const Fact* fact : facts) {
    if (fact->dims().size() == rank && fact->dims()[axis].is_integer())
      return fact->dims()[axis].value();
  }
  return std::nullopt;
}

// Of the sizes that stay open, the first is the batch and the second the rows.
DecoderPorts::Input Carried(const ModelInfo& info, const Port& past, size_t output,
                            const Fact& inferred) {
  if (!past.fact.has_rank()) Refuse(info, Format("\"{}\" has no shape", past.name));
  const size_t rank = past.fact.rank();
  DecoderPorts::Input input{Role::kState, output};
  const auto window =
      std::ranges::find(info.decoder.windows, past.name, &std::pair<std::string, int64_t>::first);
  const bool slides = window != info.decoder.windows.end();
  size_t open = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const bool is_rows = axis > 0 && axis + 2 == rank && !past.fact.dims()[axis].is_integer();
    if (is_rows && (rank > 3 || !SizeOf({&inferred}, rank, axis))) {
      if (!slides) input.role = Role::kCache;
      input.first.push_back(slides ? std::min(window->second, kMaxElements) + kSlidingSlack : 0);
    } else if (const auto size =
                   SizeOf({&past.fact, &inferred, &info.outputs[output].fact}, rank, axis)) {
      input.first.push_back(*size);
    } else if (open++ == 0 && axis + 2 < std::max<size_t>(rank, 3)) {
      input.first.push_back(1);
    } else {
      Refuse(info, Format("nothing tells the size of \"{}\" along axis {}", past.name, axis));
    }
  }
  if (past.name.find(".encoder.") != std::string::npos) input.role = Role::kEncoderCache;
  return input;
}

}  // namespace

DecoderPorts::DecoderPorts(const ModelInfo& info, const Graph& graph) {
  for (const Port& port : info.inputs) {
    const std::optional<size_t> output = PresentOf(info, port.name);
    inputs.push_back(output ? Carried(info, port, *output, graph.outputs()[*output]->fact)
                            : Input{RoleOf(info, port.name)});
    const Dims& sizes = port.fact.dims();
    // Exporters trace the branch with a past on one token, and may leave out its causal mask.
    takes_pieces &= inputs.back().role != Role::kUsesCache &&
                    (inputs.back().role != Role::kTokens || sizes.empty() || sizes.back() != 1);
  }
  if (!has(Role::kTokens)) Refuse(info, "the model has no input \"input_ids\"");
  const std::optional<size_t> output = Find(info.outputs, "logits");
  if (!output) Refuse(info, "the model has no output \"logits\"");
  if (std::ranges::none_of(info.outputs,
                           [](const Port& port) { return port.name.starts_with("present"); })) {
    Refuse(info, "the model gives no cache, whose outputs are named \"present\"");
  }
  logits = *output;
  const Fact& inferred = graph.outputs()[logits]->fact;
  const size_t rank = std::max(inferred.dims().size(), info.outputs[logits].fact.dims().size());
  if (rank > 0) vocabulary = SizeOf({&inferred, &info.outputs[logits].fact}, rank, rank - 1);
}

bool DecoderPorts::has(Role role) const {
  return std::ranges::count(inputs, role, &Input::role) > 0;
}

}  // namespace sanderling
