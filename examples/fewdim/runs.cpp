#include "runs.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace fewdim::program {

Runs::Runs(TableFile& file, std::vector<Role> roles, Index most)
    : file_(&file),
      roles_(std::move(roles)),
      logs_(std::from_range, roles_ | std::views::transform(&Role::log)),
      cells_(file.read(roles_ | std::views::transform(&Role::column) | std::ranges::to<std::vector>(), most)) {
  usable_.reserve(static_cast<std::size_t>(rows()));
  for (const auto [row, failed] : std::views::enumerate(find_failures())) {
    if (failed == 0) {
      usable_.push_back(row);
    } else if (!file.is_gap(row)) {
      failed_.push_back(row);
    }
  }
  for (const auto& [column, role] : std::views::enumerate(roles_)) {
    if (role.log) require(column, [](double value) { return value > 0; }, "a log scale needs numbers above zero");
  }
}

const Role& Runs::most_failing() const {
  std::vector<Index> failures;
  failures.reserve(roles_.size());
  for (Index column = 0; column < std::ssize(roles_); ++column) {
    failures.push_back(std::ranges::count_if(failed_, [&](Index row) { return !std::isfinite(stored(row, column)); }));
  }
  return *(roles_.begin() + (std::ranges::max_element(failures) - failures.begin()));
}

RowMatrix<double> Runs::copy(std::span<const Index> rows, Index columns) const {
  const auto gather = [&](const auto* data) -> RowMatrix<double> {
    return RowMatrix<double>::NullaryExpr(std::ssize(rows), columns, entries(data, rows));
  };
  return std::visit(gather, cells_.data);
}

Vector<double> Runs::copy_column(std::span<const Index> rows, Index column) const {
  const auto gather = [&](const auto* data) -> Vector<double> {
    return Vector<double>::NullaryExpr(std::ssize(rows),
                                       [entry = entries(data, rows), column](Index i) { return entry(i, column); });
  };
  return std::visit(gather, cells_.data);
}

void Runs::require(Index column, bool (*test)(double), std::string_view demand) const {
  for (const Index row : usable_) {
    if (test(stored(row, column))) continue;
    refuse("{}: {} {}, {}: {}, and this is {}", file_->columns().path(), file_->unit(), file_->place(row),
           file_->columns().describe(roles_[static_cast<std::size_t>(column)].column), demand, stored(row, column));
  }
}

double Runs::stored(Index row, Index column) const {
  return std::visit([&](const auto* data) -> double { return data[(row * cells_.row_stride) + offset(column)]; },
                    cells_.data);
}

/// One scan, in the order in which the numbers lie.
std::vector<std::uint8_t> Runs::find_failures() const {
  std::vector<std::uint8_t> failures(static_cast<std::size_t>(rows()));
  const auto scan = [&]<typename Stored>(const Stored* data) {
    // A sum is finite only if all its terms are, and adding is fast. The few rows that it accuses are then looked at.
    const auto [lowest, highest] = std::ranges::minmax(cells_.offsets);
    Vector<Stored> sums = Vector<Stored>::Zero(rows());
    if (by_columns()) {
      for (const Index start : cells_.offsets) sums += Eigen::Map<const Vector<Stored>>(data + start, rows());
    } else {
      for (Index row = 0; row < rows(); ++row) {
        sums(row) =
            Eigen::Map<const Vector<Stored>>(data + (row * cells_.row_stride) + lowest, highest - lowest + 1).sum();
      }
    }
    for (auto [row, failed] : std::views::enumerate(failures)) {
      const auto fails = [&](Index start) { return !std::isfinite(data[(row * cells_.row_stride) + start]); };
      failed = !std::isfinite(sums(row)) && std::ranges::any_of(cells_.offsets, fails);
    }
  };
  std::visit(scan, cells_.data);
  return failures;
}

std::optional<Index> Runs::even_step(Index columns) const {
  const Index step = columns > 1 ? offset(1) - offset(0) : 1;
  for (Index column = 0; column < columns; ++column) {
    if (logs_[static_cast<std::size_t>(column)] != 0 || offset(column) != offset(0) + (column * step))
      return std::nullopt;
  }
  return step;
}

}  // namespace fewdim::program
