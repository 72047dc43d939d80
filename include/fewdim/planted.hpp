#pragma once

/// Problems whose answer is known, for tests and experiments: x ~ N(0, I) and y = p(V^T x) + noise, for a random frame
/// V.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/grassmann.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/model.hpp>
#include <fewdim/random.hpp>
#include <fewdim/sampler.hpp>
#include <fewdim/types.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <numbers>
#include <stdexcept>
#include <utility>

namespace fewdim {

/// The polynomial p, by its coefficients in `HermiteBasis(rank, degree)`.
struct Link {
  Index rank = 0;
  Index degree = 0;
  Vector<double> coefficients;

  /// Independent Gaussian coefficients and no constant term, scaled to variance 1.
  static Link random(Index rank, Index degree, std::uint64_t seed = default_seed) {
    Vector<double> coefficients = Random(~seed).gaussian<double>(HermiteBasis<double>(rank, degree).size(), 1);
    coefficients(0) = 0;
    return {.rank = rank, .degree = degree, .coefficients = coefficients.normalized()};
  }

  /// z^2, the link of phase retrieval.
  static Link square() { return {.rank = 1, .degree = 2, .coefficients = Vector<double>{{1, 0, std::numbers::sqrt2}}}; }

  /// He_degree(z), scaled to variance 1.
  static Link hermite(int degree) { return single_term({degree}); }

  /// z_1 z_2 ... z_rank, which shows nothing in fewer directions.
  static Link product(Index rank) { return single_term(Exponents(static_cast<std::size_t>(rank), 1)); }

  /// One function of the orthonormal Hermite basis.
  static Link single_term(const Exponents& term) {
    const HermiteBasis<double> basis(std::ssize(term), total_degree(term));
    const auto index = basis.find(term);
    if (!index) throw std::invalid_argument("the exponents of a term cannot be negative");
    return {.rank = basis.rank(), .degree = basis.degree(), .coefficients = Vector<double>::Unit(basis.size(), *index)};
  }
};

template <std::floating_point Scalar>
struct Samples {
  RowMatrix<Scalar> X;
  Vector<Scalar> y;
};

/// A planted polynomial, and the `Sampler` that draws from it. The seed decides the frame and every sample.
template <std::floating_point Number = double>
class PlantedPolynomial {
 public:
  using Scalar = Number;
  using Real = Wide<Scalar>;

  /// `noise` is the deviation of the Gaussian noise that is added to y.
  PlantedPolynomial(Index dimension, const Link& link, double noise = 0, std::uint64_t seed = default_seed)
      : random_(input_stream(seed)), truth_(plant(dimension, link, random_)), noise_(noise) {
    if (!std::isfinite(noise) || noise < 0) {
      throw std::invalid_argument(std::format("the noise must be finite and not negative, but is {}", noise));
    }
  }

  [[nodiscard]] Index dimension() const { return truth_.dimension(); }
  [[nodiscard]] const LowRankPolynomial<Scalar>& truth() const { return truth_; }
  [[nodiscard]] const Matrix<Real>& frame() const { return truth_.parts().frame; }

  /// P = r (n - r) + C(r + d, d). No method can do with fewer samples than this.
  [[nodiscard]] Index unknowns() const {
    return truth_.rank() * (dimension() - truth_.rank()) + truth_.parts().basis.size();
  }

  Index draw(Eigen::Ref<RowMatrix<Scalar>> X, Eigen::Ref<Vector<Scalar>> y) {
    for (Index i = 0; i < X.rows(); ++i) {
      for (Index j = 0; j < X.cols(); ++j) X(i, j) = static_cast<Scalar>(random_.normal());
      y(i) = static_cast<Scalar>(noise_ * random_.normal());
    }
    y.head(X.rows()) += truth_.predict(X, 1);
    return X.rows();
  }

  /// The next `rows` samples.
  Samples<Scalar> table(Index rows) {
    Samples<Scalar> samples{.X = RowMatrix<Scalar>(rows, dimension()), .y = Vector<Scalar>(rows)};
    draw(samples.X, samples.y);
    return samples;
  }

  /// |(I - V V^T) U| for an orthonormal U. Each direction that U has too few or too many adds 1 to its square.
  template <DenseMatrix Frame>
  [[nodiscard]] double subspace_error(const Frame& found) const {
    const auto shared = static_cast<double>(principal_angles(frame(), found).array().sin().square().sum());
    return std::sqrt(shared + static_cast<double>(std::abs(found.cols() - truth_.rank())));
  }

  /// The root of the Cramér-Rao bound on the squared subspace error after so many samples,
  /// noise^2 (n - r) tr(K^-1) / samples, where K = E[grad p grad p^T].
  [[nodiscard]] double error_bound(Index samples) const {
    const auto& parts = truth_.parts();
    const Real trace = detail::spectrum(parts.basis.gradient_moment(parts.coefficients)).values.cwiseInverse().sum();
    const auto outward = static_cast<double>(dimension() - truth_.rank());
    return noise_ * std::sqrt(outward * static_cast<double>(trace) / static_cast<double>(samples));
  }

 private:
  static LowRankPolynomial<Scalar> plant(Index dimension, const Link& link, Random& random) {
    Matrix<Real> frame = random_frame<Real>(dimension, link.rank, random);
    const Vector<Real> ones = Vector<Real>::Ones(dimension);
    const Vector<Real> reach = std::numbers::sqrt3_v<Real> * ones;  // Uniform inputs up to this have variance 1 too.
    return LowRankPolynomial<Scalar>({.inputs = {.mean = 0 * ones, .deviation = ones, .lower = -reach, .upper = reach},
                                      .frame = std::move(frame),
                                      .basis = HermiteBasis<Real>(link.rank, link.degree),
                                      .coefficients = link.coefficients.cast<Real>(),
                                      .degree = link.degree});
  }

  Random random_;
  LowRankPolynomial<Scalar> truth_;
  double noise_;
};

}  // namespace fewdim
