#pragma once

// The options and the words that all pictures share.

#include <string>

#include "credent/plot/density_plot.hpp"
#include "host/plot/density_panels.hpp"

namespace credent::plot {

/// Pixels above and to the right of a picture.
inline constexpr double margin = 24;

/// Throws InvalidArgument as `density_plot` does. `data` may be null.
void check_plot(const GaussianMixture& mixture, const PointSet* data,
                const DensityPlotOptions& options);

/// What is drawn, and what is left out.
[[nodiscard]] std::string caption(const DensityScene& scene);
[[nodiscard]] std::string column_label(const DensityPlotOptions& options, int column);

/// Where the panels start.
[[nodiscard]] double heading_height(const DensityPlotOptions& options, bool legend);
/// Draws the title, the caption and the list of models, and returns the place of the legend.
Point draw_heading(Svg& svg, const DensityPlotOptions& options, const std::string& caption,
                   double right);

}  // namespace credent::plot
