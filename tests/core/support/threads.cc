// Gives the engine as many threads as $SANDERLING_THREADS says, for the whole run of the tests.
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cstdlib>
#include <string>

#include "base/thread_pool.h"

namespace sanderling {
namespace {

class ThreadStarter : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    if (const char* count = std::getenv("SANDERLING_THREADS")) StartThreads(std::stoul(count));
  }
};

CATCH_REGISTER_LISTENER(ThreadStarter)

}  // namespace
}  // namespace sanderling
