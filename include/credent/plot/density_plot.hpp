#pragma once

#include <string>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"

namespace credent {

inline constexpr int max_overlays = 7;

/// A further model, with the dimensions and the inputs of the main one.
struct Overlay {
  std::string label;
  GaussianMixture mixture;
};

struct DensityPlotOptions {
  /// One per dimension, in UTF-8; x0, x1, ... when empty.
  std::vector<std::string> column_names;
  std::string title;
  /// Past this many columns, the first ones are drawn and the picture says so. Time and file size
  /// grow with its square.
  int max_columns = 8;
  /// Past this many rows, each panel shows a sample drawn by weight. A dot takes about 14 bytes.
  /// Histograms always count every row.
  int max_points = 3000;
  /// Each is drawn in a colour of its own: as a curve, or as the outlines that hold 50 and 95%.
  std::vector<Overlay> overlays;
  /// What the legend calls the main model beside them.
  std::string label = "model";
};

/// An SVG document of the density of `mixture` over `data`. One dimension gives a curve over a
/// histogram. Two give the smallest regions that hold 25, 50, 75 and 95% of the probability, over
/// the points. More give that for each pair of columns, with the marginals on the diagonal.
///
/// The axes cover the bulk of both model and data, and the picture counts the rows left outside.
/// Components too narrow to see are widened to about a pixel. Throws InvalidArgument when the
/// dimensions or the number of names differ, for a limit below one, or beyond `max_overlays`.
[[nodiscard]] std::string density_plot(Context& context, const GaussianMixture& mixture,
                                       const PointSet& data,
                                       const DensityPlotOptions& options = {});

/// The same without data.
[[nodiscard]] std::string density_plot(Context& context, const GaussianMixture& mixture,
                                       const DensityPlotOptions& options = {});

}  // namespace credent
