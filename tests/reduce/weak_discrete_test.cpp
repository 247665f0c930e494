#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "credent/mixture/probes.hpp"
#include "credent/reduce/reduce.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/reduce/examples.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

class WeakDiscrete : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(WeakDiscrete);

TEST_P(WeakDiscrete, LowersTheDistanceOverEachFamilyAndKeepsTheMoments) {
  const GaussianMixture f = scattered(2, 10, 1);
  const GaussianMixture start = reduce(context(), f, {ReduceMethod::runnalls, 3}).mixture;
  for (const ProbeFamily family : {ProbeFamily::gaussian, ProbeFamily::cells, ProbeFamily::moments,
                                   ProbeFamily::segments, ProbeFamily::windows}) {
    const Probes probes = place_probes(context(), {f}, {family, 64});
    const GaussianMixture g = reduce(context(), f,
                                     {.method = ReduceMethod::wd,
                                      .components = 3,
                                      .iterations = 6,
                                      .probes = {.given = probes}})
                                  .mixture;
    EXPECT_LT(probe_distance(context(), f, g, probes).distance,
              0.9 * probe_distance(context(), f, start, probes).distance);
    expect_same_moments(g, f, 1e-12);  // rounding
  }
}

TEST(WeakDiscreteMethod, HalvesTheClosedFormDistanceOfRunnalls) {
  Context context;
  const GaussianMixture f = scattered(1, 40, 2);
  const auto error = [&](ReduceMethod method) {
    return reduce(context, f,
                  {.method = method,
                   .components = 8,
                   .weak = scattered_options(1),
                   .measure_error = true})
        .summary.error.value_or(1);
  };
  EXPECT_LT(error(ReduceMethod::wd), 0.5 * error(ReduceMethod::runnalls));
}

TEST(WeakDiscreteMethod, SurvivesAwkwardComponentsFarFromTheOrigin) {
  Context context;
  const Eigen::MatrixXd thin{{1, 1 - 1e-13}, {1 - 1e-13, 1}};
  const GaussianMixture f(
      column({1, 1, 0, 1e-300, 0.5, 0.2}),
      Eigen::MatrixXd{{0, 0}, {0, 0}, {9, 9}, {3, 0}, {1, 2}, {2, 1}}.array() + 5e6,
      std::vector<Eigen::MatrixXd>(6, thin));
  for (const int count : {1, 2, 5, 9}) {
    const GaussianMixture g = reduce(context, f, {ReduceMethod::wd, count}).mixture;
    EXPECT_LE(g.size(), count);
    expect_same_moments(g, f, 1e-7);  // the means are rounded to 1e-9
  }
}

}  // namespace
}  // namespace credent::test
