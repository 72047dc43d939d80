#pragma once

/// An input that varies in only a few rows, such as a rare category, is fixed by those rows alone. A fit that is exact
/// on all the others takes them for outliers, and would leave that input with any weight at all.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/refine/exact_goal.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace fewdim::detail {

template <std::floating_point Real>
class RareInputs {
 public:
  /// Finds the inputs that vary mostly in the rows that `exact` misses.
  RareInputs(const Dataset<Real>& data, const Estimate<Real>& exact, Real tolerance)
      : data_(&data), limit_(limit_of(data, exact, tolerance)), missed_(count_missed(exact)) {
    if (missed_ == 0) return;

    Vector<Real> x(data.cols());
    const auto for_each_missed = [&](auto visit) {
      for (Index i = 0; i < data.rows(); ++i) {
        if (!misses(exact, i)) continue;
        data.table.copy({.first = i, .count = 1}, {x.data(), 1, x.size(), 1});
        visit(i);
      }
    };
    Vector<Real> squares = Vector<Real>::Zero(data.cols());
    for_each_missed([&](Index) { squares += x.cwiseAbs2(); });
    squares = data.sum().combined(squares);
    for (Index j = 0; j < squares.size(); ++j) {
      if (squares(j) > data.count / 2) inputs_.push_back(j);
    }
    if (empty()) return;
    weights_ = data.weights;
    for_each_missed([&](Index i) {
      if (std::ranges::none_of(inputs_, [&](Index j) { return std::abs(x(j)) > 1; })) weights_(i) = 0;
    });
  }

  [[nodiscard]] bool empty() const { return inputs_.empty(); }

  /// Of the rows, unless `empty`: zero for those that were missed for another reason.
  [[nodiscard]] const Vector<Real>& weights() const { return weights_; }

  /// The same fit with no weight on these inputs, which puts their rows back among the others.
  [[nodiscard]] Estimate<Real> cleared(Estimate<Real> estimate) const {
    for (const Index j : inputs_) estimate.frame.row(j).setZero();
    estimate.set_frame(*data_, estimate.frame, data_->table.times(estimate.frame));
    estimate.gram.resize(0, 0);
    estimate.refit(*data_);
    return estimate;
  }

  [[nodiscard]] bool mended_by(const Estimate<Real>& estimate) const { return count_missed(estimate) < missed_; }

 private:
  static Real limit_of(const Dataset<Real>& data, const Estimate<Real>& exact, Real tolerance) {
    constexpr Real beyond_bulk = 100;
    const Real bulk = data.histogram(exact.residual.cwiseAbs()).quantile(ExactGoal<Real>::exact_share);
    return beyond_bulk * std::max(bulk, tolerance);
  }

  [[nodiscard]] bool misses(const Estimate<Real>& estimate, Index row) const {
    return data_->weights(row) > 0 && std::abs(estimate.residual(row)) > limit_;
  }

  [[nodiscard]] Real count_missed(const Estimate<Real>& estimate) const {
    Real count = 0;
    for (Index i = 0; i < data_->rows(); ++i) count += misses(estimate, i) ? 1 : 0;
    return data_->sum().total(count);
  }

  const Dataset<Real>* data_;
  Vector<Real> weights_;
  std::vector<Index> inputs_;
  Real limit_;  ///< A row with a larger residual is missed.
  Real missed_;
};

}  // namespace fewdim::detail
