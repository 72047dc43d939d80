#pragma once

#include <fewdim/grassmann.hpp>
#include <fewdim/random.hpp>

/// Makes the inputs X correlated, by a symmetric matrix of the given condition number, and adds `offset` to them.
/// Returns the frame that takes the place of `frame` in the new inputs.
inline Eigen::MatrixXd correlate(fewdim::RowMatrix<double>& X, const Eigen::MatrixXd& frame, double condition,
                                 double offset) {
  fewdim::Random random(3);
  const Eigen::MatrixXd axes = fewdim::random_frame<double>(X.cols(), X.cols(), random);
  const Eigen::VectorXd stretch = Eigen::ArrayXd::LinSpaced(X.cols(), 0, std::log(condition)).exp();
  const Eigen::MatrixXd mixing = Eigen::MatrixXd(axes * stretch.asDiagonal()) * axes.transpose();
  X = Eigen::MatrixXd(X * mixing).array() + offset;
  const Eigen::MatrixXd along_axes = axes.transpose() * frame;
  return fewdim::polar_factor<double>(axes * Eigen::MatrixXd(stretch.cwiseInverse().asDiagonal() * along_axes));
}
