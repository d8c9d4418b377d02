#include "gpu/kernels/block_weights.h"

#include <bit>

#include "gpu/rows.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/concat.h"
#include "ops/movement/resident.h"
#include "ops/movement/views.h"
#include "ops/products/block_matmul.h"
#include "optimize/queries.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// Each four bytes as an int32.
class Words final : public ShaderOnlyOp {
 public:
  Words() : ShaderOnlyOp("Words") {}

  Facts Infer(const Inputs& in) const override { return {Fact(kInt32, {in[0].count() / 4})}; }
};

// Inputs: the words, the scales and perhaps the zero points.
class BlockValues final : public ShaderOnlyOp {
 public:
  explicit BlockValues(const BlockFormat& format) : ShaderOnlyOp("BlockValues"), format_(format) {}

  const BlockFormat& format() const { return format_; }

  Facts Infer(const Inputs& in) const override {
    RequireBlocks(format_, 1, Fact(kUint8, {in[0].count() * 4}), in[1], in[2]);
    return {Fact(kFloat32,
                 {static_cast<int64_t>(format_.columns), static_cast<int64_t>(format_.depth)})};
  }

 private:
  BlockFormat format_;
};

std::string ReadWords(Term& term, int width) {
  std::string bound = term[0].Words(width);
  if (!bound.empty() || width > 1) return bound;
  return term.Function(1, "return dot($bytes(4 * i), vec4(1, 1 << 8, 1 << 16, 1 << 24));",
                       {{"bytes", term[0].At(4)}});
}

std::string ZeroPoints(Term& values) {
  const BlockFormat& format = values.op<BlockValues>().format();
  const int middle = format.codebook == Codebook::kIntegers ? 1 << (format.bits - 1) : 0;
  return values.has(2) ? values[2].At(1)
                       : values.Function(1, "return $middle;", {{"middle", middle}});
}

// An expression for what the four `fields` stand for.
std::string FieldValues(Term& term, Codebook codebook) {
  if (codebook == Codebook::kIntegers) return "vec4f(fields)";
  std::string table;
  for (const float value : ValuesOf(codebook)) {
    AppendItem(table, Format("{}", std::bit_cast<uint32_t>(value)));
  }
  const std::string at =
      term.Function(1, "return bitcast<f32>(array<u32, 16>($table)[i]);", {{"table", table}});
  return Format("vec4({}(fields.x), {}(fields.y), {}(fields.z), {}(fields.w))", at, at, at, at);
}

std::string ReadBlockValues(Term& term, int width) {
  const BlockFormat& format = term.op<BlockValues>().format();
  if (format.depth % width != 0) return "";
  // One word holds every field that is wanted.
  return term.Function(width, R"(
  let field = $field;
  let word = u32($words(field / (32 / $bits))) >> (field % (32 / $bits) * $bits);
  let fields = (vec4(word) >> (vec4u(0, 1, 2, 3) * $bits)) & vec4u((1 << $bits) - 1);
  return (($values - $zero(field / $size)) * $scale(field / $size))$lanes;
)",
                       {{"field", format.depth == format.padded_depth()
                                      ? "i"
                                      : Format("i / {} * {} + i % {}", format.depth,
                                               format.padded_depth(), format.depth)},
                        {"size", format.block_size},
                        {"bits", format.bits},
                        {"words", term[0].At(1)},
                        {"scale", term[1].At(1)},
                        {"values", FieldValues(term, format.codebook)},
                        {"zero", ZeroPoints(term)},
                        {"lanes", width == 1 ? ".x" : ""}});
}

// The row waits in workgroup memory, 2,048 floats at a time, with a gap after those of each vector
// of weights that keeps neighbours in different banks. A workgroup takes 16 columns, and eight
// invocations read neighbouring vectors of each.
constexpr std::string_view kBlockRows = R"(const QUADS = 32 / $bits;
const CHUNK = 512 / QUADS;
var<workgroup> staged: array<vec4f, CHUNK * (QUADS + 1)>;
var<workgroup> partial: array<f32, 128>;
fn fields(words: vec4u, quad: u32) -> vec4f {
  let shifts = (vec4u(0, 1, 2, 3) + quad * 4) * $bits % 32;
  return vec4f((vec4(words[quad * $bits / 8]) >> shifts) & vec4u((1 << $bits) - 1));
}
fn work(group: u32, local: u32) {
  let batch = group / $across;
  let column = group % $across * 16;
  let start = ($right_start(batch) / $depth + min(column + local / 8, $columns - 1)) * $vectors;
  measure_rows(0, local);
  var sum = 0.f;
  for (var first = 0u; first < $vectors; first += CHUNK) {
    let count = min(CHUNK, $vectors - first);
    workgroupBarrier();
    for (var n = local; n < count * QUADS; n += 128) {
      staged[n + n / QUADS] = left4(batch, locate(batch, 0), (first * QUADS + n) * 4);
    }
    workgroupBarrier();
    for (var n = local % 8; n < count; n += 8) {
      let vector = start + first + n;
      let words = vec4u($words(vector * 4));
      let zero = $zero(vector / $per_block);
      var part = vec4f();
      #$quads part += (fields(words, #) - zero) * staged[n * (QUADS + 1) + #];
      sum += dot(part, vec4($scale(vector / $per_block)));
    }
  }
  partial[local] = sum;
  workgroupBarrier();
  if (local >= 4) { return; }
  var sums = vec4f();
  for (var n = 0u; n < 32; n++) { sums[n / 8] += partial[local * 32 + n]; }
  store4(batch, 0, column + local * 4, sums);
})";

constexpr Row kRows[] = {
    {.op = &typeid(Words),
     .price = [](const Node&) { return Price{.cost = 0}; },
     .read = ReadWords},
    {.op = &typeid(BlockValues), .read = ReadBlockValues},
};

}  // namespace

Rows BlockWeightRows() { return kRows; }

Wire Dequantized(Builder& builder, const BlockFormat& format, Wire weights, Wire scales,
                 Wire zero_points) {
  return builder.Add<BlockValues>({builder.Add<Words>({weights}), scales, zero_points}, format);
}

Wire JoinedWeights(Builder& builder, Wire first, Wire second, int64_t axis) {
  // Larger ones may each take several bindings.
  constexpr int64_t kMaxWeights = 1 << 25;
  if (first->fact.count().value() > kMaxWeights || second->fact.count().value() > kMaxWeights)
    return nullptr;
  const auto* a = first->MadeBy<BlockValues>();
  const auto* b = second->MadeBy<BlockValues>();
  if (a == nullptr && b == nullptr) {
    const auto is_stored = [](Wire x) {
      if (x->MadeBy<Cast>() != nullptr) x = x->producer->input(0);
      return IsConstant(x) || x->MadeBy<Resident>() != nullptr;
    };
    return is_stored(first) && is_stored(second) ? Concatenated(builder, {first, second}, axis)
                                                 : nullptr;
  }
  if (a == nullptr || b == nullptr) return nullptr;
  BlockFormat format = a->format();
  const BlockFormat& other = b->format();
  if (format.has_zero_points || other.has_zero_points || format.block_size != other.block_size ||
      format.bits != other.bits || format.codebook != other.codebook) {
    return nullptr;
  }
  format.columns += other.columns;
  const auto joined = [&](size_t input) {
    return Concatenated(builder, {Reshaped(builder, first->producer->input(input), Ints{-1}),
                                  Reshaped(builder, second->producer->input(input), Ints{-1})});
  };
  return builder.Add<BlockValues>({joined(0), joined(1)}, format);
}

bool HasWholeVectors(const Term& weights) {
  const auto* values = dynamic_cast<const BlockValues*>(weights.step().op.get());
  return values != nullptr && values->format().codebook == Codebook::kIntegers &&
         values->format().block_size * values->format().bits % 128 == 0;
}

void DriveBlockRows(Term& term, const TiledProduct& product, const std::string& right_start) {
  constexpr int kThreads = 128;
  Term& values = term[1];
  const BlockFormat& format = values.op<BlockValues>().format();
  const Extent across = CeilDivide(product.columns, 16);
  AddEdges(term, product, kThreads, 1);
  term.shader().Add(kBlockRows, {{"bits", format.bits},
                                 {"quads", 32 / format.bits},
                                 {"across", across},
                                 {"right_start", right_start},
                                 {"depth", product.depth},
                                 {"columns", product.columns},
                                 {"vectors", Extent::Varying(static_cast<int64_t>(
                                                 format.padded_depth() * format.bits / 128))},
                                 {"per_block", format.block_size * format.bits / 128},
                                 {"words", values[0].At(4)},
                                 {"scale", values[1].At(1)},
                                 {"zero", ZeroPoints(values)}});
  term.shader().SetWorkgroups(kThreads, (product.batch * across).value);
}

}  // namespace sanderling::gpu
