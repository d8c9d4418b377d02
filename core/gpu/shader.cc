#include "gpu/shader.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "gpu/rows.h"
#include "ops/elementwise/cast.h"

namespace sanderling::gpu {
namespace {

// Several subgroups on every GPU, and few enough that a small tensor still spreads over its cores.
constexpr int kMapThreads = 128;

size_t BytesOf(const Fact& fact) { return fact.shape().Count() * ByteWidth(fact.type()); }

}  // namespace

Term::Term(Shader& shader, const Step& step, const Fact& fact)
    : shader_(shader), step_(step), fact_(fact) {
  for (size_t axis = 0; axis < step.typical.size(); ++axis) {
    sizes_.emplace_back(fact.dims()[axis].value(), step.at_load.dims()[axis], step.typical[axis]);
  }
  static const Fact none;
  for (const size_t operand : step.operands) {
    const Term* term = operand == Step::kOmitted ? nullptr : &shader.terms_[operand];
    facts_.push_back(term != nullptr ? &term->fact_ : &none);
    facts_at_load_.push_back(term != nullptr ? &term->step_.at_load : &none);
  }
}

Term& Term::operator[](size_t operand) const { return shader_.terms_[step_.operands[operand]]; }

const std::string& Term::At(int width) {
  std::string& function = functions_[width / 4];
  if (function.empty()) function = Write(width);
  if (function.empty()) function = shader_.Fourfold(type(), At(1));
  return function;
}

std::string Term::Function(int width, std::string_view body, Arguments arguments) const {
  const char* type_name = WgslType(type(), width);
  std::string typed(body);
  for (size_t at; (at = typed.find("$T")) != std::string::npos;) typed.replace(at, 2, type_name);
  return shader_.Function(type_name, typed, arguments);
}

std::string Term::Write(int width) {
  if (is_empty()) return Function(width, "return $T();");
  if (step_.op != nullptr) return RowOf(*step_.op)->read(*this, width);
  const bool is_input = step_.input.has_value();
  if (!is_input && !step_.constant.is_on_device()) return width == 1 ? ReadScalar() : "";
  return shader_.storage_.Reader(Binding(), is_input ? type() : step_.constant.type(), width);
}

std::string Term::Words(int width) {
  if (step_.op != nullptr) return step_.op->is_view() ? (*this)[0].Words(width) : "";
  return shader_.storage_.Reader(Binding(), ElementType::kInt32, width);
}

size_t Term::Binding() {
  if (!binding_) {
    binding_ = shader_.storage_.Bind(step_.input.value_or(0), step_.constant,
                                     step_.input ? BytesOf(fact_) : step_.constant.byte_size());
  }
  return *binding_;
}

// A uniform, so that layers that differ only in a scale share their pipeline.
std::string Term::ReadScalar() const {
  if (IsFloat(type())) {
    const float value = *Convert(step_.constant, ElementType::kFloat32).data<float>();
    return Function(1, "return $scalar;", {{"scalar", value}});
  }
  const int64_t value = step_.constant.IntAt(0);
  return Function(1,
                  type() == ElementType::kInt64 ? "return vec2($low, $high);" : "return i32($low);",
                  {{"low", Extent::Varying(value)}, {"high", Extent::Varying(value >> 32)}});
}

Shader::Shader(Device& device)
    : device_(device), storage_(*this, program_, device.capabilities()) {}

Program Shader::Generate(const Recipe& recipe, const Facts& facts, Device& device, bool in_place) {
  Shader shader(device);
  const std::string first = shader.Uniform("first", "u32", 0);
  const std::string end = shader.Uniform("end", "u32", 0);
  shader.storage_.BindOutput(BytesOf(facts.back()));
  shader.terms_.reserve(recipe.size());
  for (size_t i = 0; i < recipe.size(); ++i)
    shader.terms_.emplace_back(shader, recipe[i], facts[i]);

  const auto skeleton = std::ranges::find_if(shader.terms_, [](const Term& term) {
    return term.step_.op != nullptr && RowOf(*term.step_.op)->drive != nullptr;
  });
  if (in_place) {
    RowOf(*recipe.back().op)->update(shader.terms_.back());
  } else if (skeleton != shader.terms_.end()) {
    RowOf(*skeleton->step_.op)->drive(*skeleton);
  } else {
    Term& result = shader.terms_.back();
    const int width = result.count().is_multiple_of(4) ? 4 : 1;
    shader.Map(result, width, result.At(width));
  }
  shader.Add(R"(@compute @workgroup_size($threads)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  let group = $first + id.y * $width + id.x;
  if (group < $end) { work(group, local); }
})",
             {{"threads", shader.threads_},
              {"first", first},
              {"width", Program::kGridWidth},
              {"end", end}});
  shader.storage_.Declare();
  shader.program_.code = shader.Text();
  shader.program_.uniforms = shader.uniforms();
  return std::move(shader.program_);
}

std::string Shader::Fourfold(ElementType type, const std::string& scalar) {
  return Function(WgslType(type, 4), "return $T($f(i), $f(i + 1), $f(i + 2), $f(i + 3));",
                  {{"T", WgslType(type, 4)}, {"f", scalar}});
}

std::string Shader::Table(const std::vector<int32_t>& words) {
  const Tensor table = Tensor::Vector(words);
  return storage_.Reader(storage_.Bind(0, table, table.byte_size()), table.type(), 1);
}

Extent Shader::FaultSite(const Term& term) {
  Facts inputs;
  for (const Fact* fact : term.facts_) inputs.push_back(*fact);
  program_.fault_sites.push_back(
      {device_.faults().NewSiteId(), term.step_.origin, std::move(inputs)});
  return Extent::Varying(program_.fault_sites.back().id);
}

// The terms after a skeleton read it only at the index that is being stored, so a variable can
// stand for all its elements.
void Shader::AddStore(Term& term, int width) {
  term.functions_[width / 4] = term.Function(width, "return result;");
  Term& output = terms_.back();
  Add(R"(var<private> result: $T;
fn store(i: u32, value: $T) {
  result = value;
  $write(i, $output(i));
})",
      {{"T", WgslType(term.type(), width)},
       {"write", storage_.Writer(output.type(), width)},
       {"output", output.At(width)}});
}

void Shader::SetWorkgroups(int threads, int64_t count, int64_t first_pass) {
  if (count > INT32_MAX) Fail(ErrorCode::kLimitExceeded, "it takes {} workgroups", count);
  threads_ = threads;
  program_.pass_ends = {static_cast<uint32_t>(first_pass), static_cast<uint32_t>(count)};
}

void Shader::Map(Term& term, int width, const std::string& function) {
  const Extent count = term.count();
  Add(R"(fn work(group: u32, local: u32) {
  let i = (group * $threads + local) * $width;
  if (i < $count) { store(i, $function(i)); }
})",
      {{"threads", kMapThreads}, {"width", width}, {"count", count}, {"function", function}});
  SetWorkgroups(kMapThreads, CeilDivide(count, int64_t{kMapThreads} * width).value);
  // `function` may be a name that `term` holds, which this changes.
  AddStore(term, width);
}

}  // namespace sanderling::gpu
