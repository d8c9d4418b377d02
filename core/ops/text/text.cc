#include "ops/text/text.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/checked.h"
#include "ops/indexing/index_shapes.h"
#include "ops/movement/copy_kernels.h"
#include "ops/text/unicode.h"

namespace sanderling {

namespace {

using enum ElementType;

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

// Calls `visit(index, piece)` for each piece of `text`, and gives their number.
int64_t ForEachPiece(std::string_view text, std::string_view delimiter, int64_t max_splits,
                     FunctionRef<void(int64_t, std::string_view)> visit) {
  for (int64_t index = 0;; ++index) {
    if (delimiter.empty()) text = Trimmed(text);
    if (delimiter.empty() && text.empty()) return index;
    const size_t end = index == max_splits ? std::string_view::npos
                       : delimiter.empty() ? text.find_first_of(kWhiteSpace)
                                           : text.find(delimiter);
    visit(index, text.substr(0, end));
    if (end == std::string_view::npos) return index + 1;
    text.remove_prefix(end + delimiter.size());
  }
}

std::string InCase(std::string_view text, StringNormalizer::Case target) {
  using enum StringNormalizer::Case;
  if (target == kUnchanged) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    AppendCharacter(result, target == kLower ? ToLower(character) : ToUpper(character));
  }
  return result;
}

}  // namespace

StringConcat::StringConcat() : Op("StringConcat") {}

Facts StringConcat::Infer(const Inputs& in) const {
  if (!in.all_ranked()) return {Fact::Unranked(kString)};
  return {Fact(kString, Broadcast(in[0].dims(), in[1].dims()))};
}

Kernel StringConcat::Prepare(const Inputs& in, const Facts& out) const {
  const Shape shape = out[0].shape();
  const auto spread = [&](size_t input) {
    return StridedCopy(sizeof(StringHandle), shape,
                       {BroadcastStrides(in[input].shape(), shape.size())}, {shape.Strides()});
  };
  const auto run = [spread_heads = spread(0), spread_tails = spread(1)](const Call& call) {
    const Tensor& joined = call.output(0);
    const Tensor tails(kString, joined.shape(), nullptr, call.scratch());
    spread_heads(call.in(0), joined.data());
    spread_tails(call.in(1), tails.data());
    for (size_t i = 0; i < joined.count(); ++i) {
      joined.SetString(i, std::string(joined.StringAt(i)).append(tails.StringAt(i)));
    }
  };
  return Kernel(run).WithScratch(CheckedBytes({shape.Count(), sizeof(StringHandle)}));
}

StringSplit::StringSplit(std::string delimiter, int64_t max_splits)
    : Op("StringSplit"), delimiter_(std::move(delimiter)), max_splits_(max_splits) {}

Facts StringSplit::Infer(const Inputs& in) const {
  if (!in[0].has_rank()) return {in[0].Like(), in[0].Like(kInt64)};
  return {Fact(kString, Joined({in[0].dims(), Dims{Dim::Unknown()}})), in[0].Like(kInt64)};
}

Kernel StringSplit::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    const Tensor& texts = call.input(0);
    Shape shape = texts.shape();
    shape.push_back(0);
    for (size_t i = 0; i < texts.count(); ++i) {
      call.out<int64_t>(1)[i] = ForEachPiece(texts.StringAt(i), delimiter_, max_splits_,
                                             [](int64_t, std::string_view) {});
      shape.back() = std::max(shape.back(), call.out<int64_t>(1)[i]);
    }
    const Tensor& pieces = call.Allocate(0, kString, shape);
    for (size_t i = 0; i < texts.count(); ++i) {
      ForEachPiece(texts.StringAt(i), delimiter_, max_splits_,
                   [&](int64_t index, std::string_view piece) {
                     pieces.SetString(i * shape.back() + index, piece);
                   });
    }
  };
}

StringNormalizer::StringNormalizer(Case result_case, const std::vector<std::string>& stop_words,
                                   bool is_case_sensitive)
    : Op("StringNormalizer"),
      result_case_(result_case),
      comparison_case_(is_case_sensitive ? Case::kUnchanged : Case::kLower) {
  for (const std::string& word : stop_words) stop_words_.insert(InCase(word, comparison_case_));
}

Facts StringNormalizer::Infer(const Inputs& in) const {
  const Fact& words = in[0];
  if (!words.has_rank()) return {words.Like()};
  Require(words.rank() == 1 || (words.rank() == 2 && MayEqual(words.dim(0), 1)),
          "the input must be a vector or a single row");
  Dims dims(words.rank(), 1);
  dims.back() = Dim::Unknown();
  return {Fact(kString, std::move(dims))};
}

Kernel StringNormalizer::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    const Tensor& words = call.input(0);
    std::vector<std::string> kept;
    for (size_t i = 0; i < words.count(); ++i) {
      if (stop_words_.contains(InCase(words.StringAt(i), comparison_case_))) continue;
      kept.push_back(InCase(words.StringAt(i), result_case_));
    }
    Shape shape = words.shape();
    shape.back() = std::max<int64_t>(std::ssize(kept), 1);
    const Tensor& result = call.Allocate(0, kString, shape);
    for (size_t i = 0; i < kept.size(); ++i) result.SetString(i, kept[i]);
  };
}

RegexFullMatch::RegexFullMatch(const std::string& pattern)
    : Op("RegexFullMatch"), regex_(pattern) {}

Facts RegexFullMatch::Infer(const Inputs& in) const { return {in[0].Like(kBool)}; }

Kernel RegexFullMatch::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    const Tensor& texts = call.input(0);
    for (size_t i = 0; i < texts.count(); ++i)
      call.out<bool>()[i] = regex_.Matches(texts.StringAt(i));
  };
}

}  // namespace sanderling
