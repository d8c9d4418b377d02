// Continuing a text with a decoder, one token at a time.
#ifndef SANDERLING_SESSION_GENERATION_H_
#define SANDERLING_SESSION_GENERATION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/executor.h"
#include "session/decoder_ports.h"
#include "session/sampler.h"
#include "session/session.h"

namespace sanderling {

// What a decoder has read, and what it carries from that.
struct Context {
  Ints tokens;
  // For each input, the caller's feed or what is carried. Else none.
  std::vector<Value> values;
  // The length of the mask, for a decoder that takes padding.
  size_t capacity = 0;
};

class Generation {
 public:
  // It takes the session's feeds, and the context that the session has kept.
  Generation(Session::State& session, Ints prompt, const GenerationOptions& options);
  ~Generation();

  // Works towards the next token for about `milliseconds`, and tells whether it is there.
  bool Step(double milliseconds);
  int64_t token() const { return sequence_.back(); }

  // Ends the work on a token. If that was unfinished, the context is lost.
  void Reset();
  // Gives the context to the session, if the options let it keep one.
  void End();

 private:
  enum class Phase : uint8_t { kIdle, kDecoding, kChoosing };

  void Adopt(Context earlier);
  void Forget();
  void CheckLength() const;
  bool Advance(double milliseconds);
  void StartPiece();
  Value InputFor(size_t index);
  Tensor FinishPiece();
  void StartArgMax(const Tensor& logits);

  Session::State& session_;
  DecoderPorts ports_;
  GenerationOptions options_;
  Sampler sampler_;
  // The prompt and the tokens so far.
  Ints sequence_;
  Context context_;
  Phase phase_ = Phase::kIdle;
  // Where in the sequence the current run ends.
  size_t piece_end_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_GENERATION_H_
