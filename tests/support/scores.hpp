#pragma once

/// How good a fit is, for the tests and the benchmarks.

#include <fewdim/model.hpp>
#include <fewdim/options.hpp>
#include <fewdim/planted.hpp>

#include <cmath>
#include <functional>

/// The options that give the rank and the degree of `link`.
inline fewdim::Options given(const fewdim::Link& link, fewdim::Options options = {}) {
  options.rank = link.rank;
  options.degree = link.degree;
  return options;
}

/// Of `score(seed)` for the seeds from 1 to `trials`.
inline double root_mean_square(int trials, const std::function<double(int)>& score) {
  double sum = 0;
  for (int seed = 1; seed <= trials; ++seed) sum += std::pow(score(seed), 2);
  return std::sqrt(sum / trials);
}

/// 1 - R^2.
inline double unexplained(const Eigen::VectorXd& predicted, const Eigen::VectorXd& y) {
  return (predicted - y).squaredNorm() / (y.array() - y.mean()).square().sum();
}

/// The same, for a model on some rows.
inline double unexplained(const fewdim::LowRankPolynomial<double>& model, const fewdim::Samples<double>& rows) {
  return unexplained(model.predict(rows.X), rows.y);
}

/// The share of rows that lie in the model's 95 % intervals.
inline double coverage(const fewdim::LowRankPolynomial<double>& model, const fewdim::Samples<double>& rows) {
  const Eigen::ArrayXd errors = (model.predict(rows.X) - rows.y).array().abs();
  return (errors <= 1.96 * model.standard_errors(rows.X).array()).cast<double>().mean();
}
