#pragma once

#include "io/table_file.hpp"
#include "roles.hpp"

#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace fewdim::program {

/// How many rows to copy at a time: 1 MB of them, which stays in the cache.
constexpr Index batch_rows(Index columns) { return std::max<Index>((1 << 17) / columns, 1); }

/// Rows of a table as a model sees them: the chosen columns, some as logarithms. The numbers stay where they lie.
class Runs {
 public:
  /// Reads `most` more rows at most. They are valid until `file` is read again.
  Runs(TableFile& file, std::vector<Role> roles, Index most = TableFile::all_rows);

  /// Whether or not they are usable.
  [[nodiscard]] Index rows() const { return cells_.rows; }

  /// The rows that have a finite number in each chosen column.
  [[nodiscard]] const std::vector<Index>& usable() const { return usable_; }

  /// The others, gaps aside.
  [[nodiscard]] const std::vector<Index>& failed() const { return failed_; }

  /// The chosen column that fails in the most rows.
  [[nodiscard]] const Role& most_failing() const;

  [[nodiscard]] const TableFile& file() const { return *file_; }

  /// The number that the file has in a chosen column.
  [[nodiscard]] double stored(Index row, Index column) const;

  /// The first `columns` chosen columns.
  [[nodiscard]] RowMatrix<double> copy(std::span<const Index> rows, Index columns) const;
  [[nodiscard]] Vector<double> copy_column(std::span<const Index> rows, Index column) const;

  /// Calls `use` with an Eigen view of the first `columns` chosen columns in the ascending `rows`. It is a plain map
  /// where they form a block of the file's numbers, or are worth a copy.
  template <typename Use>
  [[nodiscard]] auto view(std::span<const Index> rows, Index columns, const Use& use) const {
    return std::visit(
        [&]<typename Stored>(const Stored* data) {
          return by_columns() ? view_as<Matrix<Stored>>(data, rows, columns, use)
                              : view_as<RowMatrix<Stored>>(data, rows, columns, use);
        },
        cells_.data);
  }

  /// Refuses the first usable row in which `column` fails `test`.
  void require(Index column, bool (*test)(double), std::string_view demand) const;

 private:
  [[nodiscard]] bool by_columns() const { return cells_.row_stride == 1; }
  [[nodiscard]] Index offset(Index column) const { return cells_.offsets[static_cast<std::size_t>(column)]; }
  [[nodiscard]] std::vector<std::uint8_t> find_failures() const;

  /// The step from each of the first `columns` to the next, if it is the same for all and none is a logarithm.
  [[nodiscard]] std::optional<Index> even_step(Index columns) const;

  /// A fit reads its table many times. Gathering it anew doubles the time of a fit in the cache but adds little to a
  /// larger one, and taking logarithms anew costs ten times at any size.
  [[nodiscard]] bool is_worth_a_copy(Index numbers) const {
    constexpr Index most_gathered = 2'000'000;
    constexpr Index most_with_logs = 25'000'000;
    return numbers <= (std::ranges::contains(logs_, 1) ? most_with_logs : most_gathered);
  }

  /// A function from a position in `rows` and a chosen column to what the model sees.
  template <std::floating_point Stored>
  [[nodiscard]] auto entries(const Stored* data, std::span<const Index> rows) const {
    return [data, rows, stride = cells_.row_stride, offsets = std::span(cells_.offsets), logs = std::span(logs_)](
               Index i, Index j) {
      const auto column = static_cast<std::size_t>(j);
      const Stored value = data[(rows[static_cast<std::size_t>(i)] * stride) + offsets[column]];
      return logs[column] != 0 ? std::log(value) : value;
    };
  }

  template <typename Plain, typename Use>
  auto view_as(const Plain::Scalar* data, std::span<const Index> rows, Index columns, const Use& use) const {
    using Block = Eigen::Map<const Plain, 0, Eigen::OuterStride<>>;
    const Index count = std::ssize(rows);
    const auto step = even_step(columns);
    if (count > 0 && rows.back() - rows.front() == count - 1 && step && (by_columns() || step == 1)) {
      return use(Block(data + (rows.front() * cells_.row_stride) + offset(0), count, columns,
                       by_columns() ? *step : cells_.row_stride));
    }
    const auto gathered = Plain::NullaryExpr(count, columns, entries(data, rows));
    if (!is_worth_a_copy(gathered.size())) return use(gathered);
    const Plain copied = gathered;
    return use(Block(copied.data(), count, columns, copied.outerStride()));
  }

  const TableFile* file_;
  std::vector<Role> roles_;
  std::vector<std::uint8_t> logs_;
  Cells cells_;
  std::vector<Index> usable_;
  std::vector<Index> failed_;
};

}  // namespace fewdim::program
