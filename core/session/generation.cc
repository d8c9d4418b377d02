#include "session/generation.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/checked.h"
#include "gpu/lower.h"
#include "ops/elementwise/cast.h"
#include "ops/reduction/selection.h"
#include "session/state.h"
#include "tensor/cache.h"

namespace sanderling {
namespace {

using Role = DecoderPorts::Role;

// Enough rows for the products to run at full speed, and few enough for a small arena.
constexpr size_t kPieceTokens = 256;
// A run of one token takes about as long as so many tokens of a piece.
constexpr size_t kTokensPerStep = 8;

// A step is planned again, and the caches move, once for every eighth that they grow.
size_t CapacityFor(size_t tokens) {
  return RoundUp<size_t>(tokens + std::max<size_t>(tokens / 8, 128), 64);
}

// Sizes that are open have one element, but for the last. Every row is `row`.
Tensor Repeated(const Fact& port, const Ints& row) {
  Shape shape = port.has_rank() ? Shape() : Shape{1, 1};
  for (const Dim size : port.dims()) shape.push_back(size.is_integer() ? size.value() : 1);
  if (!shape.empty()) shape.back() = std::ssize(row);
  Ints elements;
  while (elements.size() < shape.Count()) elements.insert(elements.end(), row.begin(), row.end());
  return Convert(Tensor::Vector(elements), port.type()).Reshaped(shape);
}

bool AreSame(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (!a.is_tensor()) return a.kind() == ValueKind::kNone;
  return !a.tensor().is_on_device() && !b.tensor().is_on_device() &&
         Identical(a.tensor().Contiguous(), b.tensor().Contiguous());
}

}  // namespace

Generation::Generation(Session::State& session, Ints prompt, const GenerationOptions& options)
    : session_(session),
      ports_(session.info, *session.programs[0].graph),
      options_(options),
      sampler_(options.sampling),
      sequence_(std::move(prompt)),
      context_{.values = session.feeds} {
  if (sequence_.empty())
    Fail(ErrorCode::kInvalidInput, "the prompt is empty, and needs at least one token");
  for (size_t i = 0; i < sequence_.size(); ++i) {
    if (sequence_[i] >= 0 && sequence_[i] < ports_.vocabulary.value_or(INT32_MAX)) continue;
    Fail(ErrorCode::kInvalidInput,
         "token {} of the prompt is {}, which is outside the vocabulary{}", i, sequence_[i],
         ports_.vocabulary ? Format(" of {}", *ports_.vocabulary) : "");
  }
  CheckLength();
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    const Port& port = session.info.inputs[i];
    if (session.fed[i]) {
      if (ports_.inputs[i].role != Role::kFeed && ports_.inputs[i].role != Role::kEncoderCache) {
        Fail(ErrorCode::kInvalidInput,
             "generate makes the input \"{}\" itself: leave it out of feeds", port.name);
      }
      ports_.inputs[i].role = Role::kFeed;
    } else if (ports_.inputs[i].role == Role::kFeed && !port.has_default &&
               !port.fact.is_optional()) {
      Fail(ErrorCode::kInvalidInput, "generate cannot make the input \"{}\" {}: pass it in feeds",
           port.name, port.fact);
    }
  }
  Context earlier = std::exchange(session.context, {});
  if (options.reuses && !earlier.tokens.empty()) Adopt(std::move(earlier));
}

Generation::~Generation() = default;

void Generation::Adopt(Context earlier) {
  // The last token must run again for its logits.
  const std::span<const int64_t> known = std::span(sequence_).first(sequence_.size() - 1);
  const size_t shared = std::ranges::mismatch(known, earlier.tokens).in1 - known.begin();
  const bool is_whole = shared == earlier.tokens.size();
  const size_t left = sequence_.size() - shared;
  if (shared == 0 || (!ports_.takes_pieces && left > 1 && left * kTokensPerStep > sequence_.size()))
    return;
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    const Role role = ports_.inputs[i].role;
    Value& value = earlier.values[i];
    if (role == Role::kFeed && !AreSame(value, context_.values[i])) return;
    if (is_whole) continue;
    if (role == Role::kState) return;
    // With padding, the mask tells how much of a cache counts.
    if (role != Role::kCache || session_.info.decoder.takes_padding) continue;
    const Cache cache(value.tensor());
    if (value.tensor().is_on_device() || cache.rows() != earlier.tokens.size()) return;
    value = cache.First(shared).tensor();
  }
  earlier.tokens.resize(shared);
  context_ = std::move(earlier);
}

void Generation::Forget() {
  context_.tokens.clear();
  context_.capacity = 0;
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    if (ports_.inputs[i].is_carried()) context_.values[i] = Value();
  }
}

void Generation::CheckLength() const {
  const int64_t limit = session_.info.decoder.max_positions;
  if (limit == 0 || std::ssize(sequence_) <= limit) return;
  Fail(ErrorCode::kInvalidInput, "the context has {} tokens, but the model's limit is {}",
       sequence_.size(), limit);
}

bool Generation::Step(double milliseconds) {
  try {
    if (session_.device) session_.device->Resume();
    return Advance(milliseconds);
  } catch (Error& error) {
    // A table of positions shows its end only when it is passed.
    if (error.code() == ErrorCode::kOperatorFailed) {
      error.AddContext(
          Format("a context of {} tokens failed, and may be past the model's limit", piece_end_));
    }
    throw;
  }
}

bool Generation::Advance(double milliseconds) {
  if (phase_ == Phase::kIdle) CheckLength();
  if (phase_ != Phase::kChoosing) {
    phase_ = Phase::kDecoding;
    if (session_.executor == nullptr) StartPiece();
    if (!session_.executor->Advance(milliseconds)) return false;
    const Tensor logits = FinishPiece();
    if (piece_end_ < sequence_.size()) {
      if (session_.device) session_.device->Await();
      return false;
    }
    Require(logits.count() > 0 && logits.rank() > 0, "there are no logits");
    if (!logits.is_on_device()) {
      const Tensor rows =
          logits.Reshaped({static_cast<int64_t>(logits.shape().Count(0, logits.rank() - 1)),
                           logits.shape().back()});
      const Tensor last = rows.Row(rows.shape()[0] - 1);
      const Tensor scores = last.type() == ElementType::kFloat32
                                ? last.Clone()
                                : Convert(last, ElementType::kFloat32);
      sequence_.push_back(sampler_.Choose(scores.span<float>(), sequence_));
      phase_ = Phase::kIdle;
      return true;
    }
    StartArgMax(logits);
  }
  if (!session_.executor->Advance(milliseconds)) return false;
  const Tensor& places = session_.executor->output(0).tensor();
  sequence_.push_back(places.IntAt(places.count() - 1));
  phase_ = Phase::kIdle;
  return true;
}

// The last token of the prompt is a piece of its own, so the pieces before it need no logits, and
// it has the plan of every later step.
void Generation::StartPiece() {
  const bool has_past = std::ranges::any_of(ports_.inputs, &DecoderPorts::Input::is_carried);
  if (!has_past) Forget();
  const size_t start = context_.tokens.size();
  const size_t last = sequence_.size() - 1;
  const bool is_merged = ports_.has(Role::kUsesCache);
  const size_t most = ports_.takes_pieces ? kPieceTokens : is_merged && start == 0 ? last : 1;
  piece_end_ = !has_past || start == last ? last + 1 : std::min(start + most, last);
  if (session_.info.decoder.takes_padding && context_.capacity < sequence_.size()) {
    context_.capacity = CapacityFor(sequence_.size());
  }

  std::vector<bool> on_gpu(session_.info.outputs.size());
  on_gpu[ports_.logits] = sampler_.is_argmax();
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    if (ports_.inputs[i].is_carried()) on_gpu[ports_.inputs[i].output] = session_.TakesGpuInput(i);
    if (Value value = InputFor(i); value.kind() != ValueKind::kNone)
      session_.Feed(i, std::move(value));
  }
  session_.Start({.skipped_logits = std::min(piece_end_, last) - start,
                  .outputs_on_gpu = std::move(on_gpu),
                  .owns_caches = true});
}

Value Generation::InputFor(size_t index) {
  const Fact& port = session_.info.inputs[index].fact;
  const DecoderPorts::Input& input = ports_.inputs[index];
  Value& value = context_.values[index];
  const auto start = std::ssize(context_.tokens);
  Ints row(sequence_.begin() + start, sequence_.begin() + static_cast<ptrdiff_t>(piece_end_));
  switch (input.role) {
    case Role::kFeed:
      return value;
    case Role::kTokens:
      break;
    case Role::kMask:
      row.assign(piece_end_, 1);
      row.resize(std::max(piece_end_, context_.capacity));
      break;
    case Role::kPositions:
      std::iota(row.begin(), row.end(), start);
      break;
    case Role::kUsesCache:
      row = {start > 0 ? 1 : 0};
      break;
    case Role::kLogitsToKeep:
      row = {1};
      break;
    default:
      if (start == 0) return Tensor::Zeros(port.type(), input.first);
      // As its only holder, the run can update a cache in place.
      return input.role == Role::kEncoderCache ? value : std::exchange(value, Value());
  }
  return Repeated(port, row);
}

Tensor Generation::FinishPiece() {
  const Executor& executor = *session_.executor;
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    const DecoderPorts::Input& input = ports_.inputs[i];
    if (!input.is_carried() || (input.role == Role::kEncoderCache && !context_.tokens.empty()))
      continue;
    context_.values[i] = executor.output(input.output);
  }
  Tensor logits = executor.output(ports_.logits).tensor();
  context_.tokens.assign(sequence_.begin(), sequence_.begin() + static_cast<ptrdiff_t>(piece_end_));
  session_.EndRun();
  return logits;
}

// So that only the token comes back from the GPU.
void Generation::StartArgMax(const Tensor& logits) {
  Program& program = session_.arg_max;
  if (program.graph == nullptr) {
    auto graph = std::make_unique<Graph>();
    Dims sizes(logits.rank(), Dim::Unknown());
    sizes.back() = logits.shape().back();
    Builder builder;
    const Wire scores = CastTo(builder, graph->AddInput(Fact(logits.type(), sizes), "logits"),
                               ElementType::kFloat32);
    const Wire place = builder.Add<ArgExtreme>({scores}, Extreme{.largest = true}, -1, false);
    graph->Complete(std::move(builder), {place});
    program.graph = gpu::Lower(std::move(graph), *session_.device);
    program.executor = std::make_unique<Executor>(*program.graph, session_.pool);
  }
  std::vector<Value> arguments{logits};
  session_.device->BeginRun(/*profile=*/false);
  session_.executor = program.executor.get();
  session_.executor->Start(arguments, /*profile=*/false);
  phase_ = Phase::kChoosing;
}

void Generation::Reset() {
  if (std::exchange(phase_, Phase::kIdle) != Phase::kIdle) Forget();
}

void Generation::End() {
  if (options_.reuses && !context_.tokens.empty()) session_.context = std::move(context_);
}

}  // namespace sanderling
