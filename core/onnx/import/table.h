#ifndef SANDERLING_ONNX_IMPORT_TABLE_H_
#define SANDERLING_ONNX_IMPORT_TABLE_H_

#include <string_view>
#include <vector>

#include "onnx/import/row.h"

namespace sanderling {

std::vector<const ImportRow*> AllImportRows();

// The row with this name, or null.
const ImportRow* FindImportRow(std::string_view name);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_TABLE_H_
