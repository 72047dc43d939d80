#include "io/table_file.hpp"

#include "io/npy_table.hpp"
#include "io/text.hpp"
#include "io/text_table.hpp"

namespace fewdim::program {

std::unique_ptr<TableFile> open_table(const std::string& path, const FormatHints& hints) {
  if (folded(path).ends_with(L".npy")) return std::make_unique<NpyTable>(path);
  return std::make_unique<TextTable>(path, hints);
}

}  // namespace fewdim::program
