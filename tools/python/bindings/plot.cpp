// The curves and outlines of the library's pictures, in the data's units, for matplotlib.

#include <utility>

#include "host/plot/conditional_panels.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

constexpr plot::Box canvas{0, 0, 600, 600};

nb::list in_units(const plot::Regions& regions, plot::Range x, plot::Range y) {
  nb::list shades;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    nb::list outlines;
    for (const plot::Polyline& outline : regions[i]) {
      Eigen::MatrixXd points(outline.size(), 2);
      for (Eigen::Index j = 0; j < points.rows(); ++j) {
        points(j, 0) = x.low + x.width() * outline[j].x / canvas.width;
        points(j, 1) = y.high - y.width() * outline[j].y / canvas.height;
      }
      outlines.append(adopt(std::move(points)));
    }
    shades.append(nb::make_tuple(plot::probabilities[i], outlines));
  }
  return shades;
}

/// Of a model of one or two columns: the ranges of the view, the rows of `data` to draw, and a
/// curve or the regions. `data` is a matrix, perhaps without rows.
nb::tuple figure_of(const HeldModel& self, nb::handle data) {
  const Model& model = self.model();
  const int columns = model.mixture.dimension();
  Eigen::MatrixXd rows = to_matrix(data, "the data");
  std::optional<PointSet> points;
  if (rows.rows() > 0) points.emplace(std::move(rows));
  Eigen::VectorXd curve;
  plot::Regions regions;
  std::vector<plot::Range> ranges;
  std::vector<Eigen::Index> shown;
  Engine().run([&](Context& context) {
    const DensityPlotOptions options;
    const auto scene = plot::DensityScene::of(context, model.mixture, points ? &*points : nullptr,
                                              columns, options);
    ranges = scene.ranges;
    shown = scene.rows;
    if (columns == 1) {
      curve = plot::marginal_curve(scene, 0, canvas) / ranges[0].width();
    } else {
      regions = (model.given.empty() ? plot::pair_regions : plot::model_bands)(scene, 0, 1, canvas);
    }
  });
  nb::list limits;
  for (const plot::Range& range : ranges) limits.append(nb::make_tuple(range.low, range.high));
  return nb::make_tuple(limits, shown, curve, in_units(regions, ranges.front(), ranges.back()));
}

}  // namespace

void bind_plot(nb::module_& module) { module.def("figure", figure_of); }

}  // namespace credent::python
