#include "credent/plot/density_plot.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>

#include "credent/mixture/evaluate.hpp"
#include "credent/plot/conditional_plot.hpp"
#include "host/plot/conditional_panels.hpp"
#include "host/plot/geometry.hpp"
#include "tests/support/devices.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view dot_marker = "h0";
constexpr std::string_view outer_region = R"(fill="#e6eff8")";
constexpr std::string_view data_fill = R"(fill="#d9660b")";
constexpr std::string_view data_stroke = R"(stroke="#d9660b")";
constexpr std::string_view model_stroke = R"(stroke="#17569e")";

GaussianMixture normal(int dimension, double mean = 0, double deviation = 1) {
  return {VectorXd::Ones(1),
          MatrixXd::Constant(1, dimension, mean),
          {deviation * deviation * MatrixXd::Identity(dimension, dimension)}};
}

int occurrences(const std::string& text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// The vertices of every path with `attribute`, from the first panel on.
plot::Polyline vertices(const std::string& svg, std::string_view attribute) {
  plot::Polyline points;
  std::istringstream lines(svg.substr(svg.find("<svg x=")));
  for (std::string line; std::getline(lines, line);) {
    if (line.find(attribute) == std::string::npos) continue;
    std::istringstream commands(line.substr(line.find(" d=\"") + 4));
    plot::Point point;
    for (char command = 0; commands >> command;) {
      if ((command == 'M' || command == 'L') && commands >> point.x >> point.y) {
        points.push_back(point);
      }
    }
  }
  return points;
}

TEST(Overlay, IsDrawnWhereItLiesInAViewThatHoldsBothModels) {
  Context context({.device = DeviceChoice::cpu});
  const std::string svg = density_plot(context, normal(2), {.overlays = {{"far", normal(2, 20)}}});
  const plot::Polyline main = vertices(svg, model_stroke);
  const plot::Polyline other = vertices(svg, R"(stroke="#c2185b")");
  ASSERT_FALSE(main.empty() || other.empty());
  const auto [main_left, main_right] = std::ranges::minmax(main, {}, &plot::Point::x);
  const auto [left, right] = std::ranges::minmax(other, {}, &plot::Point::x);
  // The 95% circle has a radius of 2.45 deviations; outlines are good to about a pixel.
  EXPECT_NEAR(right.x - left.x, main_right.x - main_left.x, 2);
  EXPECT_NEAR((left.x - main_left.x) / (right.x - left.x), 20 / 4.9, 0.1);
}

/// By the crossings of a ray.
bool encloses(const plot::Polyline& outline, plot::Point point) {
  bool inside = false;
  plot::Point a = outline.back();
  for (const plot::Point b : outline) {
    inside ^= (a.y > point.y) != (b.y > point.y) &&
              point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x);
    a = b;
  }
  return inside;
}

/// Between a line that runs left to right and the level of `floor`.
double area_above(const plot::Polyline& line, double floor) {
  double area = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    area += (line[i].x - line[i - 1].x) * (floor - (line[i].y + line[i - 1].y) / 2);
  }
  return area;
}

class DensityPlotOnDevice : public test::OnDevice {};
CREDENT_ON_EVERY_BACK_END(DensityPlotOnDevice);

TEST_P(DensityPlotOnDevice, EnclosesNinetyFivePercentOfTheModelsOwnDraws) {
  const GaussianMixture mixture(VectorXd::Ones(1), MatrixXd{{5e6, -2e-9}},
                                {MatrixXd{{1, 0.8e-9}, {0.8e-9, 1e-18}}});
  const PointSet data(sample(context(), mixture, 3000));
  const auto launches = context().launches();
  const std::string svg = density_plot(context(), mixture, data);
  EXPECT_GT(context().launches(), launches);
  const plot::Polyline outline = vertices(svg, outer_region);
  const auto inside = std::ranges::count_if(vertices(svg, data_stroke),
                                            [&](auto dot) { return encloses(outline, dot); });
  EXPECT_NEAR(inside, 2850, 36);  // Three binomial deviations.
  EXPECT_THAT(svg, HasSubstr(">+5000000<"));
  EXPECT_THAT(svg, HasSubstr(">×1e-9<"));
}

class DensityPlot : public testing::Test {
 protected:
  std::string over_draws(const GaussianMixture& mixture, int rows,
                         const DensityPlotOptions& options = {}) {
    return density_plot(context_, mixture, PointSet(sample(context_, mixture, rows)), options);
  }

  Context context_{{.device = DeviceChoice::cpu}};
};

TEST_F(DensityPlot, GivesCurveAndHistogramTheSameArea) {
  const std::string svg = over_draws(normal(1, 40, 7), 5000);
  const plot::Polyline bars = vertices(svg, data_fill);
  const double floor = bars.front().y;
  // Coordinates are rounded to a tenth of a pixel, and the far tails are cut.
  EXPECT_NEAR(area_above(vertices(svg, model_stroke), floor) / area_above(bars, floor), 1, 0.005);
  EXPECT_THAT(svg, HasSubstr(">density<"));
}

TEST_F(DensityPlot, DrawsEachPairOnceAndSaysWhichColumnsAreLeftOut) {
  const std::string svg = over_draws(normal(64), 10, {.max_columns = 4});
  EXPECT_EQ(occurrences(svg, "<svg x="), 4 + 6);
  EXPECT_EQ(occurrences(svg, dot_marker), 6 * 10);
  EXPECT_THAT(svg, HasSubstr("first 4 of 64 columns"));
  EXPECT_THAT(svg, testing::AllOf(HasSubstr(">x3<"), Not(HasSubstr(">x4<"))));
}

TEST_F(DensityPlot, DoesNotGrowWithTheNumberOfRows) {
  const std::string svg = over_draws(normal(2), 300'000);
  EXPECT_THAT(svg, HasSubstr("300000 rows, 3000 drawn"));
  EXPECT_LT(svg.size(), 150'000);
}

TEST_F(DensityPlot, CountsTheRowsBeyondTheAxes) {
  MatrixXd rows = sample(context_, normal(2), 100);
  rows(7, 1) = -1e300;
  const std::string svg = density_plot(context_, normal(2), PointSet(rows));
  EXPECT_THAT(svg, HasSubstr("100 rows, 1 beyond the axes"));
  EXPECT_EQ(occurrences(svg, dot_marker), 99);
}

TEST_F(DensityPlot, ShowsComponentsNarrowerThanAPixel) {
  const GaussianMixture spikes(VectorXd::Ones(2), MatrixXd{{0, 0}, {1, 1}},
                               {2, 1e-20 * MatrixXd::Identity(2, 2)});
  EXPECT_GE(vertices(density_plot(context_, spikes), outer_region).size(), 8);
}

TEST_F(DensityPlot, WritesOnlyFiniteNumbersForDegenerateInput) {
  for (const int dimension : {1, 2, 3}) {
    for (const GaussianMixture& mixture :
         {normal(dimension, 1e9, 1e-12), normal(dimension, 0, 1e-150),
          normal(dimension, 0, 1e150)}) {
      for (const std::string& svg : {over_draws(mixture, 1), density_plot(context_, mixture)}) {
        EXPECT_EQ(occurrences(svg, "nan") + occurrences(svg, "inf"), 0);
        EXPECT_FALSE(vertices(svg, model_stroke).empty());
      }
    }
  }
}

TEST_F(DensityPlot, KeepsNamesAsText) {
  const std::string svg = density_plot(
      context_, normal(2),
      {.column_names = {"</text><b>&{}", "µ\x01\xE9\nm"}, .title = std::string(500, 'w')});
  EXPECT_THAT(svg, HasSubstr(">&lt;/text&gt;&lt;b&gt;&amp;{}<"));
  EXPECT_THAT(svg, HasSubstr(">µ\uFFFD\uFFFD m<"));
  EXPECT_THAT(svg, HasSubstr("w…<"));
}

TEST_F(DensityPlot, RejectsMismatchedInput) {
  const PointSet one_column(MatrixXd::Zero(3, 1));
  EXPECT_THROW((void)density_plot(context_, normal(2), one_column), InvalidArgument);
  EXPECT_THROW((void)density_plot(context_, normal(2), {.column_names = {"x"}}), InvalidArgument);
  EXPECT_THROW((void)density_plot(context_, normal(2), {.max_columns = 0}), InvalidArgument);
}

TEST(ConditionalPlot, BandsHoldTheirShareAtEveryInput) {
  Context context({.device = DeviceChoice::cpu});
  // y = x / 2 with unit noise, in a view of 30 pixels per unit.
  const GaussianMixture line(VectorXd::Ones(1), MatrixXd::Zero(1, 2), {MatrixXd{{16, 8}, {8, 5}}});
  const plot::DensityScene scene{context, line, nullptr, {}, {{-5, 5}, {-5, 5}}};
  const plot::Box box{0, 0, 300, 300};
  const MatrixXd draws = (sample(context, line, 400'000).array() + 5) / 10;
  // Smoothing widens the drawn band by a pixel or two, and chance moves it as far.
  for (const auto& [bands, pixels] : {std::pair{plot::model_bands(scene, 0, 1, box), 1.0},
                                      {plot::drawn_bands(draws, box), 5.0}}) {
    ASSERT_EQ(bands[0].size(), 1);
    for (const double x : {30, 150, 270}) {
      const double middle = 150 - (x - 150) / 2;
      for (const double side : {-1, 1}) {
        EXPECT_TRUE(encloses(bands[0][0], {x, middle + side * (1.96 * 30 - pixels)}));
        EXPECT_FALSE(encloses(bands[0][0], {x, middle + side * (1.96 * 30 + pixels)}));
      }
    }
  }
}

TEST(ConditionalPlot, HasPanelsForEachInputAndOutput) {
  Context context({.device = DeviceChoice::cpu});
  const ConditionalMixture model(normal(4), 2);
  const PointSet data(MatrixXd{{0, 1, 0, 0}, {1, 0, 0.5, 1}, {2, 2, 1, 3}, {-1, 0, 2, -3}});
  const std::string svg = conditional_plot(context, model, data);
  EXPECT_EQ(occurrences(svg, "<svg x="), 6);
  EXPECT_EQ(occurrences(svg, "predicted mean"), 2);
  EXPECT_THAT(svg, HasSubstr("90% interval covers 75.0%"));
  EXPECT_THAT(svg, HasSubstr("50% interval covers 25.0%"));

  const std::string bare = conditional_plot(context, model, {.max_columns = 1});
  EXPECT_EQ(occurrences(bare, "<svg x="), 1);
  EXPECT_THAT(bare, HasSubstr("2 of 4 columns"));
}

}  // namespace
}  // namespace credent
