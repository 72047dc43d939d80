#pragma once

/// Tensors with known components, and how close a decomposition comes to them, for the tests and the benchmarks.

#include <fewdim/random.hpp>
#include <fewdim/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace planted {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Shape {
  Index dimension = 0;
  Index rank = 0;
  Index order = 4;
};

enum class Weights : std::uint8_t {
  positive,     ///< Uniform from 0.5 to 2.
  mixed_signs,  ///< The same, with every other one negative.
  six_decades,  ///< From 1 down to 1e-6, in equal ratios.
};

/// Its components are uniform on the unit sphere.
inline fewdim::ComponentTensor<double> tensor(Shape shape, std::uint64_t seed = 1, Weights kind = Weights::positive) {
  fewdim::Random random(seed);
  VectorXd weights(shape.rank);
  for (Index i = 0; i < shape.rank; ++i) {
    weights(i) = 0.5 + 1.5 * random.uniform();
    if (kind == Weights::mixed_signs && i % 2 == 1) weights(i) = -weights(i);
    if (kind == Weights::six_decades)
      weights(i) = std::pow(1e-6, static_cast<double>(i) / static_cast<double>(shape.rank - 1));
  }
  return {weights, fewdim::detail::unit_columns(random.gaussian<double>(shape.dimension, shape.rank)), shape.order};
}

/// The model of Ge and Ma: order 4, weights of 1, and components from N(0, I).
inline fewdim::ComponentTensor<double> gaussian_tensor(Index dimension, Index rank, std::uint64_t seed = 1) {
  return {VectorXd::Ones(rank), fewdim::Random(seed).gaussian<double>(dimension, rank), 4};
}

/// Adds a symmetrised Gaussian tensor that has `noise` times the norm of `tensor`.
inline fewdim::SymmetricTensor<double> with_noise(fewdim::SymmetricTensor<double> tensor, double noise,
                                                  std::uint64_t seed = 1) {
  auto error = tensor;
  const VectorXd copies = tensor.packing().multiplicities<double>(tensor.order());
  error.packed() = fewdim::Random(~seed).gaussian<double>(copies.size(), 1).cwiseQuotient(copies.cwiseSqrt());
  const double factor = noise * tensor.norm() / error.norm();
  tensor.packed() += factor * error.packed();
  return tensor;
}

/// For each column of `from`, the distance to the nearest column of `to` or its opposite. All have length 1.
inline VectorXd distances(const MatrixXd& from, const MatrixXd& to) {
  VectorXd result = VectorXd::Constant(from.cols(), std::numeric_limits<double>::infinity());
  for (Index i = 0; i < from.cols(); ++i) {
    for (Index j = 0; j < to.cols(); ++j) {
      const double side = std::copysign(1.0, from.col(i).dot(to.col(j)));
      result(i) = std::min(result(i), (from.col(i) - side * to.col(j)).norm());
    }
  }
  return result;
}

/// The distance of the true component that was found least well.
inline double component_error(const fewdim::ComponentTensor<double>& truth,
                              const fewdim::TensorDecomposition<double>& found) {
  return distances(truth.components(), found.components).maxCoeff();
}

/// The relative residual, formed anew from the terms.
inline double residual(fewdim::SymmetricTensor<double> tensor, const fewdim::TensorDecomposition<double>& found) {
  const double norm = tensor.norm();
  tensor.add(-found.weights, found.components);
  return tensor.norm() / norm;
}

/// Rows of sensors that each see a mix of independent Laplace sources, one for each column of `mixing`.
inline MatrixXd mixed_sources(const MatrixXd& mixing, Index samples, std::uint64_t seed = 1) {
  fewdim::Random random(~seed);
  MatrixXd sources(samples, mixing.cols());
  for (double& value : sources.reshaped()) value = std::log((1 - random.uniform()) / (1 - random.uniform()));
  return fewdim::detail::multiply<double, fewdim::detail::Transposed::right>(sources, mixing);
}

struct NetworkShape {
  Index inputs = 0;
  Index rank = 0;
  Index units = 0;
  Index samples = 0;
};

/// Exact samples of the sum of +-(h + h^4 / 4) over units h = a . x + b, whose weights a span `rank` directions.
struct Network {
  MatrixXd weights;
  MatrixXd X;
  VectorXd y;

  Network(NetworkShape shape, std::uint64_t seed) : y(VectorXd::Zero(shape.samples)) {
    using fewdim::detail::multiply;
    fewdim::Random random(seed);
    const MatrixXd span = random.gaussian<double>(shape.inputs, shape.rank);
    weights = fewdim::detail::unit_columns(multiply<double>(span, random.gaussian<double>(shape.rank, shape.units)));
    X = random.gaussian<double>(shape.samples, shape.inputs);
    for (Index unit = 0; unit < shape.units; ++unit) {
      const Eigen::ArrayXd hidden = multiply<double>(X, weights.col(unit)).array() + random.normal() / 2;
      y.array() += (unit % 2 == 0 ? 1 : -1) * (hidden + hidden.square().square() / 4);
    }
  }
};

}  // namespace planted
