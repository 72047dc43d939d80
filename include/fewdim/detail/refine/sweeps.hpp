#pragma once

/// A step for exact data, by sweeps that move the estimate after every P rows or so: GeoSGD in batches. A pass then
/// gains three times the digits that it does in conjugate gradients. Noise stops it short of least squares.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/refine/preconditioner.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
class Sweeps {
 public:
  Sweeps(const Dataset<Real>& data, const Estimate<Real>& start, const BlockNormal<Real>& normal)
      : data_(data),
        start_(start),
        whitening_(data.whitening.correlated() ? &data.whitening : nullptr),
        precondition_(normal, {}, whitening_ != nullptr ? whitening_->times(start.frame) : start.frame, whitening_),
        frame_(start.frame),
        coefficients_(start.coefficients) {}

  /// Into how many batches the rows fall. Zero where sweeps would not pay.
  static Index batch_count(const Dataset<Real>& data, const Estimate<Real>& start) {
    constexpr Real least_entries = 8000;  // of X in a batch, to outweigh the move after it
    constexpr Real least_batches = 3;
    constexpr Real most_batches = 32;  // each is a reduction over the processes
    const Real batches = data.count / std::max(start.unknowns(), least_entries / Real(data.cols()));
    return batches < least_batches ? 0 : static_cast<Index>(std::min(batches, most_batches));
  }

  /// Whether the last call of `solve` ended for lack of progress.
  [[nodiscard]] bool stalled() const { return stalled_; }

  /// Sweeps until the loss is down to a share `forcing` squared, or stalls. Gives nothing if it did not fall at all.
  std::optional<Step<Real>> solve(Real forcing) {
    constexpr Real progress = 0.5;
    const Index batches = batch_count(data_, start_);
    const Real goal = start_.loss * forcing * forcing / Real(batches);
    constexpr Real first_allowance = 3;  // moving towards the answer may at first raise the loss of the other rows
    Real before = first_allowance * start_.loss;
    for (bool reached = false; !reached && !stalled_;) {
      Real loss = 0;
      for (Index batch = 0; batch < batches && !reached; ++batch) {
        const Real own = descend({.index = batch, .count = batches});
        loss += own;
        reached = own <= goal;
      }
      stalled_ = !reached && !(loss < progress * before);
      before = loss;
    }
    if (!(before < start_.loss)) return std::nullopt;
    const Matrix<Real> move = frame_ - start_.frame;
    return Step<Real>{.frame = move, .z = data_.table.times(move), .coefficients = coefficients_ - start_.coefficients};
  }

 private:
  /// One move down the gradient of a batch's loss, which it returns. On exact data Polyak's length brings the estimate
  /// as close to the answer as that line allows, whatever the batch holds.
  Real descend(Share batch) {
    const Index r = start_.rank();
    const Index size = coefficients_.size();
    const Matrix<Real> polynomials = side_by_side<Real>(start_.basis.derivatives(coefficients_), coefficients_);
    const auto visit = [&, terms = Matrix<Real>()](const Table<Real>::Block& block) mutable {
      const RowRange here = block.here();
      terms.resize(here.count, size);
      start_.basis.evaluate(here.panel(block.projected), terms, start_.root_weights.data() + block.rows.first);
      Matrix<Real> values = product<Real>(terms, polynomials);
      auto residual = here.of(values, r);
      residual = (block.rows.of(data_.y) * block.rows.of(start_.root_weights)) - residual;
      for (Index j = 0; j < r; ++j) here.of(block.weights, j) = here.of(values, j) * residual;
      add_inner<Real>(terms, Panel<const Real>(values).columns(r, 1), {block.extras, size, 1, size});
      block.extras[size] += residual.square().sum();
    };
    const auto sums =
        data_.table.pass(frame_, {.outputs = r, .extras = size + 1, .work = start_.work(r + 2), .share = batch}, visit);
    const Vector<Real> slope = joined(sums.product, sums.extras.data(), size);
    const Vector<Real> direction = precondition_(slope);
    const Real loss = sums.extras(size);
    const Real length = loss / slope.dot(direction);
    frame_ += length * as_matrix(direction.data(), frame_.rows(), r);
    coefficients_ += length * direction.tail(size);
    return loss;
  }

  const Dataset<Real>& data_;
  const Estimate<Real>& start_;
  const Whitening<Real>* whitening_;  ///< Null for inputs that are independent: whitening them would gain nothing.
  Preconditioner<Real> precondition_;
  Matrix<Real> frame_;
  Vector<Real> coefficients_;
  bool stalled_ = false;
};

}  // namespace fewdim::detail
