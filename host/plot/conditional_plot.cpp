#include "credent/plot/conditional_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "host/plot/axes.hpp"
#include "host/plot/conditional_panels.hpp"
#include "host/plot/heading.hpp"
#include "host/plot/view.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using plot::Box;
using plot::DensityScene;

/// Rows of panels for each output in turn, each panel with axes of its own.
class ConditionalPicture {
 public:
  ConditionalPicture(const DensityScene& scene, const ConditionalMixture& model,
                     const DensityPlotOptions& options)
      : scene_(scene),
        model_(model),
        options_(options),
        inputs_(std::min(model.inputs(), options.max_columns)),
        outputs_(std::min(model.outputs(), options.max_columns)),
        by_draws_(scene.data != nullptr && model.inputs() > 1),
        panels_(inputs_ + (by_draws_ ? 1 : 0) + (scene.data != nullptr ? 1 : 0)),
        lines_((panels_ + 3) / 4),
        across_((panels_ + lines_ - 1) / lines_),
        side_(across_ > 2 ? 260 : 480),
        svg_(panel(0, across_ - 1).right() + plot::margin,
             panel(outputs_ - 1, panels_ - 1).bottom() + plot::x_axis_height) {}

  std::string draw() {
    std::string caption = plot::caption(scene_);
    if (inputs_ + outputs_ < model_.joint().dimension()) {
      caption += fmt::format("; {} of {} columns", inputs_ + outputs_, model_.joint().dimension());
    }
    const plot::Point legend =
        plot::draw_heading(svg_, options_, caption, panel(0, across_ - 1).right());
    plot::draw_region_legend(svg_, legend,
                             model_.inputs() > 1 ? "of the probability, over the other inputs"
                                                 : "of the probability at each input");
    if (by_draws_) simulate();
    const MatrixXd below = scene_.data == nullptr
                               ? MatrixXd()
                               : cumulative(scene_.context, model_, scene_.data->points());
    for (int output = 0; output < outputs_; ++output) {
      scene_.context.report("plotting", static_cast<double>(output) / outputs_);
      const int column = model_.inputs() + output;
      for (int input = 0; input < inputs_; ++input)
        draw_over_input(panel(output, input), input, column);
      if (by_draws_) draw_over_mean(panel(output, inputs_), output);
      if (scene_.data == nullptr) continue;
      plot::draw_calibration(svg_, panel(output, panels_ - 1), below.col(output),
                             scene_.data->weights(), label(column));
    }
    return svg_.document();
  }

 private:
  [[nodiscard]] Box panel(int output, int position) const {
    const int line = output * lines_ + position / across_;
    return {plot::y_axis_width + (position % across_) * (side_ + plot::y_axis_width + 14),
            plot::heading_height(options_, true) + line * (side_ + plot::x_axis_height + 10), side_,
            side_};
  }

  [[nodiscard]] std::string label(int column) const { return plot::column_label(options_, column); }

  /// Replaces the outputs of rows of the data by draws from the model.
  void simulate() {
    constexpr Index draws = 200'000;
    draws_ =
        scene_.data->points()(plot::stratified_rows(scene_.data->weights(), draws), Eigen::all);
    const MatrixXd inputs = draws_.leftCols(model_.inputs());
    draws_.rightCols(model_.outputs()) = sample(scene_.context, model_, inputs);
    for (const Overlay& overlay : scene_.overlays) {
      const ConditionalMixture other(overlay.mixture, model_.inputs());
      overlay_draws_.push_back(draws_);
      overlay_draws_.back().rightCols(other.outputs()) = sample(scene_.context, other, inputs);
    }
    at_draws_ = predict(scene_.context, model_, inputs);
    dots_ = scene_.data->points()(scene_.rows, Eigen::all);
    at_dots_ = predict(scene_.context, model_, dots_.leftCols(model_.inputs()));
  }

  [[nodiscard]] plot::Regions drawn_bands(const Eigen::VectorXd& x, plot::Range range,
                                          const MatrixXd& draws, int column, const Box& box) const {
    const plot::Range heights = scene_.ranges[column];
    MatrixXd shares(x.size(), 2);
    shares.col(0) = (x.array() - range.low) / range.width();
    shares.col(1) = (draws.col(column).array() - heights.low) / heights.width();
    return plot::drawn_bands(shares, box);
  }

  void draw_over_input(const Box& box, int input, int column) {
    const plot::Range range = scene_.ranges[input];
    plot::draw_x_axis(svg_, box, {range, label(input)});
    plot::draw_y_axis(svg_, box, {scene_.ranges[column], label(column)});
    plot::draw_regions(svg_, scene_, input, column, box,
                       by_draws_ ? drawn_bands(draws_.col(input), range, draws_, column, box)
                                 : plot::model_bands(scene_, input, column, box));
    for (std::size_t i = 0; i < scene_.overlays.size(); ++i) {
      const plot::Regions bands =
          by_draws_ ? drawn_bands(draws_.col(input), range, overlay_draws_[i], column, box)
                    : plot::model_bands(scene_.overlay(i), input, column, box);
      plot::draw_overlay(svg_, box, bands, i);
    }
    plot::draw_frame(svg_, box);
  }

  void draw_over_mean(const Box& box, int output) {
    const int column = model_.inputs() + output;
    const plot::Range range = scene_.ranges[column];
    const auto means = at_dots_[output].mean.array();
    MatrixXd pairs(dots_.rows(), 2);
    pairs << means.isFinite().select(means, range.low - range.width()), dots_.col(column);
    const PointSet points(pairs);
    const DensityScene own{scene_.context,
                           scene_.mixture,
                           &points,
                           plot::rows_to_draw(points, points.size()),
                           {range, range}};
    plot::draw_x_axis(svg_, box, {range, "predicted mean"});
    plot::draw_y_axis(svg_, box, {range, label(column)});
    plot::draw_regions(svg_, own, 0, 1, box,
                       drawn_bands(at_draws_[output].mean, range, draws_, column, box));
    plot::draw_frame(svg_, box);
  }

  const DensityScene& scene_;
  const ConditionalMixture& model_;
  const DensityPlotOptions& options_;
  int inputs_;
  int outputs_;
  bool by_draws_;
  /// For each output.
  int panels_;
  int lines_;
  int across_;
  double side_;
  plot::Svg svg_;
  MatrixXd draws_;
  std::vector<MatrixXd> overlay_draws_;
  MatrixXd dots_;
  std::vector<Prediction> at_draws_;
  std::vector<Prediction> at_dots_;
};

std::string draw_conditional(Context& context, const ConditionalMixture& model,
                             const PointSet* data, const DensityPlotOptions& options) {
  const GaussianMixture& joint = model.joint();
  plot::check_plot(joint, data, options);
  const DensityScene scene = DensityScene::of(context, joint, data, joint.dimension(), options);
  return ConditionalPicture(scene, model, options).draw();
}

}  // namespace

std::string conditional_plot(Context& context, const ConditionalMixture& model,
                             const PointSet& data, const DensityPlotOptions& options) {
  return model.inputs() == 0 ? density_plot(context, model.joint(), data, options)
                             : draw_conditional(context, model, &data, options);
}

std::string conditional_plot(Context& context, const ConditionalMixture& model,
                             const DensityPlotOptions& options) {
  return model.inputs() == 0 ? density_plot(context, model.joint(), options)
                             : draw_conditional(context, model, nullptr, options);
}

}  // namespace credent
