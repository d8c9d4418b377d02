// WGSL cannot throw. A shader that meets a bad operand notes it in a small buffer, which comes
// back with the results.
#ifndef SANDERLING_GPU_FAULTS_H_
#define SANDERLING_GPU_FAULTS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/commands.h"
#include "graph/graph.h"

namespace sanderling::gpu {

// As `fault` in wgsl/library.cc numbers them.
enum class Fault : uint8_t { kIndex, kDivisionByZero, kQuotientOverflow, kCacheOverflow };

// A node, at one set of shapes, whose shader can report a fault.
struct FaultSite {
  uint32_t id;
  Origin origin;
  Facts inputs;
};

class FaultReport {
 public:
  explicit FaultReport(Commands& commands) : commands_(commands) {}

  uint32_t NewSiteId() { return ++last_site_id_; }

  // The buffer to bind for a dispatch that has these sites.
  Id Watch(std::shared_ptr<const std::vector<FaultSite>> sites);

  // Asks for the report, if anything has been watched.
  void Read();
  // Once it has come: fails as the CPU's kernel would have, with the first fault.
  void Check();
  // After a run, however it ended.
  void Clear();

 private:
  struct Words {
    uint32_t count;
    uint32_t site;
    uint32_t kind;
    uint32_t size;
    int64_t index;
  };

  Commands& commands_;
  Id buffer_ = 0;
  Words words_{};
  std::vector<std::shared_ptr<const std::vector<FaultSite>>> watched_;
  uint32_t last_site_id_ = 0;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_FAULTS_H_
