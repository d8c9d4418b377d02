#ifndef SANDERLING_BASE_ERROR_H_
#define SANDERLING_BASE_ERROR_H_

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "base/format.h"

namespace sanderling {

enum class ErrorCode : uint8_t {
  kNotAModel,       // The bytes are no ONNX file.
  kInvalidModel,    // The file breaks the rules of ONNX.
  kUnsupported,     // The file is valid, but asks for something that the engine lacks.
  kInvalidInput,    // A feed or an option does not fit the model.
  kOperatorFailed,  // An operator cannot work on its operands. Found at load, it is kInvalidModel.
  kLimitExceeded,   // A stated limit (base/limits.h) was passed.
  kOutOfMemory,
  kInternal,  // A fault of the engine itself.
};

// The stable name that JavaScript sees, such as "INVALID_MODEL".
std::string_view CodeName(ErrorCode code);

// The one exception of the engine. Its message is a clause without a capital or a full stop, so
// that callers can put their context before it on the way up.
class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message);

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override;

  void set_code(ErrorCode code) { code_ = code; }
  // Makes the message `context: message`.
  void AddContext(std::string_view context);

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn]] void FailList(ErrorCode code, const char* pattern,
                           std::initializer_list<FormatArgument> arguments);

// Throws an Error whose message is `Format(pattern, arguments...)`.
template <class... Arguments>
[[noreturn]] void Fail(ErrorCode code, const char* pattern, const Arguments&... arguments) {
  FailList(code, pattern, {arguments...});
}

// How an operator rejects its operands or attributes. The node's name, its operator and its input
// shapes are added on the way up, so the message gives the cause alone.
template <class... Arguments>
void Require(bool condition, const char* pattern, const Arguments&... arguments) {
  if (!condition) [[unlikely]] {
    FailList(ErrorCode::kOperatorFailed, pattern, {arguments...});
  }
}

}  // namespace sanderling

#endif  // SANDERLING_BASE_ERROR_H_
