#include "learning.hpp"

#include <fewdim/learn.hpp>

#include <utility>

namespace fewdim::program {

Learned learn(const Runs& runs, std::span<const Index> rows, Index inputs, const Options& options) {
  return runs.view(rows, inputs, [&]<DenseMatrix Inputs>(const Inputs& x) {
    using Scalar = Inputs::Scalar;
    const Vector<Scalar> y = runs.copy_column(rows, inputs).cast<Scalar>();
    auto fit = learn_low_rank_polynomial(x, y, options);
    return Learned{.polynomial = LowRankPolynomial<double>(fit.model.parts()), .summary = std::move(fit.summary)};
  });
}

}  // namespace fewdim::program
