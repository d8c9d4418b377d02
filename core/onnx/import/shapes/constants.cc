#include "onnx/import/row.h"

namespace sanderling {
namespace {

Wires ImportConstant(const SourceNode& node) {
  Wires values;
  for (const std::string_view name : {"value", "sparse_value", "value_float", "value_floats",
                                      "value_int", "value_ints", "value_string", "value_strings"}) {
    if (node.Has(name)) values.push_back(node.builder().Constant(node.TensorValue(name)));
  }
  Require(values.size() == 1, "exactly one attribute must give the value, but {} do",
          values.size());
  return values;
}

constexpr ImportRow kRows[] = {{"Constant", ImportConstant}};

}  // namespace

ImportRows ConstantsImports() { return kRows; }

}  // namespace sanderling
