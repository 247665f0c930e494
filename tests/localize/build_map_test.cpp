#include "credent/localize/build_map.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/localize/hall_log.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

int value_at(const OccupancyMap& map, double x, double y) {
  const OccupancyMap::Cell cell = map.cell_of(x, y).value();
  return map.at(cell.column, cell.row);
}

/// From the middle of the cell of 1 m at the origin to that of another.
LogRecord beam_to(int x, int y) {
  return {.pose = Pose{0.5, 0.5, std::atan2(y, x)},
          .scan = {.ranges = {static_cast<float>(std::hypot(x, y))}}};
}

TEST(BuildMap, TracesTheCellsOfBresenhamsLineInEveryDirection) {
  for (int x = -12; x <= 12; ++x) {
    for (int y = -12; y <= 12; ++y) {
      if (x == 0 && y == 0) continue;
      const OccupancyMap map = build_map(std::vector{beam_to(x, y)}, {.resolution = 1}).map;
      int steps = 0;
      for (int c = 0, r = 0, error = std::abs(x) - std::abs(y); c != x || r != y; ++steps) {
        ASSERT_EQ(value_at(map, c + 0.5, r + 0.5), OccupancyMap::free) << x << ", " << y;
        const int twice = 2 * error;
        if (twice > -std::abs(y)) error -= std::abs(y), c += x > 0 ? 1 : -1;
        if (twice < std::abs(x)) error += std::abs(x), r += y > 0 ? 1 : -1;
      }
      ASSERT_EQ(value_at(map, x + 0.5, y + 0.5), OccupancyMap::occupied);
      ASSERT_EQ(map.count(OccupancyMap::free), steps);
    }
  }
}

TEST(BuildMap, OccupiesACellWhereMoreThanTheShareOfItsBeamsEnd) {
  std::vector scans{beam_to(2, 0), beam_to(5, 0), beam_to(5, 0)};
  EXPECT_EQ(value_at(build_map(scans, {.resolution = 1}).map, 2.5, 0.5), OccupancyMap::occupied);
  scans.push_back(beam_to(5, 0));
  const BuiltMap built = build_map(scans, {.resolution = 1});
  EXPECT_EQ(value_at(built.map, 2.5, 0.5), OccupancyMap::free);
  EXPECT_EQ(built.agreement, 0.75);
  EXPECT_EQ(build_map(scans, {.max_range = 5}).beams, 1);
  EXPECT_EQ(build_map(scans, {.every = 3}).scans, 2);
}

TEST(BuildMap, FindsTheWallsOfAHallHoweverTheLaserIsMounted) {
  for (const MapOptions& options : {MapOptions{}, {.mount = {0.3, -0.1, 2}, .upside_down = true}}) {
    const BuiltMap built = build_map(hall::drive(126, options.mount, options.upside_down), options);
    EXPECT_EQ(built.map.origin(), (Pose{-5, -4, 0}));
    EXPECT_EQ(value_at(built.map, -3.975, 0.01), OccupancyMap::occupied);
    EXPECT_EQ(value_at(built.map, 0.01, 0.325), OccupancyMap::occupied);
    EXPECT_EQ(value_at(built.map, -3, 1), OccupancyMap::free);
    EXPECT_EQ(value_at(built.map, 0, 0), OccupancyMap::unknown);
    EXPECT_EQ(value_at(built.map, -4.2, 0), OccupancyMap::unknown);
    EXPECT_GT(built.agreement, 0.99);
  }
}

TEST(BuildMap, GivesTheSameCellsFarFromTheOrigin) {
  std::vector<LogRecord> scans = hall::drive(60);
  // Off the edges of cells, across which the rounding of 1e-9 m could move a pose.
  for (LogRecord& record : scans) record.pose = compose({0.001, 0.001, 0}, *record.pose);
  const OccupancyMap near = build_map(scans).map;
  for (LogRecord& record : scans) record.pose = compose({5e6, -5e6, 0}, *record.pose);
  const OccupancyMap far = build_map(scans).map;
  EXPECT_EQ(far.origin().x, near.origin().x + 5e6);
  EXPECT_TRUE(std::ranges::equal(far.cells(), near.cells()));
}

TEST(BuildMap, NamesWhatKeepsItFromMakingAMap) {
  std::vector scans{beam_to(2, 0), beam_to(3, 0)};
  EXPECT_REJECTED(build_map(scans, {.resolution = 0}), "resolution must be positive");
  EXPECT_REJECTED(build_map(scans, {.every = 0}), "at least 1");
  EXPECT_REJECTED(build_map(scans, {.hit_share = 1}), "under 1");
  EXPECT_REJECTED(build_map(scans, {.max_range = 1}), "no scan has a return nearer than 1 m");
  scans[1].pose->x = 1e9;
  EXPECT_REJECTED(build_map(scans), "check the poses, or use larger cells");
  scans[1].pose.reset();
  EXPECT_REJECTED(build_map(scans), "scan 2 has no pose");
}

TEST(RangeErrors, AreMeasuredMinusMappedRanges) {
  // Turned so that the wall, the grid's last column, faces y = 14 from above.
  const OccupancyMap map(3, 1, 2, {1, 10, 90 * hall::degree}, {0, 0, 100});
  const std::vector<LogRecord> scans{
      {.pose = Pose{0, 11, 90 * hall::degree},
       .scan = {.angles = {0, 0.25, 0, 3}, .ranges = {3.25F, 3, 1, 3}}}};
  const Eigen::MatrixXd errors = range_errors(map, scans);
  ASSERT_EQ(errors.rows(), 2);
  EXPECT_TRUE(errors.isApprox(Eigen::MatrixXd{{3.25, 0.25}, {3, 3 - 3 / std::cos(0.25)}}, 1e-12));
}

bool within_two_cells_of_a_wall(const OccupancyMap& map, const Pose& point) {
  const auto cell = map.cell_of(point.x, point.y);
  for (int i = 0; cell && i < 25; ++i) {
    const int column = cell->column + i % 5 - 2;
    const int row = cell->row + i / 5 - 2;
    if (std::hypot(i % 5 - 2, i / 5 - 2) <= 2 && column >= 0 && column < map.width() && row >= 0 &&
        row < map.height() && map.at(column, row) == OccupancyMap::occupied) {
      return true;
    }
  }
  return false;
}

// The shares are those of an independent script, to its three digits.
TEST(BuildMap, ExplainsTheUnseenScansOfRealBuildings) {
  const char* folder = std::getenv("CREDENT_DATA");
  for (const auto& [name, share] :
       {std::pair{"intel", 0.983}, {"csail", 0.967}, {"freiburg-079", 0.959}}) {
    const std::string path =
        fmt::format("{}/filter/carmen/{}-corrected.log.gz", folder == nullptr ? "" : folder, name);
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "CREDENT_DATA lacks " << path;
    const std::vector<LogRecord> scans = read_scans(path);
    const OccupancyMap map = build_map(scans, {.every = 2}).map;
    double beams = 0;
    double near = 0;
    for (std::size_t i = 1; i < scans.size(); i += 2) {
      const Scan& scan = scans[i].scan;
      for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
        if (!scan.has_return(beam) || scan.ranges[beam] >= 30) continue;
        const Pose along = compose(*scans[i].pose, {0, 0, scan.angle(beam)});
        ++beams;
        if (within_two_cells_of_a_wall(map, compose(along, {scan.ranges[beam], 0, 0}))) ++near;
      }
    }
    EXPECT_NEAR(near / beams, share, 0.001) << name;
  }
}

}  // namespace
}  // namespace credent::test
