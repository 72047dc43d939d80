#pragma once

/// Tensors with all their entries written out, by plain loops: what the packed and unformed kinds are checked against.

#include <fewdim/types.hpp>

#include <cmath>
#include <span>

namespace dense {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline VectorXd outer(const VectorXd& left, const VectorXd& right) {
  VectorXd result(left.size() * right.size());
  for (Index i = 0; i < left.size(); ++i) result.segment(i * right.size(), right.size()) = left(i) * right;
  return result;
}

inline VectorXd power(const VectorXd& vector, Index order) {
  return order == 1 ? vector : outer(vector, power(vector, order - 1));
}

inline VectorXd sum_of_powers(const VectorXd& weights, const MatrixXd& components, Index order) {
  VectorXd sum = VectorXd::Zero(std::lround(std::pow(components.rows(), order)));
  for (Index i = 0; i < weights.size(); ++i) sum += weights(i) * power(components.col(i), order);
  return sum;
}

/// Contracts the first `count` indices with `point`.
inline VectorXd contracted(const VectorXd& entries, const VectorXd& point, Index count) {
  if (count == 0) return entries;
  VectorXd sum = VectorXd::Zero(entries.size() / point.size());
  for (Index i = 0; i < point.size(); ++i) sum += point(i) * entries.segment(i * sum.size(), sum.size());
  return contracted(sum, point, count - 1);
}

inline std::span<const double> span_of(const VectorXd& entries) {
  return {entries.data(), entries.data() + entries.size()};
}

}  // namespace dense
