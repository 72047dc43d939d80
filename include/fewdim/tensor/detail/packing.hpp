#pragma once

/// Where each distinct entry of a symmetric tensor is kept, and the arithmetic that depends on it.

#include <fewdim/detail/pack.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// An entry of degree d is a sorted list of d variables. Entries are ordered by their last variable, then by the one
/// before it, and so on: 00, 01, 11, 02, 12, 22. Those that use only the first v variables thus come first.
///
/// A batch of packed tensors or of points has one in each *row*, so that loops over entries run on whole registers.
class Packing {
 public:
  using Position = std::uint32_t;

  /// For every degree up to `order`.
  Packing(Index dimension, Index order) : dimension_(dimension) {
    levels_.push_back({.counts = std::vector<Index>(at(dimension + 1), 1), .multiplicities = {1}, .raised = {}});
    for (Index degree = 1; degree <= order; ++degree) add_degree(degree);
  }

  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] Index order() const { return std::ssize(levels_) - 1; }

  /// The degrees of the rows and of the columns of the squarest flattening.
  [[nodiscard]] Index row_degree() const { return (order() + 1) / 2; }
  [[nodiscard]] Index column_degree() const { return order() / 2; }

  /// How many entries of `degree` use only the first `variables`.
  [[nodiscard]] Index count(Index degree, Index variables) const { return level(degree).counts[at(variables)]; }
  [[nodiscard]] Index size(Index degree) const { return count(degree, dimension_); }

  /// How often each entry stands in the dense tensor.
  template <std::floating_point Real>
  [[nodiscard]] Vector<Real> multiplicities(Index degree) const {
    Vector<Real> result(size(degree));
    std::ranges::transform(level(degree).multiplicities, result.data(), [](double x) { return static_cast<Real>(x); });
    return result;
  }

  /// For each entry of `degree`, its position in the next degree once `variable` is added to it.
  [[nodiscard]] std::span<const Position> raised(Index degree, Index variable) const {
    return std::span(level(degree).raised).subspan(at(variable * size(degree)), at(size(degree)));
  }

  /// The variables of an entry, rising.
  [[nodiscard]] std::vector<Index> variables(Index degree, Index position) const {
    std::vector<Index> result(at(degree));
    for (; degree > 0; --degree) {
      const auto& counts = level(degree).counts;
      result[at(degree - 1)] = std::ranges::upper_bound(counts, position) - counts.begin() - 1;
      position -= count(degree, result[at(degree - 1)]);
    }
    return result;
  }

  /// For each of the first `entries` of `degree`, its position once all the variables `added` are added to it.
  [[nodiscard]] std::vector<Position> joined(Index degree, Index entries, std::span<const Index> added) const {
    std::vector<Position> positions(at(entries));
    std::ranges::iota(positions, 0U);
    for (const Index variable : added) {
      const auto next = raised(degree++, variable);
      for (auto& position : positions) position = next[position];
    }
    return positions;
  }

  /// The packed outer power of each row of `points`, for a degree of 1 or more.
  template <std::floating_point Real>
  [[nodiscard]] Matrix<Real> powers(const Matrix<Real>& points, Index degree) const {
    if (degree == 1) return points;
    const Matrix<Real> lower = powers(points, degree - 1);
    Matrix<Real> result(points.rows(), size(degree));
    for (Index last = 0; last < dimension_; ++last) {
      const Real* factor = points.col(last).data();
      for (Index entry = 0; entry < count(degree - 1, last + 1); ++entry) {
        const Real* from = lower.col(entry).data();
        Real* to = result.col(count(degree, last) + entry).data();
        for_each_pack<Real>(points.rows(), [=]<Index Lanes>(Index row) {
          store(to + row, load<Real, Lanes>(from + row) * load<Real, Lanes>(factor + row));
        });
      }
    }
    return result;
  }

  /// The same, scaled so that dot products are those of the dense tensors.
  template <std::floating_point Real>
  [[nodiscard]] Matrix<Real> isometric_powers(const Matrix<Real>& points, Index degree) const {
    return scaled_columns<Real>(powers(points, degree), multiplicities<Real>(degree).cwiseSqrt());
  }

  /// Contracts each row of `tensors`, of `degree`, with the same row of `points`, until the lower degree `left` is
  /// left.
  template <std::floating_point Real>
  [[nodiscard]] Matrix<Real> contract(const Matrix<Real>& tensors, Index degree, const Matrix<Real>& points,
                                      Index left) const {
    const Index rows = points.rows();
    Matrix<Real> result(rows, size(degree - 1));
    for (Index entry = 0; entry < result.cols(); ++entry) {
      const Position* source = &raised(degree - 1, 0)[at(entry)];
      for_each_pack<Real>(rows, [&]<Index Lanes>(Index row) {
        Pack<Real, Lanes> sum{};
        for (Index variable = 0; variable < dimension_; ++variable) {
          sum += load<Real, Lanes>(&tensors(row, source[variable * result.cols()])) *
                 load<Real, Lanes>(&points(row, variable));
        }
        store(&result(row, entry), sum);
      });
    }
    if (degree - 1 > left) return contract(result, degree - 1, points, left);
    return result;
  }

 private:
  struct Level {
    std::vector<Index> counts;
    std::vector<double> multiplicities;
    std::vector<Position> raised;
  };

  static std::size_t at(Index index) { return static_cast<std::size_t>(index); }
  [[nodiscard]] const Level& level(Index degree) const { return levels_[at(degree)]; }

  void add_degree(Index degree) {
    std::vector<Index> counts{0};
    for (Index last = 0; last < dimension_; ++last) counts.push_back(counts.back() + count(degree - 1, last + 1));

    // A variable that comes last adds its offset. An earlier one joins the rest of the entry, below the last variable.
    std::vector<Position> table(at(dimension_ * size(degree - 1)));
    auto next = table.begin();
    for (Index variable = 0; variable < dimension_; ++variable) {
      const Index ends_here = count(degree - 1, variable + 1);
      std::iota(next, next + ends_here, static_cast<Position>(counts[at(variable)]));
      next += ends_here;
      for (Index last = variable + 1; degree > 1 && last < dimension_; ++last) {
        for (const Position rest : raised(degree - 2, variable).first(at(count(degree - 2, last + 1)))) {
          *next++ = static_cast<Position>(counts[at(last)]) + rest;
        }
      }
    }

    std::vector<double> totals(at(counts.back()));
    next = table.begin();
    for (Index variable = 0; variable < dimension_; ++variable) {
      for (const double multiplicity : levels_.back().multiplicities) totals[*next++] += multiplicity;
    }
    levels_.back().raised = std::move(table);
    levels_.push_back({.counts = std::move(counts), .multiplicities = std::move(totals), .raised = {}});
  }

  Index dimension_;
  std::vector<Level> levels_;
};

/// Adds the sum of weights[i] * (row i of `points`)^(x degree) to the packed tensor `entries`, for a degree from 2.
///
/// An entry is a lower half and an upper half. For one upper half, the lower halves that stay below it are consecutive,
/// and so are their entries. Taking upper halves by their first variable thus skips most of the flattening's repeats.
template <std::floating_point Real>
void add_powers(const Packing& packing, Index degree, const Matrix<Real>& points, const Vector<Real>& weights,
                Real* entries) {
  constexpr Index strip = 48;  // upper halves in one product
  const Index high = degree / 2;
  const Index low = degree - high;
  const Matrix<Real> upper = packing.powers(points, high);
  const Matrix<Real> lower = transposed<Real>(low == high ? upper : packing.powers(points, low));

  Vector<Real> lengths(upper.cols());
  std::vector<Real*> runs;
  for (Index half = 0; half < upper.cols(); ++half) {
    const auto variables = packing.variables(high, half);
    lengths(half) = static_cast<Real>(packing.count(low, variables.front() + 1));
    runs.push_back(entries + packing.joined(low, 1, variables).front());
  }
  const std::vector<Index> halves = falling_order(lengths);
  const int parts = vectorised_parts(packing.size(degree) * points.rows());
  for_each_part(parts, [&](int part) {
    for (Index first = part * strip; first < upper.cols(); first += parts * strip) {
      const auto chosen = std::span(halves.begin() + first, halves.begin() + std::min(first + strip, upper.cols()));
      Matrix<Real> weighted = chosen_columns(upper, chosen);
      for (Index j = 0; j < weighted.cols(); ++j) weighted.col(j).array() *= weights.array();
      const auto longest = static_cast<Index>(lengths(chosen.front()));
      const Matrix<Real> sums = multiply<Real>(Panel<const Real>(lower).block(0, longest), weighted);
      for (Index j = 0; const Index half : chosen) {
        const auto length = static_cast<Index>(lengths(half));
        Eigen::Map<Vector<Real>>(runs[static_cast<std::size_t>(half)], length) += sums.col(j++).head(length);
      }
    }
  });
}

/// Columns of the flattening of the packed tensor `entries`, whose order is that of `packing`.
template <std::floating_point Real>
Matrix<Real> flattened(const Packing& packing, const Vector<Real>& entries, Index first, Index count) {
  Matrix<Real> result(packing.size(packing.row_degree()), count);
  for (Index j = 0; j < count; ++j) {
    const auto added = packing.variables(packing.column_degree(), first + j);
    const auto positions = packing.joined(packing.row_degree(), result.rows(), added);
    std::ranges::transform(positions, result.col(j).data(), [&](Index position) { return entries(position); });
  }
  return result;
}

}  // namespace fewdim::detail
