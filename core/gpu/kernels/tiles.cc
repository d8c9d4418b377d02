#include "gpu/kernels/tiles.h"

#include <algorithm>

#include "base/checked.h"
#include "gpu/kernels/layout.h"

namespace sanderling::gpu {
namespace {

// A workgroup has `across * down * splits` invocations. Each keeps `rows * vectors` sums of four
// columns in registers, and the splits share out the depth.
struct Tile {
  int across;
  int down;
  int splits;
  int rows;
  int vectors;

  int threads() const { return across * down * splits; }
  int height() const { return down * rows; }
  int width() const { return across * vectors * 4; }
  // Of the depth that is staged at a time. Two tiles of it fit the 16 KiB that every device has.
  int step() const { return splits > 1 ? 32 : 16; }
};

// From the most multiply-adds for each load from workgroup memory, 16, to the fewest.
constexpr Tile kTiles[] = {
    {8, 16, 1, 8, 2},  // 128 × 64
    {16, 8, 1, 8, 1},  // 64 × 64
    {8, 16, 1, 4, 1},  // 64 × 32
    {4, 32, 1, 4, 1},  // 128 × 16
    {1, 64, 1, 2, 1},  // 128 × 4
};
// For results that are too small to keep a GPU busy, as in a network's last layers.
constexpr Tile kSplitTile{8, 8, 4, 4, 1};

// A few for each core of a mid-sized GPU.
constexpr int64_t kEnoughWorkgroups = 128;

const Tile& ChooseTile(const TiledProduct& product) {
  const int64_t columns = product.columns.typical;
  const Tile* choice = &kTiles[std::size(kTiles) - 1];
  for (const Tile& tile : kTiles) {
    const int64_t across = CeilDivide(Extent(columns), tile.width()).value;
    if (2 * across * tile.width() > 3 * columns + 8) continue;  // A third would be padding.
    const Extent down = product.batch * CeilDivide(product.rows, tile.height());
    if (down.typical * across >= kEnoughWorkgroups) return tile;
    choice = &tile;
    if (tile.width() <= kSplitTile.width()) break;
  }
  return product.depth.typical >= 2 * kSplitTile.step() ? kSplitTile : *choice;
}

// The next tiles are fetched into registers while the last are multiplied. A tile of the right
// operand is kept in blocks of 4 × 4, which hides whether it is transposed. A float holds the sum
// of 32 products of bytes exactly, so integers are multiplied at the speed of floats.
constexpr std::string_view kTiled = R"(const QUADS = $step / 4;
const VECTORS = $width / 4;
var<workgroup> lefts: array<vec4f, $height * QUADS>;
var<workgroup> rights: array<vec4f, $step * VECTORS>;
var<workgroup> partial: array<Sum, select(1, $threads, $splits != 1)>;
fn block(quad: u32, vector: u32) -> mat4x4f {
  let b = mat4x4f(
    #4 rights[(quad * 4 + #) * VECTORS + vector],
  );
  return $oriented;
}
fn fetch_right(batch: u32, k: u32, column: u32, n: u32) -> vec4f {
  if (n >= $step * VECTORS) { return vec4f(); }
  if ($transposed) { return right4(batch, k + n % QUADS * 4, column + n / QUADS); }
  return right4(batch, k + n / VECTORS, column + n % VECTORS * 4);
}
fn stage_right(n: u32, v: vec4f) {
  let turned = (n % QUADS * 4 + n / QUADS % 4) * VECTORS + n / QUADS / 4;
  if (n < $step * VECTORS) { rights[select(n, turned, $transposed)] = v; }
}
fn work(group: u32, local: u32) {
  let x = local % $across;
  let y = local / $across % $down;
  let split = local / ($across * $down);
  let column = group % $tiles_across * $width;
  let row = group / $tiles_across % $tiles_down * $height;
  let batch = group / $tiles_across / $tiles_down;
  #$left_loads let row# = locate(batch, min(row + (local + # * $threads) / QUADS, $rows - 1));
  measure_rows(row, local);
  var sums: array<vec4f, $sums>;
  var totals: array<Sum, $sums>;
  for (var k = 0u; k < $depth + $step; k += $step) {
    #$left_loads let next_left# = left4(batch, row#, k + local % QUADS * 4);
    #$right_loads let next_right# = fetch_right(batch, k, column, local + # * $threads);
    if (k > 0) {
      for (var n = 0u; n < QUADS; n += $splits) {
        let a = array(
          #$height_each lefts[(y + # * $down) * QUADS + n + split],
        );
        let b = array(
          #$width_each block(n + split, x + # * $across),
        );
        #$sums sums[#] = add_product(sums[#], a[# / $width_each], b[# % $width_each]);
      }
      #$integer_sums totals[#] += vec4i(sums[#]); sums[#] = vec4f();
    }
    workgroupBarrier();
    #$left_loads lefts[local + # * $threads] = next_left#;
    #$right_loads stage_right(local + # * $threads, next_right#);
    workgroupBarrier();
  }
  var results = $results;
  for (var n = 0u; n < $sums; n++) {
    var sum = results[n];
    if ($splits > 1) {
      partial[local] = sum;
      workgroupBarrier();
      for (var s = 1u; s < $splits; s++) { sum += partial[(local + s * $across * $down) % $threads]; }
      workgroupBarrier();
    }
    if (split == 0) {
      store4(batch, row + y + n / $width_each * $down, column + (x + n % $width_each * $across) * 4, sum);
    }
  }
})";

void DriveTiled(Term& term, const TiledProduct& product, const Tile& tile) {
  const Extent across = CeilDivide(product.columns, tile.width());
  const Extent down = CeilDivide(product.rows, tile.height());
  const int sums = tile.rows * tile.vectors;
  const bool is_integer = !IsFloat(term.type());
  const auto loads = [&](int side) {
    return sanderling::CeilDivide(side * tile.step() / 4, tile.threads());
  };
  AddEdges(term, product, tile.threads(), tile.height());
  term.shader().Add(kTiled, {{"across", tile.across},
                             {"down", tile.down},
                             {"splits", tile.splits},
                             {"threads", tile.threads()},
                             {"height", tile.height()},
                             {"width", tile.width()},
                             {"step", tile.step()},
                             {"height_each", tile.rows},
                             {"width_each", tile.vectors},
                             {"sums", sums},
                             {"integer_sums", is_integer ? sums : 0},
                             {"results", is_integer ? "totals" : "sums"},
                             {"left_loads", loads(tile.height())},
                             {"right_loads", loads(tile.width())},
                             {"transposed", product.is_right_transposed},
                             {"oriented", product.is_right_transposed ? "transpose(b)" : "b"},
                             {"tiles_across", Extent::Varying(across.value)},
                             {"tiles_down", Extent::Varying(down.value)},
                             {"rows", product.rows},
                             {"depth", product.depth}});
  term.shader().SetWorkgroups(tile.threads(), (product.batch * down * across).value);
}

// One row reads each weight once, so nothing is staged. A workgroup takes 32 columns and splits the
// depth 32 ways, with neighbouring invocations on neighbouring weights.
void DriveRows(Term& term, const TiledProduct& product) {
  const Extent across = CeilDivide(product.columns, 32);
  const bool transposed = product.is_right_transposed;
  AddEdges(term, product, 256, 1);
  term.shader().Add(R"(var<workgroup> partial: array<Sum, 256>;
fn work(group: u32, local: u32) {
  let x = select(local % 8, local / 32, $transposed);
  let split = select(local / 8, local % 32, $transposed);
  let column = group % $across * 32 + x * 4;
  let row = group / $across % $rows;
  let batch = group / $across / $rows;
  let place = locate(batch, row);
  measure_rows(row, local);
  var sum = Sum();
  for (var k = split * 4; k < $depth; k += 128) {
    let b = mat4x4f(
      #4 right4(batch, $at),
    );
    sum += Sum(add_product(vec4f(), left4(batch, place, k), $oriented));
  }
  partial[split * 8 + x] = sum;
  workgroupBarrier();
  if (split != 0) { return; }
  for (var s = 1u; s < 32; s++) { sum += partial[s * 8 + x]; }
  store4(batch, row, column, sum);
})",
                    {{"transposed", transposed},
                     {"at", transposed ? "k, column + #" : "k + #, column"},
                     {"oriented", transposed ? "transpose(b)" : "b"},
                     {"across", across},
                     {"rows", product.rows},
                     {"depth", product.depth}});
  term.shader().SetWorkgroups(256, (product.batch * product.rows * across).value);
}

void AddRowScales(Term& term, const TiledProduct& product, int threads, int height) {
  if (product.measured == nullptr) {
    return term.shader().Add(
        "fn measure_rows(first: u32, local: u32) {}\nfn scaled(sum: Sum, row: u32) -> Sum { return "
        "sum; }");
  }
  term.shader().Add(R"(const SHARING = $sharing;
var<workgroup> squares: array<f32, $height * SHARING>;
fn measure_rows(first: u32, local: u32) {
  for (var slot = local; slot < $height * SHARING; slot += $threads) {
    let start = min(first + slot / SHARING, $rows - 1) * $depth;
    var sum = 0.f;
    for (var k = slot % SHARING * $width; k < $depth; k += SHARING * $width) {
      let v = vec4($x(start + k));
      sum += dot(v, v) * $width / 4;
    }
    squares[slot] = sum;
  }
  workgroupBarrier();
}
fn scaled(sum: Sum, row: u32) -> Sum {
  var total = 0.f;
  for (var n = 0u; n < SHARING; n++) { total += squares[row % $height * SHARING + n]; }
  return sum * inverseSqrt(total / f32($depth) + $epsilon);
})",
                    {{"sharing", std::clamp(threads / height, 1, 32)},
                     {"height", height},
                     {"threads", threads},
                     {"rows", product.rows},
                     {"depth", product.depth},
                     {"width", product.left_width},
                     {"x", product.measured->At(product.left_width)},
                     {"epsilon", product.epsilon}});
}

}  // namespace

void AddEdges(Term& term, const TiledProduct& product, int threads, int height) {
  AddRowScales(term, product, threads, height);
  const int store_width = WidthFor({product.columns});
  term.shader().AddStore(term, store_width);
  term.shader().Add(R"(alias Sum = $Sum;
fn left4(batch: u32, row: Row, k: u32) -> vec4f {
  var v = vec4f();
  #$left_loads if (k + # < $depth) { $left_lane = left(batch, row, k + #); }
  return v;
}
fn right4(batch: u32, k: u32, column: u32) -> vec4f {
  var v = vec4f();
  #$right_loads if (k + $dk < $depth && column + $dc < $columns) { $right_lane = right(batch, k + $dk, column + $dc); }
  return v;
}
fn store4(batch: u32, row: u32, column: u32, bare: Sum) {
  if (row >= $rows) { return; }
  let sum = scaled(bare, row);
  let start = destination(batch, row);
  for (var j = 0u; j < 4; j += $store_width) {
    if (start >= 0 && column + j < $columns) { store(u32(start) + column + j, $sum); }
  }
})",
                    {{"Sum", WgslType(term.type(), 4)},
                     {"rows", product.rows},
                     {"depth", product.depth},
                     {"columns", product.columns},
                     {"left_loads", 4 / product.left_width},
                     {"left_lane", product.left_width == 4 ? "v" : "v[#]"},
                     {"right_loads", 4 / product.right_width},
                     {"right_lane", product.right_width == 4 ? "v" : "v[#]"},
                     {"dk", product.is_right_transposed ? "#" : "0"},
                     {"dc", product.is_right_transposed ? "0" : "#"},
                     {"store_width", store_width},
                     {"sum", store_width == 4 ? "sum" : "sum[j]"}});
}

void DriveTiles(Term& term, const TiledProduct& product) {
  if (product.rows.typical <= 2 && product.depth.typical >= 32) return DriveRows(term, product);
  DriveTiled(term, product, ChooseTile(product));
}

}  // namespace sanderling::gpu
