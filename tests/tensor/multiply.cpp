#include <fewdim/random.hpp>
#include <fewdim/tensor/detail/multiply.hpp>

#include "catch.hpp"

namespace multiply_test {

using namespace fewdim;

TEMPLATE_TEST_CASE("The tiled product is Eigen's, at the edges of tiles and on either kernel", "[tensor]", float,
                   double) {
  using Kernel = detail::TileKernel<TestType>;
  const Kernel kernel = GENERATE(Kernel::portable(), Kernel::widest());
  const Index rows = GENERATE(1, 16, 32, 53);
  const Index cols = GENERATE(1, 6, 11);
  const Index depth = GENERATE(0, 7);
  Random random;
  const Matrix<TestType> left = random.gaussian<TestType>(rows, depth).transpose();
  const Matrix<TestType> right = random.gaussian<TestType>(depth, cols);
  Matrix<TestType> out = random.gaussian<TestType>(rows + 1, cols);
  Matrix<TestType> expected = out;
  expected.topRows(rows) -= left.transpose().lazyProduct(right);
  detail::multiply_tiles<TestType>({.out = out.topRows(rows),
                                    .left = {left, true},
                                    .right = {right, false},
                                    .depth = depth,
                                    .factor = -1,
                                    .add = true},
                                   kernel);
  CHECK(out.isApprox(expected));
}

}  // namespace multiply_test
