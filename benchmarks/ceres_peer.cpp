#include "ceres_peer.hpp"

#include <ceres/ceres.h>

#include <fewdim/hermite.hpp>

#include <Eigen/Cholesky>

namespace fewdim::bench {
namespace {

/// All the residuals as one block, so that their evaluation is vectorised. The parameters are V and the coefficients.
class RidgeResiduals final : public ceres::CostFunction {
 public:
  RidgeResiduals(const Samples<double>& rows, const HermiteBasis<double>& basis) : rows_(rows), basis_(basis) {
    set_num_residuals(static_cast<int>(rows.X.rows()));
    *mutable_parameter_block_sizes() = {static_cast<int>(rows.X.cols() * basis.rank()), static_cast<int>(basis.size())};
  }

  bool Evaluate(const double* const* parameters, double* residuals, double** jacobians) const override {
    const auto& [X, y] = rows_;
    const Index n = X.cols();
    const Index rank = basis_.rank();
    const Vector<double> coefficients = Vector<double>::Map(parameters[1], basis_.size());
    const Matrix<double> terms = basis_.values(X * Matrix<double>::Map(parameters[0], n, rank));
    Vector<double>::Map(residuals, y.size()) = terms * coefficients - y;
    if (jacobians == nullptr) return true;

    const Matrix<double> gradients = terms * basis_.derivatives(coefficients);
    auto by_frame = RowMatrix<double>::Map(jacobians[0], X.rows(), n * rank);
    for (Index i = 0; i < X.rows(); ++i) {
      for (Index j = 0; j < rank; ++j) by_frame.row(i).segment(j * n, n) = gradients(i, j) * X.row(i);
    }
    RowMatrix<double>::Map(jacobians[1], X.rows(), basis_.size()) = terms;
    return true;
  }

 private:
  const Samples<double>& rows_;
  const HermiteBasis<double>& basis_;
};

struct StopWhen final : ceres::IterationCallback {
  std::function<bool()> done;

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& /*summary*/) override {
    return done() ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }
};

}  // namespace

bool fit_with_ceres(const Samples<double>& rows, Matrix<double> frame, Index degree, CeresSolver solver,
                    const std::function<bool(const Matrix<double>&)>& good_enough) {
  const HermiteBasis<double> basis(frame.cols(), degree);
  const Matrix<double> terms = basis.values(rows.X * frame);
  Vector<double> coefficients = Matrix<double>(terms.transpose() * terms).llt().solve(terms.transpose() * rows.y);

  RidgeResiduals residuals(rows, basis);
  ceres::Problem::Options ownership;
  ownership.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem problem(ownership);
  problem.AddResidualBlock(&residuals, nullptr, frame.data(), coefficients.data());

  StopWhen stop;
  stop.done = [&] { return good_enough(frame); };
  ceres::Solver::Options options;
  options.linear_solver_type = solver == CeresSolver::cholesky ? ceres::DENSE_NORMAL_CHOLESKY : ceres::CGNR;
  options.preconditioner_type = ceres::IDENTITY;  // Block Jacobi would form the whole normal matrix of V.
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 0;
  options.logging_type = ceres::SILENT;
  options.update_state_every_iteration = true;
  options.callbacks = {&stop};
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return summary.termination_type == ceres::USER_SUCCESS;
}

}  // namespace fewdim::bench
