// The one place where the engine's exceptions end.
#ifndef SANDERLING_WASM_GUARD_H_
#define SANDERLING_WASM_GUARD_H_

#include <emscripten/bind.h>

#include <exception>

namespace sanderling {

// Hands the exception that is being handled to the module's `onFailure(code, message)`.
void ReportFailure();

template <auto kFunction>
struct Guard;

// A failure is reported and the call returns as usual: an exception thrown from JavaScript through
// wasm frames would leave the stack pointer where it was.
template <class Result, class... Arguments, Result (*kFunction)(Arguments...)>
struct Guard<kFunction> {
  static Result Call(Arguments... arguments) {
    try {
      return kFunction(arguments...);
    } catch (const std::exception&) {
      ReportFailure();
      return Result();
    }
  }
};

template <auto kFunction>
void Bind(const char* name) {
  emscripten::function(name, &Guard<kFunction>::Call, emscripten::allow_raw_pointers());
}

}  // namespace sanderling

#endif  // SANDERLING_WASM_GUARD_H_
