#pragma once

/// The same least squares in Ceres Solver: what a C++ programmer would write without this library.

#include <fewdim/planted.hpp>

#include <cstdint>
#include <functional>

namespace fewdim::bench {

/// Ceres's linear solvers that suit a dense Jacobian. Its dense QR is slower than both.
enum class CeresSolver : std::uint8_t { cholesky, conjugate_gradients };

/// Minimises |y - p(X V)|^2 over V and p by Levenberg-Marquardt with analytic derivatives, on one thread, from `frame`
/// and the best polynomial on it. Returns whether it reached a frame that is `good_enough`, where it stops.
bool fit_with_ceres(const Samples<double>& rows, Matrix<double> frame, Index degree, CeresSolver solver,
                    const std::function<bool(const Matrix<double>&)>& good_enough);

}  // namespace fewdim::bench
