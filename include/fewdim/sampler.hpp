#pragma once

/// Sources that hand out samples (x, y) on request.

#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <cstdint>
#include <format>
#include <functional>
#include <ranges>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace fewdim {

/// `draw` fills the first rows of X and y, and returns how many. Zero means that there are no more samples.
template <typename T>
concept Sampler =
    std::floating_point<typename T::Scalar> &&
    requires(T& sampler, Eigen::Ref<RowMatrix<typename T::Scalar>> X, Eigen::Ref<Vector<typename T::Scalar>> y) {
      { sampler.dimension() } -> std::convertible_to<Index>;
      { sampler.draw(X, y) } -> std::convertible_to<Index>;
    };

/// A stream of its own for a sampler's inputs. Were it `Random(seed)`, the first inputs would repeat any direction
/// drawn from the same seed, and be wild outliers along it.
inline Random input_stream(std::uint64_t seed) { return Random(Random(seed).bits()); }

/// Calls a function on independent standard Gaussian inputs, without end.
template <std::floating_point Real = double>
class FunctionSampler {
 public:
  using Scalar = Real;
  using Function = std::function<Scalar(const Vector<Scalar>&)>;

  FunctionSampler(Index dimension, std::type_identity_t<Function> function, std::uint64_t seed = default_seed)
      : function_(std::move(function)), random_(input_stream(seed)) {
    if (dimension < 1) throw std::invalid_argument(std::format("a sampler needs inputs, but has {}", dimension));
    input_.resize(dimension);
  }

  [[nodiscard]] Index dimension() const { return input_.size(); }

  Index draw(Eigen::Ref<RowMatrix<Scalar>> X, Eigen::Ref<Vector<Scalar>> y) {
    for (Index i = 0; i < X.rows(); ++i) {
      for (Scalar& entry : input_) entry = static_cast<Scalar>(random_.normal());
      X.row(i) = input_.transpose();
      y(i) = function_(input_);
    }
    return X.rows();
  }

 private:
  Function function_;
  Random random_;
  Vector<Scalar> input_;
};

enum class Rounds : std::uint8_t {
  once,        ///< Each row once, in order. Then the sampler is dry.
  reshuffled,  ///< Each row once in every round, in a new order, without end.
};

/// Hands out the rows of a table. It refers to named matrices, which must outlive it, and keeps temporaries such as
/// blocks and maps. Neither is copied.
template <typename Inputs, typename Responses>
  requires DenseMatrix<std::remove_cvref_t<Inputs>> && DenseMatrix<std::remove_cvref_t<Responses>>
class TableSampler {
 public:
  using Scalar = std::remove_cvref_t<Inputs>::Scalar;

  TableSampler(Inputs X, Responses y, Rounds rounds = Rounds::once, std::uint64_t seed = default_seed)
      : inputs_(std::forward<Inputs>(X)), responses_(std::forward<Responses>(y)), rounds_(rounds), random_(seed) {
    if (inputs_.rows() != responses_.size()) {
      throw std::invalid_argument(std::format("X has {} rows, but y has {}", inputs_.rows(), responses_.size()));
    }
    order_ = std::views::iota(Index{0}, inputs_.rows()) | std::ranges::to<std::vector>();
  }

  [[nodiscard]] Index dimension() const { return inputs_.cols(); }

  Index draw(Eigen::Ref<RowMatrix<Scalar>> X, Eigen::Ref<Vector<Scalar>> y) {
    Index count = 0;
    for (; count < X.rows() && next_ < order_.size(); ++count) {
      if (rounds_ == Rounds::reshuffled && next_ == 0) random_.shuffle(order_);
      const Index row = order_[next_++];
      X.row(count) = inputs_.row(row);
      y(count) = static_cast<Scalar>(responses_(row));
      if (rounds_ == Rounds::reshuffled && next_ == order_.size()) next_ = 0;
    }
    return count;
  }

 private:
  Inputs inputs_;
  Responses responses_;
  Rounds rounds_;
  Random random_;
  std::vector<Index> order_;
  std::size_t next_ = 0;
};

template <typename Inputs, typename Responses, typename... Rest>
TableSampler(Inputs&&, Responses&&, Rest...) -> TableSampler<Inputs, Responses>;

}  // namespace fewdim
