#pragma once

/// RealignPolynomial (Chen and Meka, Algorithm 4): the refit of the polynomial to projections z, with the frame fixed.

#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/types.hpp>

#include <format>
#include <stdexcept>

namespace fewdim {

/// Least squares that can remember earlier batches, and then gives each new one only its share of the say.
template <std::floating_point Scalar>
class RealignPolynomial {
 public:
  explicit RealignPolynomial(HermiteBasis<Scalar> basis) : basis_(std::move(basis)) {}

  /// Multiplies the weight of all batches so far. At zero the next one is fitted by itself.
  void scale_memory(Scalar factor) { gram_ *= factor; }

  /// Minimises the weighted squares of y - p(z) over these rows, plus the squared change of p over those remembered.
  /// The rows are remembered `times` over.
  [[nodiscard]] Vector<Scalar> least_squares(Vector<Scalar> coefficients, const Matrix<Scalar>& z,
                                             const Vector<Scalar>& y, const Vector<Scalar>& weights, Scalar times = 1) {
    constexpr Scalar jitter = 100 * detail::epsilon<Scalar>;
    check(coefficients, z, y.size() == weights.size() ? y.size() : -1);
    const Vector<Scalar> roots = weights.cwiseSqrt();
    Matrix<Scalar> terms(z.rows(), basis_.size());
    basis_.evaluate(z, terms, roots.data());
    const Vector<Scalar> left = y.cwiseProduct(roots) - detail::product<Scalar>(terms, coefficients);
    Matrix<Scalar> fresh = Matrix<Scalar>::Zero(gram_.rows(), gram_.cols());
    detail::add_gram<Scalar>(terms, fresh);
    gram_ += times * fresh;
    coefficients += detail::Cholesky<Scalar>(gram_, jitter).solve(detail::inner<Scalar>(terms, left));
    return coefficients;
  }

  /// The paper's form: for each row, one step down the gradient of its squared residual, at a constant `rate`.
  [[nodiscard]] Vector<Scalar> gradient_steps(Vector<Scalar> coefficients, const Matrix<Scalar>& z,
                                              const Vector<Scalar>& y, Scalar rate) const {
    check(coefficients, z, y.size());
    const Matrix<Scalar> terms = detail::transposed<Scalar>(basis_.values(z));
    for (Index i = 0; i < y.size(); ++i)
      coefficients += 2 * rate * (y(i) - terms.col(i).dot(coefficients)) * terms.col(i);
    return coefficients;
  }

 private:
  void check(const Vector<Scalar>& coefficients, const Matrix<Scalar>& z, Index responses) const {
    if (coefficients.size() != basis_.size() || z.cols() != basis_.rank() || z.rows() != responses) {
      throw std::invalid_argument(
          std::format("realigning takes {} coefficients, and rows of {} projections with one response and weight each",
                      basis_.size(), basis_.rank()));
    }
  }

  HermiteBasis<Scalar> basis_;
  Matrix<Scalar> gram_ = Matrix<Scalar>::Zero(basis_.size(), basis_.size());
};

}  // namespace fewdim
