#include <gtest/gtest.h>

#include "tests/localize/robot.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

class LocalizerOnDevice : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(LocalizerOnDevice);

TEST_P(LocalizerOnDevice, FollowsTheRobotWithEitherBeamModel) {
  for (const BeamModel model : {BeamModel::likelihood_field, BeamModel::ray_cast}) {
    Robot robot =
        started(context(),
                {.particles = 1000, .search = false, .laser = {.model = model, .beams = 22}}, 0.1);
    EXPECT_LT(robot.circle(6), 0.1);
    EXPECT_FALSE(robot.localizer.estimate().lost);
  }
}

TEST_P(LocalizerOnDevice, SearchesAsTheCpuDoes) {
  if (GetParam().name == "Sse2") GTEST_SKIP() << "SSE2 rounds each product";
  Context cpu({.device = DeviceChoice::cpu});
  const auto found = [](Context& context) {
    Localizer localizer(context, flat.map(0.1), {.particles = 2000});
    return localizer.update({}, flat.scan(in_first_room(0))).pose;
  };
  // The particles are the same, and only the order of the sums differs.
  EXPECT_LT(miss(found(context()), found(cpu)), 1e-4);
}

}  // namespace
}  // namespace credent::test
