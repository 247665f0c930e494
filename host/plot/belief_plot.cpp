#include "credent/plot/belief_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "host/plot/axes.hpp"
#include "host/plot/heading.hpp"

namespace credent {
namespace {

constexpr std::size_t most_stretches = 1024;
constexpr std::size_t most_strips = 32;

constexpr plot::Paint belief_paint{.fill = plot::model_colour, .fill_opacity = 0.85};
constexpr plot::Paint label_paint{.fill = plot::data_colour, .fill_opacity = 0.3};

/// The area under steps: `heights[i]` holds from `edges[i]` to the next edge, all as shares.
void draw_steps(plot::Svg& svg, const plot::Box& box, const std::vector<double>& edges,
                const std::vector<double>& heights, const plot::Paint& paint) {
  constexpr double levels = 64;
  plot::Polyline outline{box.at({0, 0})};
  double last = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const double height = i < heights.size() ? std::round(heights[i] * levels) / levels : 0;
    if (height == last) continue;
    outline.push_back(box.at({edges[i], std::exchange(last, height)}));
    outline.push_back(box.at({edges[i], height}));
  }
  if (outline.size() > 1) svg.region({&outline, 1}, paint);
}

void draw_belief_legend(plot::Svg& svg, plot::Point baseline, bool has_labels) {
  const plot::TextStyle style{.colour = "#555"};
  const auto [x, y] = baseline;
  svg.rectangle({x, y - 10, 18, 11}, belief_paint);
  svg.text({x + 23, y}, "probability, 0 to 1", style);
  if (!has_labels) return;
  svg.rectangle({x + 160, y - 10, 18, 11}, label_paint);
  svg.text({x + 183, y}, "truth", style);
}

}  // namespace

BeliefPlot::BeliefPlot(std::string title, std::string time_name, std::vector<std::string> states)
    : title_(std::move(title)), time_name_(std::move(time_name)), states_(std::move(states)) {}

void BeliefPlot::add(double time, std::span<const double> probabilities, double label) {
  if (probabilities.size() != states_.size() || !std::isfinite(time)) {
    throw InvalidArgument("a row of the plot needs a time, and a probability for each state");
  }
  if (rows_++ > 0 && time < last_time_) in_order_ = false;
  last_time_ = time;
  if (stretches_.empty() || stretches_.back().rows == stretch_rows_) {
    if (stretches_.size() == most_stretches) halve();
    const std::vector<double> zeros(states_.size());
    stretches_.push_back({time, 0, zeros, zeros});
  }
  Stretch& stretch = stretches_.back();
  ++stretch.rows;
  for (std::size_t s = 0; s < states_.size(); ++s) stretch.probabilities[s] += probabilities[s];
  if (!(label >= 0 && label < static_cast<double>(states_.size()))) return;
  ++stretch.labels[static_cast<std::size_t>(label)];
  has_labels_ = true;
}

void BeliefPlot::halve() {
  for (std::size_t i = 0; i < stretches_.size() / 2; ++i) {
    Stretch joined = std::move(stretches_[2 * i]);
    const Stretch& next = stretches_[2 * i + 1];
    joined.rows += next.rows;
    for (std::size_t s = 0; s < states_.size(); ++s) {
      joined.probabilities[s] += next.probabilities[s];
      joined.labels[s] += next.labels[s];
    }
    stretches_[i] = std::move(joined);
  }
  stretches_.resize(stretches_.size() / 2);
  stretch_rows_ *= 2;
}

std::vector<std::size_t> BeliefPlot::shown_states() const {
  std::vector<double> totals(states_.size());
  for (const Stretch& stretch : stretches_) {
    for (std::size_t s = 0; s < totals.size(); ++s) {
      totals[s] += stretch.probabilities[s] + stretch.labels[s];
    }
  }
  std::vector<std::size_t> shown(states_.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, {}, [&](std::size_t s) { return -totals[s]; });
  shown.resize(std::min(shown.size(), most_strips));
  std::ranges::sort(shown);
  return shown;
}

std::string BeliefPlot::document() const {
  if (rows_ == 0) throw InvalidArgument("the plot has no rows");
  // The last row lasts as long as the others do on average.
  const auto rows = static_cast<double>(rows_);
  const double length = last_time_ - stretches_[0].start;
  const bool timed = in_order_ && length > 0 && length < 1e300;
  const plot::Range span = timed
                               ? plot::Range{stretches_[0].start, last_time_ + length / (rows - 1)}
                               : plot::Range{0, rows};
  std::vector<double> edges;
  for (const Stretch& stretch : stretches_) {
    const auto first_row = static_cast<double>(std::ssize(edges) * stretch_rows_);
    edges.push_back(span.share(timed ? stretch.start : first_row));
  }
  edges.push_back(1);

  const std::vector<std::size_t> shown = shown_states();
  std::string words = fmt::format("{} row{}", rows_, rows_ == 1 ? "" : "s");
  if (shown.size() < states_.size()) {
    words += fmt::format("; the likeliest {} of {} states", shown.size(), states_.size());
  }
  constexpr double names_width = 170;
  constexpr double gap = 6;
  const auto strips = static_cast<double>(shown.size());
  const DensityPlotOptions heading{.title = title_};
  plot::Box box{names_width, plot::heading_height(heading, true), 900,
                std::clamp(360 / strips, 26.0, 80.0)};
  plot::Svg svg(box.right() + plot::margin,
                box.top + strips * (box.height + gap) + plot::x_axis_height);
  draw_belief_legend(svg, plot::draw_heading(svg, heading, words, box.right()), has_labels_);
  for (const std::size_t state : shown) {
    const auto means = [&](const std::vector<double> Stretch::*sums) {
      std::vector<double> heights;
      heights.reserve(stretches_.size());
      for (const Stretch& own : stretches_) {
        heights.push_back((own.*sums)[state] / static_cast<double>(own.rows));
      }
      return heights;
    };
    plot::draw_x_axis(svg, box, {span, timed ? time_name_ : "row", state == shown.back()});
    constexpr double label_room = 0.2;
    draw_steps(svg, box, edges, means(&Stretch::labels), label_paint);
    const double room = has_labels_ ? label_room * box.height : 0;
    draw_steps(svg, {box.left, box.top + room, box.width, box.height - room}, edges,
               means(&Stretch::probabilities), belief_paint);
    plot::draw_frame(svg, box);
    svg.text({box.left - 8, box.top + box.height / 2 + 4}, states_[state],
             {.anchor = "end", .max_width = names_width - 16});
    box.top += box.height + gap;
  }
  return svg.document();
}

}  // namespace credent
