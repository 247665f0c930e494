// The localizer's defaults on the public laser logs, which are found through CREDENT_DATA.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>

#include "tests/localize/carmen_runs.hpp"

namespace credent {
namespace {

class LocalizerOnLog : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, LocalizerOnLog, testing::Values("intel", "csail", "fr079"),
                         [](const auto& log) { return std::string(log.param); });

TEST_P(LocalizerOnLog, FollowsFindsAndRecovers) {
  const char* data = std::getenv("CREDENT_DATA");
  const auto folder = std::filesystem::path(data != nullptr ? data : "") / "filter/carmen";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "CREDENT_DATA lacks " << folder;
  const std::string name = GetParam();
  const test::Building building(folder, name);
  Context context({.device = DeviceChoice::cpu, .threads = 1});

  const test::TrackedLog run = test::track_log(context, building, {});
  EXPECT_LE(run.rmse, name == "fr079" ? 0.06 : 0.04);
  EXPECT_LT(run.counts.lost_scans, run.counts.scans / 100);
  EXPECT_EQ(run.counts.recoveries, 0);

  EXPECT_GE(test::global_trials(context, building, {.particles = 20'000}), 17);
  if (name == "intel") {
    EXPECT_EQ(test::global_trials(context, building, {.particles = 200'000}), 20);
  }
  const auto trials = test::kidnappings(context, building, run, 20, {});
  EXPECT_GE(std::count_if(trials.begin(), trials.end(), std::mem_fn(&test::Kidnapping::passes)),
            18);
}

}  // namespace
}  // namespace credent
