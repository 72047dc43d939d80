#pragma once

/// The fitted polynomial y = p(V^T x): its predictions, and its directions.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <stdexcept>
#include <utility>

namespace fewdim {

/// The error of a prediction at standardised inputs u, with terms f and gradient g in z, has the variance
/// noise^2 + |coefficients^T f|^2 + |directions^T g|^2 |inputs^T u|^2. An empty matrix adds nothing.
template <std::floating_point Real>
struct Uncertainty {
  Real noise = 0;
  Matrix<Real> coefficients{};  ///< M x M, upper triangular.
  Matrix<Real> directions{};    ///< r x r.
  Matrix<Real> inputs{};        ///< n x n; or n x 1, for a diagonal matrix.

  /// A polynomial soon runs wild beyond its rows. With d = doubts^T f, it is in doubt where |z| > 1 and
  /// d_1^2 + d_2^2 + ... > 1 + d_0^2. There z is multiplied by `retreat` until it is not.
  Matrix<Real> doubts{};
  static constexpr double retreat = 0.95;
};

/// All that defines a model: y = sum of coefficients[m] * basis term m at z, where z = frame^T (standardised inputs).
template <std::floating_point Real>
struct ModelParts {
  InputStatistics<Real> inputs{};
  Matrix<Real> frame{};  ///< n x r. A fit scales it so that the z are uncorrelated, with variance 1.
  HermiteBasis<Real> basis{};
  Vector<Real> coefficients{};
  Index degree = 0;  ///< The basis may leave out terms up to this degree that the data gave no weight.
  Uncertainty<Real> uncertainty{};
  /// r x r. Its eigenvectors are the principal directions among the z, and its eigenvalues their shares of the
  /// variance. Empty: those for Gaussian z.
  Matrix<Real> strength{};
};

/// Takes rows, and answers, in the caller's own units. Each `threads` is as in `Options`.
template <std::floating_point Scalar>
class LowRankPolynomial {
 public:
  using Real = Wide<Scalar>;

  /// Throws `std::invalid_argument` where the parts do not fit together.
  explicit LowRankPolynomial(ModelParts<Real> parts)
      : parts_(checked(std::move(parts))),
        units_(std::make_shared<Standardisation<Real>>(
            Standardisation<Real>::from(parts_.inputs.mean, parts_.inputs.deviation))),
        frame_(units_->shrink(parts_.frame, false)) {
    order_directions();
  }

  [[nodiscard]] const ModelParts<Real>& parts() const { return parts_; }
  [[nodiscard]] Index dimension() const { return parts_.frame.rows(); }
  [[nodiscard]] Index rank() const { return parts_.frame.cols(); }
  [[nodiscard]] Index degree() const { return parts_.degree; }

  /// n x r and orthonormal, in the caller's own coordinates. Its first k columns span the first k `directions`.
  [[nodiscard]] Matrix<Scalar> subspace() const {
    // Inputs whose units differ by many decades make these columns nearly parallel. Elimination on the largest entry
    // parts them with no loss, which Gram-Schmidt alone would not.
    Matrix<Real> columns = units_->expand(detail::product<Real>(frame_, axes_), true);
    for (Index j = 0; j < rank(); ++j) {
      Index pivot = 0;
      columns.col(j) /= columns.col(j).cwiseAbs().maxCoeff(&pivot);
      for (Index k = j + 1; k < rank(); ++k) columns.col(k) -= columns.col(j) * (columns(pivot, k) * columns(pivot, j));
    }
    return detail::orthonormalised(std::move(columns)).template cast<Scalar>();
  }

  /// n x r: unit vectors of weights on the standardised inputs, the most important first, each with its largest weight
  /// positive. The projections on them are uncorrelated over the rows of the fit.
  [[nodiscard]] Matrix<Scalar> directions() const {
    return detail::product<Real>(parts_.frame, axes_).template cast<Scalar>();
  }

  /// The standard error of each weight in `directions`, from the uncertainty of the subspace.
  [[nodiscard]] Matrix<Scalar> direction_errors() const {
    const auto& spread = parts_.uncertainty;
    Matrix<Scalar> result = Matrix<Scalar>::Zero(dimension(), rank());
    if (spread.inputs.size() == 0) return result;
    const Matrix<Real> along = detail::inner<Real>(spread.directions, axes_);
    for (Index i = 0; i < dimension(); ++i) {
      const Real across = spread.inputs.row(i).norm();
      for (Index j = 0; j < rank(); ++j) result(i, j) = static_cast<Scalar>(across * along.col(j).norm());
    }
    return result;
  }

  /// The share of the polynomial's variance that each direction carries over the rows of the fit, with its
  /// interactions. They add up to 1.
  [[nodiscard]] Vector<Scalar> variance_shares() const { return shares_.template cast<Scalar>(); }

  /// r x r: the variables z of `parts` are this times the coordinates that `project` gives.
  [[nodiscard]] const Matrix<Real>& unprojection() const { return unprojection_; }

  /// The coordinates of each row along `directions`.
  template <DenseMatrix Rows>
  [[nodiscard]] Matrix<Scalar> project(const Rows& x, int threads = 0) const {
    return view(x, threads).times(detail::product<Real>(frame_, axes_)).template cast<Scalar>();
  }

  /// Where a noisy fit leaves the polynomial in doubt, this is its value at the nearest point towards the centre where
  /// it is not: see `Uncertainty::doubts`. So is `gradient`.
  template <DenseMatrix Rows>
  [[nodiscard]] Vector<Scalar> predict(const Rows& x, int threads = 0) const {
    return evaluate(view(x, threads), frame_, parts_.coefficients);
  }

  /// The prediction at rows of coordinates such as `project` gives.
  [[nodiscard]] Vector<Scalar> predict_projected(const Matrix<Scalar>& coordinates) const {
    require_columns(coordinates.cols(), rank());
    return evaluate(Table<Real>(coordinates), detail::transposed<Real>(unprojection_), parts_.coefficients);
  }

  /// The gradient of the prediction (a row) at each row.
  template <DenseMatrix Rows>
  [[nodiscard]] Matrix<Scalar> gradient(const Rows& x, int threads = 0) const {
    const Matrix<Real> chain = detail::transposed<Real>(units_->expand(frame_, true));
    return evaluate(view(x, threads), frame_, parts_.basis.derivatives(parts_.coefficients), &chain);
  }

  /// The standard error of each prediction against a fresh response, noise included. About 95 % of responses lie
  /// within 1.96 of them.
  template <DenseMatrix Rows>
  [[nodiscard]] Vector<Scalar> standard_errors(const Rows& x, int threads = 0) const {
    return standard_errors_of(view(x, threads));
  }

 private:
  static void require_columns(Index given, Index wanted) {
    if (given != wanted) {
      throw std::invalid_argument(std::format("the rows have {} columns, but the model takes {}", given, wanted));
    }
  }

  static ModelParts<Real> checked(ModelParts<Real> parts) {
    const auto require = [](bool holds, const char* cause) {
      if (!holds) throw std::invalid_argument(std::format("the model's {}", cause));
    };
    const Index n = parts.frame.rows();
    const Index r = parts.frame.cols();
    const Index m = parts.basis.size();
    const auto has = [](detail::Panel<const Real> values, Index rows, Index cols) {
      const auto finite = [](Real value) { return std::isfinite(value); };
      return values.rows == rows && values.cols == cols &&
             std::all_of(values.data, values.data + (rows * cols), finite);
    };
    const auto& [mean, deviation, lower, upper] = parts.inputs;
    const auto& spread = parts.uncertainty;
    require(r <= n && has(parts.frame, n, r), "frame must be finite, with no more directions than inputs");
    require(has(mean, n, 1) && has(deviation, n, 1) && has(lower, n, 1) && has(upper, n, 1),
            "statistics must have one finite entry for each input");
    require(parts.basis.rank() == r && parts.basis.degree() <= parts.degree, "terms must fit its rank and degree");
    require(parts.strength.size() == 0 || has(parts.strength, r, r),
            "strength must be finite, with a row and a column for each direction");
    require(has(parts.coefficients, m, 1), "coefficients must be finite, one for each term");
    require(std::isfinite(spread.noise) && (spread.coefficients.size() == 0 || has(spread.coefficients, m, m)) &&
                (spread.doubts.size() == 0 || has(spread.doubts, m, spread.doubts.cols())) &&
                (spread.inputs.size() == 0 ||
                 (has(spread.directions, r, r) && (has(spread.inputs, n, n) || has(spread.inputs, n, 1)))),
            "uncertainty must be finite, and of the sizes of its terms, directions and inputs");
    return parts;
  }

  /// With each term divided by the root of its degree, E[grad p grad p^T] has the variance for its trace.
  [[nodiscard]] Matrix<Real> gaussian_strength() const {
    Vector<Real> weighted = parts_.coefficients;
    weighted(0) = 0;
    if (const Real largest = weighted.cwiseAbs().maxCoeff(); largest > 0) weighted /= largest;
    for (Index m = 1; m < weighted.size(); ++m) weighted(m) /= std::sqrt(Real(total_degree(parts_.basis.term(m))));
    return parts_.basis.gradient_moment(weighted);
  }

  void order_directions() {
    auto [variances, turn] = detail::spectrum(parts_.strength.size() > 0 ? parts_.strength : gaussian_strength());
    shares_ = variances.cwiseMax(0);
    if (const Real total = shares_.sum(); total > 0) shares_ /= total;

    const Matrix<Real> turned = detail::product<Real>(frame_, turn);
    axes_ = turn;
    unprojection_ = turn;
    for (Index j = 0; j < rank(); ++j) {
      Index largest = 0;
      if (turned.rows() == 0 || turned.col(j).cwiseAbs().maxCoeff(&largest) == 0) {
        throw std::invalid_argument("the model's directions must be independent");
      }
      const Real length = std::copysign(turned.col(j).norm(), turned(largest, j));
      axes_.col(j) /= length;
      unprojection_.col(j) *= length;
    }
  }

  template <DenseMatrix Rows>
  [[nodiscard]] Table<Real> view(const Rows& x, int threads) const {
    require_columns(x.cols(), dimension());
    return Table<Real>(x, threads, {}, units_);
  }

  /// Replaces the rows of `terms` that are in doubt. `z` has the points that they were evaluated at.
  void retreat_from_doubt(const Matrix<Real>& z, Matrix<Real>& terms) const {
    const auto excess = [&](const Matrix<Real>& at) -> Vector<Real> {
      const Matrix<Real> d = detail::product<Real>(at, parts_.uncertainty.doubts);
      const auto first = detail::Panel<const Real>(d).columns(0, 1);
      return detail::row_squares<Real>(d) - (2 * detail::row_squares<Real>(first));
    };
    const Vector<Real> before = excess(terms);
    for (Index i = 0; i < terms.rows(); ++i) {
      if (!(before(i) > 1)) continue;
      Matrix<Real> point = z.middleRows(i, 1);
      for (bool doubted = true; doubted && point.squaredNorm() > 1;) {
        point *= Uncertainty<Real>::retreat;
        const Matrix<Real> values = parts_.basis.values(point);
        for (Index m = 0; m < terms.cols(); ++m) terms(i, m) = values(m);
        doubted = excess(values)(0) > 1;
      }
    }
  }

  /// The polynomials whose coefficients are the columns of `polynomials`, at `table` times `frame`; then times `after`.
  [[nodiscard]] Matrix<Scalar> evaluate(const Table<Real>& table, const Matrix<Real>& frame,
                                        detail::Panel<const Real> polynomials,
                                        const Matrix<Real>* after = nullptr) const {
    Matrix<Scalar> result(table.rows(), after != nullptr ? after->cols() : polynomials.cols);
    table.pass(frame, {.work = (polynomials.rows * (polynomials.cols + 3)) + parts_.uncertainty.doubts.size()},
               [&, terms = Matrix<Real>()](const auto& block) mutable {
                 terms.resize(block.rows.count, polynomials.rows);
                 parts_.basis.evaluate(block.here().panel(block.projected), terms);
                 if (parts_.uncertainty.doubts.size() > 0) retreat_from_doubt(block.projected, terms);
                 Matrix<Real> values = detail::product<Real>(terms, polynomials);
                 if (after != nullptr) values = detail::product<Real>(values, *after);
                 for (Index k = 0; k < values.cols(); ++k)
                   block.rows.of(result, k) = block.here().of(values, k).template cast<Scalar>();
               });
    return result;
  }

  [[nodiscard]] Vector<Scalar> standard_errors_of(const Table<Real>& table) const {
    const auto& spread = parts_.uncertainty;
    const bool turns = spread.inputs.size() > 0;
    const Matrix<Real> inputs = turns ? units_->shrink(spread.inputs, false) : Matrix<Real>();
    const Real unit = spread.noise > 0 ? spread.noise : 1;  // so that no square overflows
    const Matrix<Real> coefficients = spread.coefficients / unit;
    const Matrix<Real> slopes =
        turns ? detail::product<Real>(parts_.basis.derivatives(parts_.coefficients / unit), spread.directions)
              : Matrix<Real>();

    Vector<Scalar> result(table.rows());
    const detail::SumShape shape{.work = inputs.size() + spread.coefficients.size() + table.cols()};
    table.sum()(shape, [&](detail::RowRange range, Vector<Real>&) {
      Matrix<Real> x(range.count, table.cols());
      table.copy(range, x);
      const Matrix<Real> terms = parts_.basis.values(detail::product<Real>(x, frame_));
      Vector<Real> variance = detail::row_squares<Real>(detail::product<Real>(terms, coefficients));
      if (turns) {
        x = inputs.cols() == 1 ? Matrix<Real>(x * inputs.col(0).asDiagonal()) : detail::product<Real>(x, inputs);
        variance +=
            detail::row_squares<Real>(x).cwiseProduct(detail::row_squares<Real>(detail::product<Real>(terms, slopes)));
      }
      range.of(result) = (unit * (variance.array() + (spread.noise > 0 ? 1 : 0)).sqrt()).template cast<Scalar>();
    });
    return result;
  }

  ModelParts<Real> parts_;
  std::shared_ptr<const Standardisation<Real>> units_;
  Matrix<Real> frame_;  ///< The rows of the inputs that vary.
  Matrix<Real> axes_;   ///< `directions` is the frame times this.
  Matrix<Real> unprojection_;
  Vector<Real> shares_;
};

}  // namespace fewdim
