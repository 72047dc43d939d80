#include <fewdim/detail/gram.hpp>
#include <fewdim/random.hpp>

#include "catch.hpp"

namespace gram_test {

using namespace fewdim;

TEST_CASE("The lower triangle of A^T A is Eigen's, for narrow and wide A", "[gram]") {
  const Index rows = GENERATE(1, 37);
  const Index cols = GENERATE(3, 47, 48, 71);
  const Index first_row = GENERATE(0, 2);
  const Matrix<double> a = Random().gaussian<double>(rows, cols);
  Matrix<double> sum = Matrix<double>::Ones(cols, cols);
  detail::add_gram<double>(a, sum, first_row);
  const Matrix<double> expected = a.transpose().lazyProduct(a).array() + 1;
  const Matrix<double> error = (sum - expected).triangularView<Eigen::Lower>();
  CHECK(error.bottomRows(cols - first_row).norm() < 1e-12);
}

}  // namespace gram_test
