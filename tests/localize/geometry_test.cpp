#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "credent/core/error.hpp"
#include "credent/localize/occupancy_map.hpp"

namespace credent {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;

TEST(Pose, ComposesInTheFrameOfTheFirstAndBetweenUndoesIt) {
  const Pose from{5e6, 2, quarter_turn};
  const Pose to = compose(from, {3, 1, 3});
  // A double resolves 1e-9 m at 5e6 m.
  EXPECT_NEAR(to.x, 5e6 - 1, 1e-9);
  EXPECT_NEAR(to.y, 5, 1e-9);
  EXPECT_NEAR(to.heading, 3 - 3 * quarter_turn, 1e-9);
  const Pose step = between(from, to);
  EXPECT_NEAR(step.x, 3, 1e-9);
  EXPECT_NEAR(step.y, 1, 1e-9);
  EXPECT_NEAR(step.heading, 3, 1e-9);
}

TEST(Scan, HasAReturnOnlyWithinItsLimits) {
  Scan scan{.range_min = 0.1, .range_max = 5.6};
  scan.ranges = {NAN, INFINITY, -INFINITY, 0, -1, 0.09F, 5.6F, 0.1F, 5.5F};
  for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
    EXPECT_EQ(scan.has_return(beam), beam >= 7) << beam;
  }
  EXPECT_FALSE((Scan{.ranges = {INFINITY}}.has_return(0)));
}

TEST(OccupancyMap, FindsCellsUnderATurnedOrigin) {
  const OccupancyMap map(3, 2, 0.5, {10, 20, quarter_turn}, {0, 0, 0, -1, 50, 100});
  const auto cell = map.cell_of(9.25, 21.25).value_or(OccupancyMap::Cell{});
  EXPECT_EQ(map.at(cell.column, cell.row), OccupancyMap::occupied);
  EXPECT_FALSE(map.cell_of(10.25, 20.25));
  EXPECT_FALSE(map.cell_of(NAN, 20.25));
  EXPECT_EQ(map.count(OccupancyMap::free), 3);
}

TEST(OccupancyMap, RefusesWhatIsNoGrid) {
  EXPECT_THROW(OccupancyMap(0, 1, 1, {}, {}), InvalidArgument);
  EXPECT_THROW(OccupancyMap(2, 1, 1, {}, {0}), InvalidArgument);
  EXPECT_THROW(OccupancyMap(1, 1, 0, {}, {0}), InvalidArgument);
  EXPECT_THROW(OccupancyMap(1, 1, 1, {NAN, 0, 0}, {0}), InvalidArgument);
  EXPECT_THROW(OccupancyMap(1, 1, 1, {}, {101}), InvalidArgument);
}

}  // namespace
}  // namespace credent
