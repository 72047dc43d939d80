#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>

#include <array>
#include <future>
#include <stdexcept>
#include <thread>

#include "catch.hpp"
#include "scores.hpp"

namespace threads_test {

using namespace fewdim;
using Eigen::VectorXd;

/// Large enough that its sums are split.
struct Problem {
  Link link = Link::random(2, 2);
  PlantedPolynomial<double> planted{150, link};
  Samples<double> rows = planted.table(4000);

  [[nodiscard]] auto fit(const Options& options) const {
    return learn_low_rank_polynomial(rows.X, rows.y, given(link, options));
  }
  [[nodiscard]] VectorXd predictions(int threads) const {
    return fit({.threads = threads}).model.predict(rows.X, threads);
  }
};

TEST_CASE_METHOD(Problem, "The same count of threads gives the same bits, and any count the same answer", "[threads]") {
  const int threads = GENERATE(2, 3);
  const VectorXd first = predictions(threads);
  CHECK(predictions(threads) == first);
  CHECK(first.isApprox(rows.y, 1e-9));
}

TEST_CASE_METHOD(Problem, "Two fits at once do not disturb each other", "[threads]") {
  auto other = std::async(std::launch::async, [&] { return predictions(2); });
  const VectorXd own = predictions(2);
  CHECK(other.get() == own);
}

TEST_CASE_METHOD(Problem, "The callback runs on the caller's thread, and its exception reaches the caller",
                 "[threads]") {
  std::thread::id called_on;
  const auto callback = [&](const Progress& progress) {
    called_on = std::this_thread::get_id();
    if (progress.iteration == 2) throw std::domain_error("enough");
    return true;
  };
  CHECK_THROWS_AS(fit({.threads = 2, .callback = callback}), std::domain_error);
  CHECK(called_on == std::this_thread::get_id());
}

#ifdef _OPENMP
TEST_CASE_METHOD(Problem, "A fit inside the caller's own parallel region runs on that thread alone", "[threads]") {
  std::array<VectorXd, 2> results;
#pragma omp parallel for num_threads(2)
  for (VectorXd& result : results) result = predictions(0);  // NOLINT(openmp-exception-escape): it would fail the test.
  CHECK(results[0] == predictions(1));
  CHECK(results[1] == results[0]);
}

TEST_CASE_METHOD(Problem, "A fit leaves OpenMP's settings as they were", "[threads]") {
  const int before = omp_get_max_threads();
  CHECK(fit({.threads = before + 1}).summary.converged());
  CHECK(omp_get_max_threads() == before);
}
#endif

}  // namespace threads_test
