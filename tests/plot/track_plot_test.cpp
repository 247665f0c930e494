#include "credent/plot/track_plot.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "host/plot/track_panels.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using testing::HasSubstr;
using testing::Not;

Table circling(int rows) {
  Table table{.columns = {"t", "x", "y", "x_deviation", "y_deviation", "true_x"},
              .values = Eigen::MatrixXd(rows, 6)};
  for (int row = 0; row < rows; ++row) {
    table.values.row(row) << 1.7e9 + row, std::cos(row), std::sin(row), 0.1, 0.1,
        row % 2 == 0 ? std::cos(row) : std::nan("");
  }
  return table;
}

TEST(TrackPlot, DrawsTheBandAtItsDeviations) {
  plot::Svg svg(100, 100);
  plot::draw_series(svg, {0, 0, 100, 100}, {0, 1}, {"x", {5, 6}, {1, 0.5}, {}}, {0, 10});
  EXPECT_THAT(svg.document(), HasSubstr("M0.0 30.4L100.0 30.2L100.0 49.8L0.0 69.6Z"));
  EXPECT_THAT(svg.document(), HasSubstr("M0.0 50.0L100.0 40.0\""));
}

TEST(TrackPlot, DoesNotLetAVaguePriorFlattenTheTrack) {
  plot::StateSeries series{"x", std::vector(50, 0.0), std::vector(50, 1.0), {}};
  series.deviation[0] = 1e4;
  EXPECT_LT(plot::series_range(series).high, 5);
  EXPECT_GT(plot::series_range(series).high, 1.96);
}

TEST(TrackPlot, StaysSmallAndFiniteAtAnyLength) {
  for (const int rows : {1, 2, 100'000}) {
    const std::string svg = track_plot(circling(rows), "t.csv", {.title = "<b>"});
    EXPECT_LT(svg.size(), 500'000);
    EXPECT_THAT(svg, Not(HasSubstr("nan")));
    EXPECT_THAT(svg, HasSubstr("&lt;b&gt;"));
    EXPECT_THAT(svg, HasSubstr(">truth<"));
    EXPECT_THAT(svg, HasSubstr("ignore correlation"));
  }
}

TEST(TrackPlot, RefusesWhatIsNoTrack) {
  Table table = circling(3);
  EXPECT_REJECTED(track_plot(table, "t.csv", {.states = {"z"}}), "no column \"z\"");
  EXPECT_REJECTED(track_plot(table, "t.csv", {.path = {"x"}}), "two states");
  table.columns = {"a", "b", "c", "d", "e", "f"};
  EXPECT_REJECTED(track_plot(table, "t.csv"), "t.csv: neither a model nor estimates");
}

}  // namespace
}  // namespace credent
