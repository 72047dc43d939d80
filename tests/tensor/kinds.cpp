#include <fewdim/tensor.hpp>

#include <array>
#include <cmath>
#include <limits>
#include <mdspan>
#include <utility>
#include <vector>

#include "catch.hpp"
#include "dense_tensor.hpp"
#include "planted_tensor.hpp"

namespace kinds_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Stored = SymmetricTensor<double>;

static_assert(Tensor<SymmetricTensor<float>> && Tensor<ComponentTensor<float>> && Tensor<MomentTensor<float>>);
static_assert(!std::constructible_from<MomentTensor<double>, MatrixXd, Index>, "it would view a temporary");

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

void check_contractions(const Tensor auto& tensor, const VectorXd& entries) {
  const Index order = tensor.order();
  const MatrixXd points = Random(5).gaussian<double>(tensor.dimension(), 19);  // whole registers, and a rest
  const VectorXd values = tensor.values(points);
  const MatrixXd vectors = tensor.vectors(points);
  const auto matrices = tensor.matrices(points);
  for (const Index j : {0, 9, 18}) {
    const VectorXd point = points.col(j);
    const MatrixXd& matrix = matrices.at(static_cast<std::size_t>(j));
    CHECK_THAT(values(j), WithinRel(dense::contracted(entries, point, order)(0), 1e-9));
    CHECK(VectorXd(vectors.col(j)).isApprox(dense::contracted(entries, point, order - 1), 1e-11));
    CHECK(VectorXd(matrix.reshaped()).isApprox(dense::contracted(entries, point, order - 2), 1e-11));
  }
}

VectorXd entries_of(const Stored& tensor) {
  const auto entries = tensor.to_dense();
  return VectorXd::Map(entries.data(), std::ssize(entries));
}

TEST_CASE("Stored tensors and sums of components contract as their dense entries do", "[tensor]") {
  const Index n = GENERATE(1, 2, 5);
  const Index order = GENERATE(3, 4, 5, 6, 7);
  const auto sum = planted::tensor({n, 7, order}, 1, planted::Weights::mixed_signs);
  const VectorXd entries = dense::sum_of_powers(sum.weights(), sum.components(), order);
  const auto stored = Stored::from_dense(dense::span_of(entries), n, order);
  check_contractions(sum, entries);
  check_contractions(stored, entries);
  CHECK(entries_of(stored).isApprox(entries));
  CHECK(entries_of(sum.stored()).isApprox(entries));
  CHECK_THAT(stored.norm(), WithinRel(entries.norm(), 1e-12));
  CHECK_THAT(tensor_norm(sum), WithinRel(entries.norm(), 0.4));
}

TEST_CASE("A moment is the mean power of the rows, in any layout", "[tensor]") {
  const Index order = GENERATE(3, 4, 5);
  const MatrixXd x = Random().gaussian<double>(300, 3).array() + 0.5;
  const RowMatrix<double> row_major = x;
  const VectorXd entries = dense::sum_of_powers(VectorXd::Constant(300, 1.0 / 300), x.transpose(), order);
  check_contractions(MomentTensor(x, order), entries);
  check_contractions(MomentTensor(row_major, order), entries);
  CHECK(entries_of(MomentTensor(x, order).stored()).isApprox(entries));
}

TEST_CASE("The cumulants of independent sources add up", "[tensor]") {
  // Every outcome of three fair coins and one with odds of 1 to 3, so that the rows are the exact distribution.
  MatrixXd sources(32, 4);
  for (Index row = 0; row < 32; ++row)
    sources.row(row) << static_cast<double>(row % 2), static_cast<double>(row / 2 % 2),
        static_cast<double>(row / 4 % 2), row < 8 ? 1 : 0;
  const auto [order, fair, biased] = GENERATE(table<Index, double, double>(
      {{3, 0, 3.0 / 32}, {4, -1.0 / 8, -3.0 / 128}, {5, 0, -15.0 / 128}, {6, 1.0 / 4, -39.0 / 512}}));
  const MatrixXd mixing = Random().gaussian<double>(3, 4);
  const MatrixXd x = sources.lazyProduct(mixing.transpose());
  const VectorXd entries = dense::sum_of_powers(VectorXd{{fair, fair, fair, biased}}, mixing, order);
  const MomentTensor cumulant(x, order, Statistic::cumulant);
  check_contractions(cumulant, entries);
  CHECK(entries_of(cumulant.stored()).isApprox(entries, 1e-11));
}

TEST_CASE("An entry is the same under any order of its indices", "[tensor]") {
  Stored tensor(3, 4);
  tensor[2, 0, 1, 0] = 5;
  CHECK(std::as_const(tensor)[0, 0, 1, 2] == 5);
  CHECK(entries_of(tensor).sum() == 12 * 5);
  CHECK_REFUSED((tensor[0, 0, 0, 3]), "no entry (0, 0, 0, 3)");
  CHECK_REFUSED((tensor[0, 0, 0]), "no entry (0, 0, 0)");
}

TEST_CASE("A tensor is read from a view of any layout", "[tensor]") {
  const auto tensor = planted::tensor({4, 3, 3}).stored();
  const auto entries = tensor.to_dense();
  CHECK(Stored::from_dense(std::mdspan(entries.data(), 4, 4, 4)).packed() == tensor.packed());

  using Extents = std::dextents<int, 3>;
  const std::layout_stride::mapping corner(Extents(2, 2, 2), std::array{16, 4, 1});
  CHECK(Stored::from_dense(std::mdspan(entries.data(), corner)).packed() == tensor.packed().head(4));
  CHECK_REFUSED(Stored::from_dense(std::mdspan(entries.data(), 4, 2, 8)), "axis 1 has 2");
}

TEST_CASE("Bad entries are refused with the cause and the index", "[tensor]") {
  const double scale = GENERATE(1e-200, 1.0, 1e200);
  std::vector<double> entries(27, scale);
  entries[5] *= 1 + 1e-15;
  CHECK_NOTHROW(Stored::from_dense(entries, 3, 3));
  entries[5] *= 1 + 1e-8;
  CHECK_REFUSED(Stored::from_dense(entries, 3, 3), "not symmetric: entry (0, 1, 2)");
  entries[21] = not_a_number;
  CHECK_REFUSED(Stored::from_dense(entries, 3, 3), "(2, 1, 0) is not finite: it is NaN");
  entries[21] = std::numeric_limits<double>::infinity();
  CHECK_REFUSED(Stored::from_dense(entries, 3, 3), "(2, 1, 0) is not finite: it is infinite");
  CHECK_REFUSED(Stored::from_dense(entries, 3, 4), "81 entries, not 27");
}

TEST_CASE("Bad shapes are refused", "[tensor]") {
  CHECK_REFUSED(Stored(0, 4), "dimension of 1 or more");
  CHECK_REFUSED(Stored(3, 2), "order must be from 3");
  CHECK_REFUSED(Stored(1000, 4), "ComponentTensor");
  CHECK_REFUSED(Stored::from_dense({}, std::numeric_limits<Index>::max(), 24), "too large to store");
  CHECK_REFUSED(Stored(3, 4).vectors(MatrixXd::Ones(2, 1)), "2 coordinates");
  CHECK_REFUSED(ComponentTensor<double>(VectorXd::Ones(2), MatrixXd::Ones(3, 4), 4), "2 weights for 4 components");
  CHECK_REFUSED(ComponentTensor<double>(VectorXd{{1, not_a_number}}, MatrixXd::Ones(3, 2), 4), "component 1");

  MatrixXd x(0, 3);
  CHECK_REFUSED(MomentTensor(x, 4), "no rows");
  x.setOnes(5, 3);
  x(4, 1) = not_a_number;
  CHECK_REFUSED(MomentTensor(x, 4), "row 4, column 1");
}

}  // namespace kinds_test
