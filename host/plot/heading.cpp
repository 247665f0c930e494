#include "host/plot/heading.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"
#include "host/plot/axes.hpp"

namespace credent::plot {
namespace {

constexpr double line_height = 19;

double caption_baseline(const DensityPlotOptions& options) {
  return margin + (options.title.empty() ? 0 : line_height + 4);
}

std::string counted(Eigen::Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Each model has a line, if there are several.
double model_list_height(const DensityPlotOptions& options) {
  return options.overlays.empty() ? 0
                                  : line_height * static_cast<double>(1 + options.overlays.size());
}

}  // namespace

void check_plot(const GaussianMixture& mixture, const PointSet* data,
                const DensityPlotOptions& options) {
  if (data != nullptr && data->dimension() != mixture.dimension()) {
    throw InvalidArgument(fmt::format("cannot plot a model of {} columns over data of {}",
                                      mixture.dimension(), data->dimension()));
  }
  if (!options.column_names.empty() && std::ssize(options.column_names) != mixture.dimension()) {
    throw InvalidArgument(fmt::format("the model has {} columns but the plot was given {} names",
                                      mixture.dimension(), options.column_names.size()));
  }
  if (options.overlays.size() > max_overlays) {
    throw InvalidArgument(fmt::format("a plot holds up to {} models, but was given {}",
                                      1 + max_overlays, 1 + options.overlays.size()));
  }
  for (const Overlay& overlay : options.overlays) {
    if (overlay.mixture.dimension() != mixture.dimension()) {
      throw InvalidArgument(fmt::format("cannot plot {}, of {} columns, over a model of {}",
                                        overlay.label, overlay.mixture.dimension(),
                                        mixture.dimension()));
    }
  }
  if (options.max_columns < 1 || options.max_points < 1) {
    throw InvalidArgument("a plot's max_columns and max_points must be at least 1");
  }
}

std::string caption(const DensityScene& scene) {
  std::string text = counted(scene.mixture.size(), "component");
  const auto columns = std::ssize(scene.ranges);
  if (columns < scene.mixture.dimension()) {
    text += fmt::format("; first {} of {} columns", columns, scene.mixture.dimension());
  }
  if (scene.data == nullptr) return text;

  const auto weighted = scene.data->weights().array() > 0;
  Eigen::ArrayX<bool> inside = weighted;
  for (Eigen::Index column = 0; column < columns; ++column) {
    const auto values = scene.data->points().col(column).array();
    inside = inside && values >= scene.ranges[column].low && values <= scene.ranges[column].high;
  }
  const Eigen::Index rows = weighted.count();
  text += "; " + counted(rows, "row");
  if (columns > 1 && std::ssize(scene.rows) < rows) {
    text += fmt::format(", {} drawn", scene.rows.size());
  }
  if (inside.count() < rows) {
    text += fmt::format(", {} beyond the axes", rows - inside.count());
  }
  return text;
}

std::string column_label(const DensityPlotOptions& options, int column) {
  return options.column_names.empty() ? fmt::format("x{}", column) : options.column_names[column];
}

double heading_height(const DensityPlotOptions& options, bool legend) {
  return caption_baseline(options) + model_list_height(options) + (legend ? line_height : 0) + 14;
}

Point draw_heading(Svg& svg, const DensityPlotOptions& options, const std::string& caption,
                   double right) {
  const double left = y_axis_width;
  svg.text({left, margin + 2}, options.title, {.size = 16, .max_width = right - left});
  svg.text({left, caption_baseline(options)}, caption, {.colour = "#555"});
  double baseline = caption_baseline(options) + line_height;
  const auto list = [&](std::string_view colour, const std::string& words) {
    svg.line({{left, baseline - 4}, {left + 14, baseline - 4}},
             {.stroke = colour, .stroke_width = 2});
    svg.text({left + 18, baseline}, words, {.colour = "#555", .max_width = right - left - 18});
    baseline += line_height;
  };
  if (!options.overlays.empty()) list(model_colour, options.label);
  for (std::size_t i = 0; i < options.overlays.size(); ++i) {
    const Overlay& overlay = options.overlays[i];
    list(overlay_colours[i], overlay.label + ", " + counted(overlay.mixture.size(), "component"));
  }
  return {left, baseline};
}

}  // namespace credent::plot
