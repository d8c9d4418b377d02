#include "guard.h"

#include <emscripten/val.h>

#include <new>
#include <stdexcept>

#include "base/error.h"

namespace sanderling {
namespace {

using emscripten::val;

// Allocates nothing, since it also reports that memory has run out.
void Report(ErrorCode code, const char* message) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each name is a literal.
  val::module_property("onFailure")(val::u8string(CodeName(code).data()), val::u8string(message));
}

}  // namespace

void ReportFailure() {
  try {
    throw;
  } catch (const Error& error) {
    Report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    Report(ErrorCode::kOutOfMemory, "the engine has run out of memory");
  } catch (const std::length_error&) {
    Report(ErrorCode::kOutOfMemory, "a list has grown past what the engine can address");
  } catch (const std::exception& error) {
    Report(ErrorCode::kInternal, error.what());
  }
}

}  // namespace sanderling
