#pragma once

/// For Gaussian inputs the normal matrix is on average block diagonal: Phi^T W Phi for the coefficients, and C (x) K
/// for the frame, where K = sum of w g g^T. With that as the preconditioner, iterations do not grow with n.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/types.hpp>
#include <fewdim/whitening.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fewdim::detail {

/// The unknowns as one vector: the frame, and then the coefficients.
template <std::floating_point Real>
Vector<Real> joined(const Matrix<Real>& frame, const Real* coefficients, Index size) {
  Vector<Real> result(frame.size() + size);
  std::copy_n(coefficients, size, std::copy_n(frame.data(), frame.size(), result.data()));
  return result;
}

template <std::floating_point Real>
struct BlockNormal {
  Spectrum<Real> information;  ///< Of K.
  Cholesky<Real> terms;

  /// With a correction from random matrix theory that matters where rows are few: each
  /// unknown sees only the rows that the others have not used up.
  [[nodiscard]] Determination<Real> determination(const Dataset<Real>& data, const Penalty<Real>& penalty) const {
    constexpr int bisections = 24;
    const Index n = data.cols();
    const Index size = terms.size();
    const Real rows = data.count;
    const Real across = Real(n - information.values.size()) / Real(n);
    Determination<Real> result{.terms = term_determination(row_squares<Real>(terms.inverse_root(size)), penalty),
                               .inputs = Vector<Real>(n)};
    const Real term_freedom = result.terms.sum();
    const auto for_each_entry = [&](Real left_share, const auto& use) {
      for (const Real value : information.values) {
        for (Index i = 0; i < n; ++i) use(i, std::max<Real>(value, 0) * left_share / penalty.inputs(i));
      }
    };
    Real low = std::pow(epsilon<Real>, Real{3});  // a fit that interpolates leaves next to nothing
    Real high = 1;
    for (int round = 0; round < bisections; ++round) {
      const Real left_share = std::sqrt(low * high);
      result.inputs.setZero();
      for_each_entry(left_share, [&](Index i, Real ratio) { result.inputs(i) += across * ratio / (1 + ratio); });
      result.degrees_of_freedom = term_freedom + result.inputs.sum();
      (result.degrees_of_freedom > rows * (1 - left_share) ? high : low) = left_share;
    }
    const Real frame_rows = std::max<Real>(rows - term_freedom, 1);
    result.log_determinant = terms.log_determinant(size) -
                             (frame_rows * std::log(std::min<Real>(high * rows / frame_rows, 1))) - result.inputs.sum();
    for_each_entry(high, [&](Index, Real ratio) { result.log_determinant += across * std::log1p(ratio); });
    return result;
  }
};

/// Inverts a `BlockNormal` on the moves of the frame that are orthogonal to `normals`. A null `whitening` takes C for
/// I.
template <std::floating_point Real>
class Preconditioner {
 public:
  Preconditioner(const BlockNormal<Real>& normal, const Penalty<Real>& penalty, const Matrix<Real>& normals,
                 const Whitening<Real>* whitening)
      : normal_(&normal),
        whitening_(whitening),
        turn_back_(transposed<Real>(normal.information.vectors)),
        gains_(normals) {
    constexpr Real weakest = 1e-6;  // a direction on which p barely depends must not swallow the step
    const Vector<Real>& values = normal.information.values;
    const bool uniform = penalty.flat() || whitening != nullptr;  // whitened inputs have no relevance of their own
    const Real least = penalty.flat() ? 0 : penalty.inputs.minCoeff();
    const Matrix<Real> white = whitening != nullptr ? whitening->whiten(normals) : normals;
    for (Index j = 0; j < values.size(); ++j) {
      const Real value = std::max({values(j), weakest * values(0), epsilon<Real>});
      for (Index i = 0; i < gains_.rows(); ++i) gains_(i, j) = 1 / (value + (uniform ? least : penalty.inputs(i)));
      const Matrix<Real> images = scaled_rows<Real>(white, &gains_(0, j));
      corrections_.push_back(
          product<Real>(images, Cholesky<Real>(inner<Real>(white, images)).inverse_root(values.size())));
    }
  }

  Vector<Real> operator()(const Vector<Real>& residual) const {
    const Index n = gains_.rows();
    const Index r = gains_.cols();
    Matrix<Real> move = product<Real>({residual.data(), n, r, n}, normal_->information.vectors);
    if (whitening_ != nullptr) move = whitening_->whiten(move);
    for (Index j = 0; j < r; ++j) {
      const Matrix<Real>& correction = corrections_[static_cast<std::size_t>(j)];
      const auto column = Panel<Real>(move).columns(j, 1);
      const Matrix<Real> along = -inner<Real>(correction, column);
      RowRange{.first = 0, .count = n}.of(move, j) *= RowRange{.first = 0, .count = n}.of(gains_, j);
      add_product<Real>(correction, along, column);
    }
    if (whitening_ != nullptr) move = whitening_->from_white(move);
    const Index size = normal_->terms.size();
    return joined(product<Real>(move, turn_back_),
                  normal_->terms.solve(as_matrix(residual.data() + (n * r), size, 1)).data(), size);
  }

 private:
  const BlockNormal<Real>* normal_;
  const Whitening<Real>* whitening_;
  Matrix<Real> turn_back_;
  Matrix<Real> gains_;
  std::vector<Matrix<Real>> corrections_;
};

}  // namespace fewdim::detail
