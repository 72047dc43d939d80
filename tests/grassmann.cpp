#include <fewdim/grassmann.hpp>

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "catch.hpp"

namespace grassmann_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double right_angle = std::numbers::pi / 2;

template <typename Scalar>
Scalar departure_from_frame(const Matrix<Scalar>& frame) {
  return (frame.transpose() * frame - Matrix<Scalar>::Identity(frame.cols(), frame.cols())).norm();
}

/// Two frames whose spans meet at the given angles by construction, each in a random basis of its span.
std::pair<MatrixXd, MatrixXd> frames_at(const VectorXd& angles, Random& random) {
  const Index r = angles.size();
  const MatrixXd axes = random_frame<double>(2 * r + 3, 2 * r, random);
  MatrixXd turned(axes.rows(), r);
  for (Index j = 0; j < r; ++j)
    turned.col(j) = std::cos(angles(j)) * axes.col(j) + std::sin(angles(j)) * axes.col(r + j);
  return {axes.leftCols(r) * random_frame<double>(r, r, random), turned * random_frame<double>(r, r, random)};
}

TEMPLATE_TEST_CASE("Every move on the Grassmannian keeps its invariants", "[grassmann]", float, double, long double) {
  using Frame = Matrix<TestType>;
  const TestType tolerance = 200 * std::numeric_limits<TestType>::epsilon();
  const Index n = GENERATE(5, 300);
  const Index r = GENERATE(1, 4);
  const auto length = static_cast<TestType>(GENERATE(0.0, 1e-8, 0.7));
  CAPTURE(n, r, length);
  Random random;
  const Frame frame = random_frame<TestType>(n, r, random);
  Frame tangent = project_to_tangent(frame, random.gaussian<TestType>(n, r));
  CHECK(Frame(frame.transpose() * tangent).norm() < tolerance * tangent.norm());
  tangent *= length / tangent.norm();

  const Frame moved = geodesic(frame, tangent);
  CHECK(departure_from_frame(frame) < tolerance);
  CHECK(departure_from_frame(moved) < tolerance);
  CHECK(departure_from_frame(retract(frame, tangent)) < tolerance);
  CHECK(std::abs(principal_angles(frame, moved).norm() - length) < tolerance);
  CHECK((logarithm(frame, moved) - tangent).norm() < tolerance);

  const Vector<TestType> within = random_frame<TestType>(r, 1, random);
  const Vector<TestType> outward = project_to_tangent(frame, random.gaussian<TestType>(n, 1)).normalized();
  Frame turned = frame;
  turn_frame(turned, within, outward, length);
  CHECK((turned - geodesic(frame, outward * within.transpose(), -length)).norm() < tolerance);
}

TEST_CASE("Angles and distances are accurate near zero and near a right angle", "[grassmann]") {
  Random random;
  const VectorXd angles{{0, 1e-12, 1e-8, 0.3, 0.3, right_angle - 1e-9, right_angle}};
  const auto [first, second] = frames_at(angles, random);
  CHECK((principal_angles(first, second) - angles).norm() < 1e-14);
  CHECK((principal_angles(second, first) - angles).norm() < 1e-14);
  CHECK_THAT(chordal_distance(first, second), WithinRel(angles.array().sin().matrix().norm(), 1e-14));
  const MatrixXd best_rotation = polar_factor<double>(second.transpose() * first);
  CHECK_THAT(procrustes_distance(first, second), WithinRel((first - second * best_rotation).norm(), 1e-14));
  CHECK(chordal_distance(geodesic(first, logarithm(first, second)), second) < 1e-14);

  const auto close = frames_at(VectorXd::Constant(1, 1e-11), random);
  CHECK_THAT(chordal_distance(close.first, close.second), WithinRel(1e-11, 1e-4));
  CHECK_THAT(procrustes_distance(close.first, close.second), WithinRel(1e-11, 1e-4));
}

TEST_CASE("Principal angles take any expression, and frames of different widths", "[grassmann]") {
  const MatrixXd axes = MatrixXd::Identity(3, 3);
  const Eigen::Vector3f slanted(0.6F, 0, 0.8F);
  CHECK_THAT(principal_angles(slanted, axes.leftCols(2))(0), WithinAbs(std::acos(0.6), 1e-7));
  CHECK(principal_angles(-axes.transpose(), axes).isZero());
  CHECK(principal_angles(axes.leftCols(0), axes).size() == 0);
  CHECK(principal_angles(axes.col(0), axes.col(1))(0) == right_angle);
}

TEST_CASE("The retraction leaves the geodesic at third order", "[grassmann]") {
  Random random;
  const MatrixXd frame = random_frame<double>(9, 3, random);
  const MatrixXd tangent = project_to_tangent(frame, random.gaussian<double>(9, 3));
  const auto gap = [&](double t) { return (retract(frame, t * tangent) - geodesic(frame, tangent, t)).norm(); };
  CHECK_THAT(std::log10(gap(1e-3) / gap(1e-4)), WithinAbs(3, 0.01));
}

TEST_CASE("The polar factor is the frame of a polar decomposition, at any scale and rank", "[grassmann]") {
  Random random;
  const double scale = GENERATE(1e-200, 1.0, 1e200);
  MatrixXd matrix = random.gaussian<double>(8, 3);
  SECTION("as drawn") {}
  SECTION("repeated column") { matrix.col(2) = matrix.col(0); }
  SECTION("all ones") { matrix.setOnes(); }
  SECTION("zero") { matrix.setZero(); }
  const MatrixXd frame = polar_factor<double>(scale * matrix);
  const MatrixXd stretch = frame.transpose() * matrix;
  CHECK(departure_from_frame(frame) < 1e-14);
  CHECK((frame * stretch - matrix).norm() < 1e-14);
  CHECK((stretch - stretch.transpose()).norm() < 1e-14);
  CHECK(stretch.diagonal().minCoeff() >= 0);
}

TEST_CASE("The polar factor keeps the span when rows differ by thirty decades", "[grassmann]") {
  const MatrixXd graded{{3e15, 5e15}, {1e-15, 2e-15}, {0, 0}};
  CHECK(chordal_distance(polar_factor(graded), MatrixXd::Identity(3, 2)) < 1e-14);
}

TEST_CASE("Random frames are uniform", "[grassmann]") {
  constexpr int draws = 4000;
  Random random;
  MatrixXd mean = MatrixXd::Zero(5, 2);
  MatrixXd projector = MatrixXd::Zero(5, 5);
  for (int draw = 0; draw < draws; ++draw) {
    const MatrixXd frame = random_frame<double>(5, 2, random);
    mean += frame / draws;
    projector += frame * frame.transpose() / draws;
  }
  CHECK(mean.cwiseAbs().maxCoeff() < 0.03);
  CHECK((projector - 0.4 * MatrixXd::Identity(5, 5)).cwiseAbs().maxCoeff() < 0.02);
}

TEST_CASE("Frames of the wrong shape are refused", "[grassmann]") {
  Random random;
  const MatrixXd frame = random_frame<double>(4, 2, random);
  CHECK_REFUSED(random_frame<double>(2, 3, random), "3 columns in 2 dimensions");
  CHECK_REFUSED(principal_angles(frame, random_frame<double>(5, 2, random)), "4 and 5");
  CHECK_REFUSED(geodesic(frame, MatrixXd::Zero(4, 1)), "4 x 2 and 4 x 1");
}

}  // namespace grassmann_test
