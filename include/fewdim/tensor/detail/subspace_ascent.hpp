#pragma once

/// Finds unit vectors x whose power x^p lies in a subspace with the orthonormal basis Q, by ascent on
/// f(x) = |Q^T x^p|^2, which is 1 there (the subspace power method of Kileel and Pereira).

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Where one start ended.
template <std::floating_point Real>
struct Find {
  Vector<Real> point;
  Real miss = 1;         ///< 1 - f.
  bool settled = false;  ///< Or else it ran out of steps.
};

/// Two vectors closer than this cosine are taken for the same component, until one of them has been deflated.
inline constexpr float same_component = 0.95F;

/// Many starts at once, one in each row, so that a step is two matrix products. It gives only a few digits, and so
/// works in `Fast`. A start that ends is replaced.
template <std::floating_point Fast, std::floating_point Real>
class SubspaceAscent {
 public:
  static constexpr Index width = 32;  ///< Whole tiles of a product. With more, many would find the same component.

  SubspaceAscent(const Packing& packing, std::uint64_t seed)
      : packing_(&packing),
        degree_(packing.row_degree()),
        random_(seed),
        roots_(packing.multiplicities<Fast>(degree_).cwiseSqrt()),
        points_(width, packing.dimension()),
        previous_(points_) {
    for (Index start = 0; start < width; ++start) restart(start);
  }

  /// One step of every start. Returns those that came to rest within about `tolerance`, or ran out of steps. Starts
  /// that are on their way to a column of `known` are given up.
  std::vector<Find<Real>> step(const Matrix<Fast>& basis, Fast tolerance, Panel<const Fast> known) {
    const auto coordinates = multiply<Fast>(scaled_columns(packing_->powers(points_, degree_), roots_), basis);
    const auto projected =
        scaled_columns<Fast>(multiply<Fast, Transposed::right>(coordinates, basis), roots_.cwiseInverse());
    const Column values = row_dots(coordinates, coordinates);
    const Fast background = static_cast<Fast>(basis.cols() - 1) / static_cast<Fast>(basis.rows());

    Matrix<Fast> image = packing_->contract(projected, degree_, points_, 1);
    const Matrix<Fast> gradient = image - scaled_rows(points_, values);
    const Column slopes = row_dots(gradient, gradient).sqrt();
    const Matrix<Fast> likeness = multiply<Fast>(points_, known);
    Matrix<Fast> next = climbed(projected, std::move(image), values, background);
    next += momentum * background * (points_ - previous_);
    previous_ = std::exchange(points_, unit_rows(next));

    std::vector<Find<Real>> finds;
    for (Index start = 0; start < width; ++start) {
      const bool settled = slopes(start) < tolerance * (1 - background);
      if (known.cols > 0 && likeness.row(start).cwiseAbs().maxCoeff() > same_component) {
        restart(start);
      } else if (settled || ++ages_(start) == most_steps) {
        if (std::isfinite(points_(start, 0))) {
          finds.push_back(
              {points_.row(start).transpose().template cast<Real>().normalized(), 1 - values(start), settled});
        }
        restart(start);
      }
    }
    return finds;
  }

 private:
  using Column = Eigen::Array<Fast, width, 1>;

  static constexpr int most_steps = 80;
  static constexpr int inner_steps = 3;
  static constexpr Fast momentum = 0.3;

  static Column row_dots(const Matrix<Fast>& left, const Matrix<Fast>& right) {
    Column sums = Column::Zero();
    for (Index j = 0; j < left.cols(); ++j) sums += Column::Map(&left(0, j)) * Column::Map(&right(0, j));
    return sums;
  }

  static Matrix<Fast> scaled_rows(Matrix<Fast> rows, const Column& factors) {
    for (Index j = 0; j < rows.cols(); ++j) Column::Map(&rows(0, j)) *= factors;
    return rows;
  }

  static Matrix<Fast> unit_rows(const Matrix<Fast>& rows) { return scaled_rows(rows, row_dots(rows, rows).rsqrt()); }

  /// Power steps on the projection of x^p, which cost little beside the projection itself. A random subspace would
  /// hold the share `background` of x^p. That says nothing of where to go and only holds x back, so it is taken out.
  [[nodiscard]] Matrix<Fast> climbed(const Matrix<Fast>& projected, Matrix<Fast> image, const Column& values,
                                     Fast background) const {
    const Column shifts = ((values * (1 - values)).max(0) / static_cast<Fast>(points_.cols())).sqrt() / 2;
    Matrix<Fast> next = points_;
    for (int inner = 0; inner < inner_steps; ++inner) {
      if (inner > 0) image = packing_->contract(projected, degree_, next, 1);
      const Column cosines = row_dots(points_, next);
      Column held = background * cosines;
      for (Index power = 2; power < degree_; ++power) held *= cosines;
      next = unit_rows(image - scaled_rows(points_, held) + scaled_rows(next, shifts));
    }
    return next;
  }

  void restart(Index start) {
    points_.row(start) = unit_columns(random_.gaussian<Fast>(points_.cols(), 1)).transpose();
    previous_.row(start) = points_.row(start);
    ages_(start) = 0;
  }

  const Packing* packing_;
  Index degree_;
  Random random_;
  Vector<Fast> roots_;
  Matrix<Fast> points_;
  Matrix<Fast> previous_;
  Eigen::Array<int, width, 1> ages_;
};

/// Takes a find to full precision, by Gauss-Newton on the distance of x^p from the subspace. Unlike the ascent it is
/// not slowed by a component nearby. Each row of `tensors` is a basis vector of the subspace, as a packed tensor.
template <std::floating_point Real>
Find<Real> sharpened(Find<Real> find, const Packing& packing, const Matrix<Real>& tensors) {
  constexpr int most_steps = 40;
  constexpr Real longest_step = 0.3;
  const Index degree = packing.row_degree();
  const Index n = packing.dimension();
  auto& x = find.point;
  for (int step = 0; step < most_steps; ++step) {
    const Matrix<Real> jacobian =
        packing.contract<Real>(tensors, degree, x.transpose().replicate(tensors.rows(), 1), 1);
    const Vector<Real> coordinates = product<Real>(jacobian, x);
    const Matrix<Real> tangent = jacobian - multiply<Real, Transposed::right>(coordinates, x);
    const Vector<Real> gradient = inner<Real>(tangent, coordinates);
    find.miss = 1 - coordinates.squaredNorm();
    // Off the subspace, by noise or at a false maximum, more digits than the miss has would mean nothing.
    if (gradient.norm() < std::max(8 * epsilon<Real>, find.miss / 1000)) break;

    Matrix<Real> curvature = Matrix<Real>::Identity(n, n);
    multiply_add<Real, Transposed::left>(curvature, -static_cast<Real>(degree), tangent, tangent);
    const Vector<Real> move = Cholesky<Real>(curvature, 16 * epsilon<Real>).solve(gradient);
    x = (x + (move * std::min<Real>(1, longest_step / move.norm()))).normalized();
  }
  return find;
}

}  // namespace fewdim::detail
