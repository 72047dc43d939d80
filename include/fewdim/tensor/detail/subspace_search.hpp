#pragma once

/// Finds all the components in a column space: each block of finds is removed from it, which makes the rest easier.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/detail/column_space.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/tensor/detail/subspace_ascent.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Multiplies `matrix`, in place, by an orthonormal basis of the vectors that are orthogonal to all of `normals`.
template <std::floating_point Real>
void keep_complement(Matrix<Real>& matrix, Matrix<Real> normals) {
  const Index size = normals.rows();
  const Index count = normals.cols();
  // The product of the Householder reflections that move `normals` to the last axes is I - W V^T.
  Matrix<Real> v = Matrix<Real>::Zero(size, count);
  Matrix<Real> w = v;
  for (Index j = 0; j < count; ++j) {
    add_product<Real>(v.leftCols(j), Matrix<Real>(-inner<Real>(w.leftCols(j), normals.col(j))), normals.col(j));
    const Index axis = size - 1 - j;
    v.col(j).head(axis + 1) = normals.col(j).head(axis + 1).normalized();
    v(axis, j) += std::copysign(Real{1}, v(axis, j));
    v.col(j).normalize();
    w.col(j) = 2 * (v.col(j) - product<Real>(w.leftCols(j), inner<Real>(v.leftCols(j), v.col(j))));
  }
  const Index kept = size - count;
  multiply_add<Real, Transposed::right>(matrix.leftCols(kept), -1, multiply<Real>(matrix, w), v.topRows(kept));
  matrix.conservativeResize(Eigen::NoChange, kept);
}

/// Removes the powers of `components` from `space`, and returns their weights. For a component a with weight w, the
/// vector Z^T a^q is orthogonal to the coordinates of every other component, and has the product 1 / w with its own.
template <std::floating_point Real>
Vector<Real> deflate(ColumnSpace<Real>& space, const Packing& packing, const Matrix<Real>& components) {
  const Matrix<Real> rows = components.transpose();
  const Matrix<Real> duals = multiply<Real>(packing.isometric_powers(rows, packing.column_degree()), space.preimage());
  const Matrix<Real> coordinates = multiply<Real>(packing.isometric_powers(rows, packing.row_degree()), space.basis());
  keep_complement<Real>(space.stacked, duals.transpose());
  return duals.cwiseProduct(coordinates).rowwise().sum().cwiseInverse();
}

enum class Care : std::uint8_t {
  quick,       ///< Finds have a few digits, which is enough where the flattening is well conditioned.
  sharp,       ///< Each is taken to full precision before it is removed.
  one_by_one,  ///< Also removed alone, as finds from a decomposition that is not unique may exclude one another.
};

template <std::floating_point Real>
class SubspaceSearch {
 public:
  SubspaceSearch(const ColumnSpace<Real>& space, const Packing& packing, Care care, Random& random)
      : whole_(&space),
        space_(space),
        packing_(&packing),
        care_(care),
        tolerance_(care == Care::quick ? std::min<Real>(loosest_tolerance, 0.005 / space_.amplification())
                                       : loosest_tolerance),
        allowed_miss_(std::clamp<Real>(space_.leak * space_.leak, care == Care::quick ? 2e-4 : 1e-9, promising_miss)) {
    for (int part = 0; part < parts(); ++part) ascents_.emplace_back(packing, random.bits());
  }

  /// As many terms as the space has dimensions. Where it holds no more powers, the nearest are taken if `persist`.
  std::optional<Terms<Real>> run(bool persist) {
    auto terms = Terms<Real>::none(packing_->dimension());
    while (space_.rank() > 0) {
      Matrix<Real> block = gather_block();
      if (block.cols() == 0) {
        if (!persist || nearest_.point.size() == 0) return std::nullopt;
        block = nearest_.point;
        allowed_miss_ = std::max(2 * allowed_miss_, 2 * nearest_.miss);
      }
      if (care_ != Care::quick) resharpen(block);
      terms.append({.weights = deflate(space_, *packing_, block), .components = block});
    }
    return terms;
  }

 private:
  using Ascent = SubspaceAscent<float, Real>;

  static constexpr Real loosest_tolerance = 5e-4;
  static constexpr Real promising_miss = 0.02;  ///< A find that misses by more is not worth sharpening.
  static constexpr Real block_share = 0.12;     ///< Smaller blocks cost more to remove, larger ones are found twice.

  /// How many batches of starts run side by side. Two of them take four products with the basis, and it only shrinks.
  [[nodiscard]] int parts() const { return vectorised_parts(4 * Ascent::width * space_.height * space_.rank()); }

  /// Distinct components, as many as a block holds, or as can be found.
  Matrix<Real> gather_block() {
    const Index rank = space_.rank();
    const Index wanted = care_ == Care::one_by_one ? 1 : std::lround(std::ceil(block_share * static_cast<Real>(rank)));
    const Matrix<float> basis = space_.stacked.topRows(space_.height).template cast<float>();
    Matrix<float> known(packing_->dimension(), 0);
    Matrix<Real> block(packing_->dimension(), 0);
    tensors_ = {};
    nearest_ = {.point = {}, .miss = 2};

    // Each start ends within 80 steps. Near the highest rank few of them succeed, so more are spent on an exact tensor.
    const Index patience = space_.evidence == Evidence::exact && care_ != Care::quick ? 1000 : 85;
    for (Index idle = 0; idle < patience && block.cols() < wanted; ++idle) {
      std::vector<std::vector<Find<Real>>> ended(ascents_.size());
      for_each_part(parts(), [&](int part) {
        const auto own = static_cast<std::size_t>(part);
        ended[own] = ascents_[own].step(basis, static_cast<float>(tolerance_), known);
      });
      for (auto& finds : ended) {
        for (auto& find : finds) {
          if (block.cols() == (care_ == Care::quick ? rank : wanted) || !accept(find, block)) continue;
          block = side_by_side<Real>(block, find.point);
          known = block.template cast<float>();
          idle = 0;
        }
      }
    }
    return block;
  }

  bool accept(Find<Real>& find, const Matrix<Real>& block) {
    const auto repeated = [&] {
      return block.cols() > 0 && inner<Real>(block, find.point).cwiseAbs().maxCoeff() > same_component;
    };
    if (repeated()) return false;
    if (find.miss < promising_miss && (care_ != Care::quick || !find.settled)) {
      if (tensors_.size() == 0) tensors_ = basis_tensors(space_);
      find = sharpened(std::move(find), *packing_, tensors_);
      if (repeated()) return false;
    }
    if (find.miss < nearest_.miss) nearest_ = find;
    return find.miss < allowed_miss_;
  }

  /// The basis as `sharpened` takes it.
  [[nodiscard]] Matrix<Real> basis_tensors(const ColumnSpace<Real>& space) const {
    const Vector<Real> roots = packing_->multiplicities<Real>(packing_->row_degree()).cwiseSqrt();
    return scaled_columns<Real>(space.stacked.topRows(space.height).transpose(), roots.cwiseInverse());
  }

  /// Deflation amplifies the errors of its block. Finishing each find in the whole space keeps them from compounding.
  void resharpen(Matrix<Real>& block) const {
    const Matrix<Real> tensors = basis_tensors(*whole_);
    for (Index j = 0; j < block.cols(); ++j) block.col(j) = sharpened<Real>({block.col(j)}, *packing_, tensors).point;
  }

  const ColumnSpace<Real>* whole_;
  ColumnSpace<Real> space_;  ///< What is left of it.
  const Packing* packing_;
  Care care_;
  Real tolerance_;
  Real allowed_miss_;
  std::vector<Ascent> ascents_;  ///< One for each thread.
  Matrix<Real> tensors_;         ///< The `basis_tensors` of what is left, once they are needed.
  Find<Real> nearest_;           ///< The best find since the last block.
};

}  // namespace fewdim::detail
