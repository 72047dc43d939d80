#pragma once

#include <fewdim/model.hpp>
#include <fewdim/random.hpp>

/// A model with nothing special about it: inputs off centre and of unequal scale, a frame that is not orthonormal, as
/// correlated inputs give, and a last input that is constant.
inline fewdim::ModelParts<double> general_model(fewdim::Index inputs, const fewdim::HermiteBasis<double>& basis) {
  fewdim::Random random(7);
  const Eigen::VectorXd mean = 3 * random.gaussian<double>(inputs, 1);
  Eigen::VectorXd deviation = random.gaussian<double>(inputs, 1).array().exp();
  deviation(inputs - 1) = 0;
  return {.inputs = {.mean = mean, .deviation = deviation, .lower = mean - deviation, .upper = mean + 2 * deviation},
          .frame = random.gaussian<double>(inputs, basis.rank()) / std::sqrt(inputs),
          .basis = basis,
          .coefficients = random.gaussian<double>(basis.size(), 1),
          .degree = basis.degree()};
}

/// The model's inputs at the standardised rows `u`.
inline Eigen::MatrixXd in_units(const fewdim::ModelParts<double>& model, const Eigen::MatrixXd& u) {
  return (u * model.inputs.deviation.asDiagonal()).rowwise() + model.inputs.mean.transpose();
}
