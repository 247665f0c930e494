#include "credent/plot/density_plot.hpp"

#include <algorithm>

#include "host/plot/axes.hpp"
#include "host/plot/density_panels.hpp"
#include "host/plot/heading.hpp"
#include "host/plot/svg.hpp"

namespace credent {
namespace {

using plot::Axis;
using plot::Box;
using plot::DensityScene;
using plot::Svg;

using plot::margin;

/// Square panels in rows and columns, or one wide panel for a curve.
struct Layout {
  Layout(int columns, double top)
      : count(columns > 2 ? columns : 1), first{plot::y_axis_width, top, 560, 560} {
    if (columns == 1) first = {first.left, top, 640, 360};
    if (columns > 2) first.width = first.height = std::clamp(960 / columns, 140, 250);
  }

  [[nodiscard]] Box panel(int row, int column) const {
    constexpr double gap = 14;
    return {first.left + column * (first.width + gap), first.top + row * (first.height + gap),
            first.width, first.height};
  }
  [[nodiscard]] Box last() const { return panel(count - 1, count - 1); }

  int count;
  Box first;
};

class DensityPicture {
 public:
  DensityPicture(const DensityScene& scene, const DensityPlotOptions& options)
      : scene_(scene),
        options_(options),
        columns_(static_cast<int>(scene.ranges.size())),
        layout_(columns_, plot::heading_height(options, /*legend=*/columns_ > 1)),
        svg_(layout_.last().right() + margin, layout_.last().bottom() + plot::x_axis_height) {}

  std::string draw() {
    const plot::Point legend =
        plot::draw_heading(svg_, options_, plot::caption(scene_), layout_.last().right());
    if (columns_ > 1) plot::draw_region_legend(svg_, legend, "of the model's probability");
    if (columns_ == 2) {
      draw_panel(layout_.first, 0, 1);
      return svg_.document();
    }
    const int panels = columns_ * (columns_ + 1) / 2;
    for (int row = 0, done = 0; row < columns_; ++row) {
      for (int column = 0; column <= row; ++column, ++done) {
        scene_.context.report("plotting", static_cast<double>(done) / panels);
        draw_panel(layout_.panel(row, column), column, row);
      }
    }
    return svg_.document();
  }

 private:
  [[nodiscard]] Axis axis(int column, bool labelled) const {
    return {scene_.ranges[column], plot::column_label(options_, column), labelled};
  }

  void draw_panel(const Box& box, int x_column, int y_column) {
    plot::draw_x_axis(svg_, box, axis(x_column, y_column == columns_ - 1));
    if (x_column == y_column) {
      const plot::MarginalPanel marginal(scene_, x_column, box);
      if (columns_ == 1) plot::draw_y_axis(svg_, box, {marginal.density_range(), "density"});
      marginal.draw(svg_);
    } else {
      plot::draw_y_axis(svg_, box, axis(y_column, x_column == 0));
      plot::draw_pair_panel(svg_, scene_, x_column, y_column, box);
    }
    plot::draw_frame(svg_, box);
  }

  const DensityScene& scene_;
  const DensityPlotOptions& options_;
  int columns_;
  Layout layout_;
  Svg svg_;
};

std::string draw(Context& context, const GaussianMixture& mixture, const PointSet* data,
                 const DensityPlotOptions& options) {
  plot::check_plot(mixture, data, options);
  const int columns = std::min(mixture.dimension(), options.max_columns);
  const DensityScene scene = DensityScene::of(context, mixture, data, columns, options);
  return DensityPicture(scene, options).draw();
}

}  // namespace

std::string density_plot(Context& context, const GaussianMixture& mixture, const PointSet& data,
                         const DensityPlotOptions& options) {
  return draw(context, mixture, &data, options);
}

std::string density_plot(Context& context, const GaussianMixture& mixture,
                         const DensityPlotOptions& options) {
  return draw(context, mixture, nullptr, options);
}

}  // namespace credent
