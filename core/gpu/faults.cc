#include "gpu/faults.h"

#include <span>
#include <utility>

#include "graph/blame.h"

namespace sanderling::gpu {
namespace {

const char* MessageOf(Fault fault) {
  switch (fault) {
    case Fault::kDivisionByZero:
      return "an integer is divided by zero";
    case Fault::kQuotientOverflow:
      return "the smallest integer is divided by -1, which overflows";
    case Fault::kCacheOverflow:
      return "the entries from index {} do not fit a cache of {}";
    default:
      return "index {} is out of range for an axis of size {}";
  }
}

}  // namespace

Id FaultReport::Watch(std::shared_ptr<const std::vector<FaultSite>> sites) {
  if (buffer_ == 0) buffer_ = commands_.CreateBuffer(sizeof(Words));
  watched_.push_back(std::move(sites));
  return buffer_;
}

void FaultReport::Read() {
  if (!watched_.empty()) commands_.Read(buffer_, std::as_writable_bytes(std::span(&words_, 1)));
}

void FaultReport::Check() {
  if (words_.count == 0) return watched_.clear();
  const Error error(ErrorCode::kOperatorFailed,
                    Format(MessageOf(static_cast<Fault>(words_.kind)), words_.index, words_.size));
  for (const auto& sites : watched_) {
    for (const FaultSite& site : *sites) {
      if (site.id != words_.site) continue;
      std::vector<const Fact*> inputs;
      for (const Fact& input : site.inputs) inputs.push_back(&input);
      throw Blame(error, site.origin, inputs);
    }
  }
  throw Error(error);
}

void FaultReport::Clear() {
  if (watched_.empty()) return;
  commands_.Submit();
  commands_.Write(buffer_, std::vector<uint32_t>(sizeof(Words) / 4));
  watched_.clear();
  words_ = {};
}

}  // namespace sanderling::gpu
