#ifndef SANDERLING_BASE_FUNCTION_REF_H_
#define SANDERLING_BASE_FUNCTION_REF_H_

#include <type_traits>
#include <utility>

namespace sanderling {

template <class Signature>
class FunctionRef;

// A borrowed callable, for parameters: it lets a driver take a lambda without being a template.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class F>
    requires(!std::is_same_v<F, FunctionRef> && std::is_invocable_v<const F&, Arguments...>)
  FunctionRef(const F& callable)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const F*>(erased))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace sanderling

#endif  // SANDERLING_BASE_FUNCTION_REF_H_
