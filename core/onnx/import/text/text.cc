// Operators on strings.
#include "ops/text/text.h"

#include "onnx/import/row.h"
#include "ops/text/murmur_hash.h"
#include "ops/text/tf_idf.h"
#include "ops/text/tokenizer.h"

namespace sanderling {

namespace {

// The locale is not read: cases are changed alike in every language.
Wires ImportStringNormalizer(const SourceNode& node) {
  const auto result_case = node.Meaning<StringNormalizer::Case>(
      "case_change_action", {{"NONE", StringNormalizer::Case::kUnchanged},
                             {"LOWER", StringNormalizer::Case::kLower},
                             {"UPPER", StringNormalizer::Case::kUpper}});
  return node.Become<StringNormalizer>(result_case, node.StringList("stopwords"),
                                       node.Flag("is_case_sensitive"));
}

Wires ImportTfIdfVectorizer(const SourceNode& node) {
  const TfIdfVectorizer::Vocabulary vocabulary = {
      .tokens = node.TensorValue(node.Has("pool_strings") ? "pool_strings" : "pool_int64s"),
      .starts = node.IntList("ngram_counts"),
      .columns = node.IntList("ngram_indexes"),
      .weights = node.FloatList("weights"),
  };
  const TfIdfVectorizer::Search search = {
      .min_length = node.Int("min_gram_length"),
      .max_length = node.Int("max_gram_length"),
      .max_skip = node.Int("max_skip_count"),
  };
  const auto score = node.Meaning<TfIdfVectorizer::Score>(
      "mode", {{"TF", TfIdfVectorizer::Score::kCount},
               {"IDF", TfIdfVectorizer::Score::kWeightIfPresent},
               {"TFIDF", TfIdfVectorizer::Score::kWeightTimesCount}});
  return node.Become<TfIdfVectorizer>(vocabulary, search, score);
}

Wires ImportTokenizer(const SourceNode& node) {
  TokenizerOptions options{node.StringList("separators"), node.String("tokenexp", ""),
                           node.Int("mincharnum"), node.Flag("mark"), node.String("pad_value")};
  Require(!options.separators.empty() || !options.token.empty(), "it needs separators or tokenexp");
  // These two ask for every character.
  if (options.separators.empty()
          ? options.token == "."
          : options.separators.size() == 1 && options.separators[0].empty()) {
    options.separators.clear();
    options.token = "(?s).";
  }
  return node.Become<Tokenizer>(options);
}

Wires ImportMurmurHash(const SourceNode& node) {
  const ElementType type = node.Int("positive") == 1 ? ElementType::kUint32 : ElementType::kInt32;
  return node.Become<MurmurHash>(static_cast<uint32_t>(node.Int("seed")), type);
}

constexpr ImportRow kRows[] = {
    {"RegexFullMatch",
     [](const SourceNode& node) {
       return node.Become<RegexFullMatch>(node.String("pattern", ""));
     }},
    {"StringConcat", [](const SourceNode& node) { return node.Become<StringConcat>(); }},
    {"StringNormalizer", ImportStringNormalizer},
    {"StringSplit",
     [](const SourceNode& node) {
       return node.Become<StringSplit>(node.String("delimiter", ""), node.Int("maxsplit", -1));
     }},
    {"TfIdfVectorizer", ImportTfIdfVectorizer},
    {"com.microsoft.MurmurHash3", ImportMurmurHash},
    {"com.microsoft.Tokenizer", ImportTokenizer},
};

}  // namespace

ImportRows TextImports() { return kRows; }

}  // namespace sanderling
