#pragma once

/// Polynomials in the basis that is orthonormal under the standard Gaussian (Chen and Meka, Facts 3.8 to 3.12).

#include <fewdim/detail/pack.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <format>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fewdim {

/// A multi-index: the degree in each variable.
using Exponents = std::vector<int>;

inline int total_degree(std::span<const int> term) { return std::ranges::fold_left(term, 0, std::plus{}); }

/// C(rank + degree, degree): how many terms a polynomial has. In double, as it soon overflows.
constexpr double term_count(Index rank, Index degree) {
  double count = 1;
  for (Index k = 1; k <= std::min(rank, degree); ++k) {
    count = count * (static_cast<double>(std::max(rank, degree)) + static_cast<double>(k)) / static_cast<double>(k);
  }
  return count;
}

/// Products phi_a1(z_1) ... phi_ar(z_r) of the polynomials with phi_0 = 1 and
/// sqrt(k + 1) phi_{k+1} = z phi_k - sqrt(k) phi_{k-1}. Terms are ordered by total degree, and then by falling degree
/// in the first variable, the second, and so on: 1, z_1, ..., z_r, phi_2(z_1), z_1 z_2, ...
template <std::floating_point Scalar>
class HermiteBasis {
 public:
  /// The constant alone, in no variables.
  HermiteBasis() : HermiteBasis(0, 0) {}

  /// Every term up to a total degree.
  HermiteBasis(Index rank, Index degree) : HermiteBasis(all_terms(rank, degree)) {}

  /// Some terms, in any order. With each term, those one lower in any variable must be there too.
  explicit HermiteBasis(std::vector<Exponents> terms) {
    std::ranges::sort(terms, precedes);
    if (terms.empty() || std::ranges::adjacent_find(terms) != terms.end()) {
      throw std::invalid_argument("a Hermite basis needs at least one term, and each term once");
    }
    rank_ = std::ssize(terms.front());
    for (const auto& term : terms) {
      if (std::ssize(term) != rank_ || std::ranges::any_of(term, [](int power) { return power < 0; })) {
        throw std::invalid_argument(std::format("each term of this basis needs {} exponents, none negative", rank_));
      }
      append(term);
    }
  }

  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] Index size() const { return std::ssize(steps_); }
  [[nodiscard]] Index degree() const { return total_degree(term(size() - 1)); }

  [[nodiscard]] std::span<const int> term(Index index) const {
    return std::span(exponents_).subspan(static_cast<std::size_t>(index * rank_), static_cast<std::size_t>(rank_));
  }

  /// The index of a term, if the basis has it.
  [[nodiscard]] std::optional<Index> find(std::span<const int> wanted) const {
    const auto indices = std::views::iota(Index{0}, size());
    const auto at = std::ranges::partition_point(indices, [&](Index i) { return precedes(term(i), wanted); });
    if (at == indices.end() || !std::ranges::equal(term(*at), wanted)) return std::nullopt;
    return *at;
  }

  /// The index of the term that is one lower in `variable`, in which term `index` must have a positive degree.
  [[nodiscard]] Index lowered(Index index, Index variable) const {
    return lowered_[static_cast<std::size_t>((index * rank_) + variable)];
  }

  /// Writes the first `out.cols` terms at the rows of `z` into `out`, each row times its entry of `scale` if there is
  /// one. Allocates nothing.
  void evaluate(detail::Panel<const Scalar> z, detail::Panel<Scalar> out, const Scalar* scale = nullptr) const {
    if (scale != nullptr) {
      std::copy_n(scale, z.rows, out.data);
    } else {
      std::fill_n(out.data, z.rows, Scalar{1});
    }
    for (Index m = 1; m < out.cols; ++m) {
      const Step step = steps_[static_cast<std::size_t>(m)];
      const Scalar* variable = z.col(step.variable);
      const Scalar* previous = out.col(step.previous);
      const Scalar* before = out.col(step.before);
      Scalar* to = out.col(m);
      detail::for_each_pack<Scalar>(z.rows, [=]<Index Lanes>(Index i) {
        using detail::load;
        detail::store(to + i, (load<Scalar, Lanes>(variable + i) * load<Scalar, Lanes>(previous + i) * step.gain) -
                                  (load<Scalar, Lanes>(before + i) * step.loss));
      });
    }
  }

  /// Every term (a column) at each row of `z`.
  [[nodiscard]] Matrix<Scalar> values(const Matrix<Scalar>& z) const {
    if (z.cols() != rank_) {
      throw std::invalid_argument(std::format("the points have {} coordinates, but the basis has {}", z.cols(), rank_));
    }
    Matrix<Scalar> result(z.rows(), size());
    evaluate(z, result);
    return result;
  }

  /// Column j has the coefficients of dp/dz_j in this same basis, as phi_k' = sqrt(k) phi_{k-1}.
  [[nodiscard]] Matrix<Scalar> derivatives(const Vector<Scalar>& coefficients) const {
    check(coefficients);
    Matrix<Scalar> result = Matrix<Scalar>::Zero(size(), rank_);
    for (Index m = 1; m < size(); ++m) {
      for (Index j = 0; j < rank_; ++j) {
        const int power = term(m)[static_cast<std::size_t>(j)];
        if (power > 0) result(lowered(m, j), j) = std::sqrt(static_cast<Scalar>(power)) * coefficients(m);
      }
    }
    return result;
  }

  /// The gradient of the polynomial (a row) at each row of `z`.
  [[nodiscard]] Matrix<Scalar> gradients(const Matrix<Scalar>& z, const Vector<Scalar>& coefficients) const {
    return detail::product<Scalar>(values(z), derivatives(coefficients));
  }

  /// Var p under the standard Gaussian.
  [[nodiscard]] Scalar variance(const Vector<Scalar>& coefficients) const {
    check(coefficients);
    return coefficients.tail(size() - 1).squaredNorm();
  }

  /// E[grad p grad p^T] under the standard Gaussian. Its spectrum is the non-degeneracy of Definition 3.1.
  [[nodiscard]] Matrix<Scalar> gradient_moment(const Vector<Scalar>& coefficients) const {
    const Matrix<Scalar> partials = derivatives(coefficients);
    return detail::inner<Scalar>(partials, partials);
  }

  /// The same polynomial in this basis, with the terms that it lacks dropped. Variables that `from` lacks are last.
  [[nodiscard]] Vector<Scalar> transfer(const HermiteBasis& from, const Vector<Scalar>& coefficients) const {
    Vector<Scalar> result = Vector<Scalar>::Zero(size());
    Exponents padded(static_cast<std::size_t>(std::max(rank_, from.rank_)));
    for (Index m = 0; m < from.size(); ++m) {
      std::ranges::copy(from.term(m), padded.begin());
      if (const auto at = find(padded)) result(*at) = coefficients(m);
    }
    return result;
  }

 private:
  /// term = gain * z[variable] * term[previous] - loss * term[before].
  struct Step {
    Index variable = 0;
    Index previous = 0;
    Index before = 0;
    Scalar gain = 0;
    Scalar loss = 0;
  };

  static bool precedes(std::span<const int> left, std::span<const int> right) {
    const int difference = total_degree(left) - total_degree(right);
    return difference != 0 ? difference < 0 : std::ranges::lexicographical_compare(right, left);
  }

  static std::vector<Exponents> all_terms(Index rank, Index degree) {
    constexpr double most_terms = 1e6;
    if (rank < 0 || degree < 0 || term_count(rank, degree) > most_terms) {
      throw std::invalid_argument(std::format(
          "a Hermite basis of rank {} and degree {} must have from 1 to {:.0f} terms", rank, degree, most_terms));
    }
    std::vector<Exponents> terms{Exponents(static_cast<std::size_t>(rank))};
    for (std::size_t j = 0; std::cmp_less(j, rank); ++j) {
      for (std::size_t m = 0; m < terms.size(); ++m) {
        if (total_degree(terms[m]) == degree) continue;
        Exponents raised = terms[m];
        ++raised[j];
        terms.push_back(std::move(raised));
      }
    }
    return terms;
  }

  void append(Exponents term) {
    Step step;
    for (Index j = 0; j < rank_; ++j) {
      int& power = term[static_cast<std::size_t>(j)];
      lowered_.push_back(0);
      if (power == 0) continue;
      --power;
      const auto lower = find(term);
      ++power;
      if (!lower) throw std::invalid_argument("a Hermite basis must hold every term below one that it holds");
      lowered_.back() = *lower;
      const Scalar gain = 1 / std::sqrt(static_cast<Scalar>(power));
      step = {j, *lower, lowered(*lower, j), gain, std::sqrt(static_cast<Scalar>(power - 1)) * gain};
    }
    exponents_.append_range(term);
    steps_.push_back(step);
  }

  void check(const Vector<Scalar>& coefficients) const {
    if (coefficients.size() != size()) {
      throw std::invalid_argument(std::format("there are {} coefficients for {} terms", coefficients.size(), size()));
    }
  }

  Index rank_ = 0;
  std::vector<int> exponents_;
  std::vector<Index> lowered_;
  std::vector<Step> steps_;
};

}  // namespace fewdim
