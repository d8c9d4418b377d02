// Generating the shader of a recipe.
//
// A value is a WGSL function from the index of an element to that element, so an operator that
// moves data or acts on each element costs its consumer no pass over memory. At most one operator
// is a skeleton, which shares out the work and gives its results to those after it. If there is
// none, each invocation computes its own elements.
#ifndef SANDERLING_GPU_SHADER_H_
#define SANDERLING_GPU_SHADER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/device.h"
#include "gpu/extent.h"
#include "gpu/launch.h"
#include "gpu/recipe.h"
#include "gpu/wgsl/source.h"
#include "gpu/wgsl/storage.h"
#include "gpu/wgsl/types.h"

namespace sanderling::gpu {

class Shader;

// A step of a recipe at one set of shapes.
class Term {
 public:
  Term(Shader& shader, const Step& step, const Fact& fact);

  Shader& shader() const { return shader_; }
  const Step& step() const { return step_; }
  template <class T>
  const T& op() const {
    return static_cast<const T&>(*step_.op);
  }

  ElementType type() const { return fact_.type(); }
  const Extents& sizes() const { return sizes_; }
  size_t rank() const { return sizes_.size(); }
  Extent count() const { return Product(sizes_); }
  bool is_empty() const { return fact_.shape().Count() == 0; }

  size_t operand_count() const { return step_.operands.size(); }
  bool has(size_t operand) const { return in().has(operand); }
  Term& operator[](size_t operand) const;
  Inputs in() const { return Inputs(facts_); }
  Inputs in_at_load() const { return Inputs(facts_at_load_); }

  // The name of `fn(i: u32) -> T`, which gives `width` elements from the `i`th on. They must all
  // exist, and `i` must be a multiple of `width`.
  const std::string& At(int width);

  // The name of such a function for the bytes of a bound tensor as int32, four to each. Else
  // nothing.
  std::string Words(int width);

  // Adds such a function with this body, in which `$T` is its type.
  std::string Function(int width, std::string_view body, Arguments arguments = {}) const;

 private:
  friend class Shader;

  std::string Write(int width);
  std::string ReadScalar() const;
  size_t Binding();

  Shader& shader_;
  const Step& step_;
  const Fact& fact_;
  Extents sizes_;
  std::vector<const Fact*> facts_;
  std::vector<const Fact*> facts_at_load_;
  std::array<std::string, 2> functions_;  // For each width.
  std::optional<size_t> binding_;
};

class Shader : public Source {
 public:
  // `facts` has one for each step, and the last is not empty. With `in_place`, that one is an
  // update: see Row.
  static Program Generate(const Recipe& recipe, const Facts& facts, Device& device,
                          bool in_place = false);

  const Capabilities& capabilities() const { return device_.capabilities(); }
  Storage& storage() { return storage_; }

  // The function for four elements, from that for one.
  std::string Fourfold(ElementType type, const std::string& scalar);
  // The name of `fn(i: u32) -> i32` over these words.
  std::string Table(const std::vector<int32_t>& words);
  // What `fault` and `position` take, for a fault of `term`.
  Extent FaultSite(const Term& term);

  // A skeleton adds `fn work(group: u32, local: u32)`, and calls each of these once.

  // Adds `fn store(i: u32, value: T)`, which takes `width` elements of `term` as At would give
  // them.
  void AddStore(Term& term, int width);
  // Without a `first_pass`, its workgroups may run in any order.
  void SetWorkgroups(int threads, int64_t count, int64_t first_pass = 0);

  // The skeleton in which each invocation calls `function` for its own elements of `term`.
  void Map(Term& term, int width, const std::string& function);

 private:
  friend class Term;

  explicit Shader(Device& device);

  Device& device_;
  Program program_;
  Storage storage_;
  std::vector<Term> terms_;
  int threads_ = 0;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_SHADER_H_
