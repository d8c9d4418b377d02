#include "base/error.h"

#include <utility>

namespace sanderling {

std::string_view CodeName(ErrorCode code) {
  switch (code) {
    case ErrorCode::kNotAModel:
      return "NOT_A_MODEL";
    case ErrorCode::kInvalidModel:
      return "INVALID_MODEL";
    case ErrorCode::kUnsupported:
      return "UNSUPPORTED";
    case ErrorCode::kInvalidInput:
      return "INVALID_INPUT";
    case ErrorCode::kOperatorFailed:
      return "OPERATOR_FAILED";
    case ErrorCode::kLimitExceeded:
      return "LIMIT_EXCEEDED";
    case ErrorCode::kOutOfMemory:
      return "OUT_OF_MEMORY";
    case ErrorCode::kInternal:
      break;
  }
  return "INTERNAL";
}

Error::Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

const char* Error::what() const noexcept { return message_.c_str(); }

void Error::AddContext(std::string_view context) { message_ = Format("{}: {}", context, message_); }

void FailList(ErrorCode code, const char* pattern,
              std::initializer_list<FormatArgument> arguments) {
  throw Error(code, FormatList(pattern, arguments));
}

}  // namespace sanderling
