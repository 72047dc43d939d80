#pragma once

/// The derivatives of f(x) = T(x, ..., x) on the unit sphere (Ge and Ma, Claim 2.1, which states them for f / 4).

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <limits>
#include <optional>

namespace fewdim {

/// k P T(x, ..., x, .) at each unit column x of `points`, where P = I - x x^T.
template <Tensor T, typename Scalar = T::Scalar>
Matrix<Scalar> riemannian_gradient(const T& tensor, const Matrix<typename T::Scalar>& points) {
  const Matrix<Scalar> images = tensor.vectors(points);
  return static_cast<Scalar>(tensor.order()) *
         (images - detail::scaled_columns(points, detail::column_dots(points, images)));
}

namespace detail {

/// The value, gradient and Hessian on the sphere, which all follow from the contraction to a matrix.
template <std::floating_point Real>
struct SphereDerivatives {
  Real value;
  Vector<Real> gradient;
  Matrix<Real> hessian;

  SphereDerivatives(const Matrix<Real>& contracted, const Vector<Real>& x, Index order) {
    const auto k = static_cast<Real>(order);
    const Vector<Real> image = product<Real>(contracted, x);
    value = x.dot(image);
    gradient = k * (image - (value * x));
    hessian = k * (k - 1) * contracted;
    hessian.diagonal().array() -= k * value;
    for (Index j = 0; j < x.size(); ++j) {  // P H P, where H x = (k - 1) gradient + k (k - 2) value x
      hessian.col(j) -= ((k - 1) * ((gradient * x(j)) + (x * gradient(j)))) + (k * (k - 2) * value * x(j) * x);
    }
  }
};

}  // namespace detail

/// k (k - 1) P T(x, ..., x, ., .) P - k f(x) P at the unit vector x.
template <Tensor T, typename Scalar = T::Scalar>
Matrix<Scalar> riemannian_hessian(const T& tensor, const Vector<typename T::Scalar>& point) {
  return detail::SphereDerivatives<Scalar>(tensor.matrices(point).front(), point, tensor.order()).hessian;
}

/// The evidence that f has a local maximum at a point, or next to it.
struct Certificate {
  double slope = 0;      ///< The length of the gradient, plus what rounding may hide of it.
  double curvature = 0;  ///< The largest eigenvalue of the Hessian on the tangent space.
  double radius = std::numeric_limits<double>::infinity();  ///< A local maximum lies within this angle.

  /// Whether the point is a local maximum, to within the angle `tolerance`.
  [[nodiscard]] bool holds(double tolerance = 1e-3) const { return radius <= tolerance; }
};

/// Along a great circle f is a trigonometric polynomial of degree k, so its third derivative is at most L = k^3 |T|
/// (Bernstein). With slope g and curvature -c, and L g < 3 c^2 / 8, f is therefore lower all round the circle of radius
/// 4 g / c than at its centre. A maximum whose Hessian is singular has no such certificate.
///
/// `norm` is `tensor_norm(tensor)`; pass it to save that work for each point.
template <Tensor T>
Certificate certify_local_maximum(const T& tensor, const Vector<typename T::Scalar>& point,
                                  std::optional<typename T::Scalar> norm = {}) {
  using Real = Wide<typename T::Scalar>;
  const Real scale = norm ? *norm : tensor_norm(tensor);
  const Vector<typename T::Scalar> unit = point.normalized();
  const Matrix<Real> contracted = tensor.matrices(unit).front().template cast<Real>();
  if (!(scale > 0)) return {};

  const auto k = static_cast<Real>(tensor.order());
  const Vector<Real> x = unit.template cast<Real>().normalized();
  detail::SphereDerivatives<Real> local(contracted / scale, x, tensor.order());
  for (Index j = 0; j < x.size(); ++j) local.hessian.col(j) -= k * k * x(j) * x;  // below every tangent eigenvalue
  const Real slope = local.gradient.norm() + (k * detail::epsilon<typename T::Scalar>);
  const Real curvature = detail::spectrum(local.hessian).values(0);

  Certificate result{.slope = static_cast<double>(slope * scale), .curvature = static_cast<double>(curvature * scale)};
  if (curvature < 0 && 8 * k * k * k * slope < 3 * curvature * curvature)
    result.radius = static_cast<double>(-4 * slope / curvature);
  return result;
}

}  // namespace fewdim
