#pragma once

#include "io/npy.hpp"
#include "io/table_file.hpp"

#include <algorithm>
#include <format>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fewdim::program {

/// A two-dimensional `.npy` file. Its rows are never copied.
class NpyTable final : public TableFile {
 public:
  explicit NpyTable(const std::string& path) : array_(path), columns_(path, column_count(path, array_)) {}

  [[nodiscard]] const Columns& columns() const override { return columns_; }

  Cells read(const std::vector<Index>& chosen, Index most) override {
    const Index rows = array_.shape().front();
    if (most == all_rows && rows > limit::rows)
      refuse("{}: is over the limit of {} rows", columns_.path(), limit::rows);
    first_ = next_;
    next_ += std::min(most, rows - first_);

    const bool by_columns = array_.fortran_order();
    Cells cells{.data = array_.data(),
                .rows = next_ - first_,
                .row_stride = by_columns ? 1 : columns_.size(),
                .offsets = chosen};
    std::visit([&](auto& data) { data += first_ * cells.row_stride; }, cells.data);
    for (Index& offset : cells.offsets) offset *= by_columns ? rows : 1;
    return cells;
  }

  [[nodiscard]] std::string_view unit() const override { return "row"; }
  [[nodiscard]] Index place(Index row) const override { return first_ + row + 1; }
  [[nodiscard]] bool is_gap(Index /*row*/) const override { return false; }

  [[nodiscard]] std::string format() const override {
    return std::format("NumPy, {}", std::holds_alternative<const float*>(array_.data()) ? "float32" : "float64");
  }

 private:
  static Index column_count(const std::string& path, const NpyArray& array) {
    const auto& shape = array.shape();
    if (shape.size() != 2) refuse("{}: a table has 2 dimensions, but this array has {}", path, shape.size());
    if (shape.back() > limit::columns) refuse("{}: is over the limit of {} columns", path, limit::columns);
    if (shape.back() == 0) refuse("{}: has no columns", path);
    return shape.back();
  }

  NpyArray array_;
  Columns columns_;
  Index first_ = 0;
  Index next_ = 0;
};

}  // namespace fewdim::program
