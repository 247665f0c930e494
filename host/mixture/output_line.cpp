#include "host/mixture/output_line.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/args/density.hpp"

namespace credent {
namespace {

using Eigen::Index;
using kernels::line_below;
using kernels::line_curvature;
using kernels::line_density;
using kernels::line_slope;

/// Bisection alone resolves float64 in fewer.
constexpr int most_steps = 200;

/// What one evaluation says about the root of a rising function.
struct Advice {
  bool root_is_above;
  /// Need not be a number.
  double step;
  /// Whether the guess plus `step` is the root.
  bool final;
};

/// Within 0.003, which is enough for a first guess. Abramowitz and Stegun, 26.2.22.
double rough_normal_quantile(double probability) {
  const double t = std::sqrt(-2 * std::log(std::min(probability, 1 - probability)));
  const double z = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t));
  return probability < 0.5 ? -z : z;
}

/// What is known at one end of an interval. The range's own ends have no derivatives.
struct LineEnd {
  double below;
  bool rising;
  double slope = std::numeric_limits<double>::quiet_NaN();
  double curvature = std::numeric_limits<double>::quiet_NaN();
};

/// Whether the density provably turns at most once in an interval. Within it, the slope differs
/// from the cubic that its ends give by at most a bound on the density's fifth derivative.
bool is_simple(const LineEnd& left, const LineEnd& right, double width, double sharpness) {
  constexpr double normal_fifth_derivative = 2.31;
  const double bound =
      normal_fifth_derivative * (sharpness + 1e-300) * (width * width) * (width * width);
  // The cubic lies among these control points, and its own slope among their differences.
  const Eigen::Array4d points{left.slope, left.slope + left.curvature * width / 3,
                              right.slope - right.curvature * width / 3, right.slope};
  const Eigen::Array3d rises = 3 * (points.tail<3>() - points.head<3>());
  const auto keeps_sign = [](const auto& values, double error) {
    return (values > error).all() || (values < -error).all();
  };
  return keeps_sign(points, bound / 384) || keeps_sign(rises, bound / 124);
}

}  // namespace

OutputLine::OutputLine(const GatedTerms& terms, const Eigen::MatrixXd& inputs, double* room)
    : context_(&terms.context()),
      fields_(context_->device(), kernels::slice_fields * kernels::padded(inputs.rows())) {
  const Index count = kernels::padded(inputs.rows());
  const kernels::Buffer<double> columns = upload_columns(*context_, inputs);
  slice_ = terms.slice({columns.data(), nullptr, count, static_cast<int>(inputs.cols())}, room,
                       fields_.data());
  Eigen::MatrixXd fields(count, kernels::slice_sharpness + 1);
  fields_.download(std::span(fields.data(), fields.size()));
  slice_.rows.values = nullptr;  // They end here, and later launches need only their number.
  mean_ = fields.col(kernels::slice_mean).head(inputs.rows());
  deviation_ = fields.col(kernels::slice_variance).head(inputs.rows()).cwiseSqrt();
  sharpness_ = fields.col(kernels::slice_sharpness).head(inputs.rows());
}

Eigen::Matrix4Xd OutputLine::evaluate(const std::vector<Search>& searches) const {
  // The guesses of a row take its first places.
  const Index count = slice_.rows.count;
  std::vector<int> taken(count);
  for (const Search& search : searches) ++taken[search.row];
  const int points = std::ranges::max(taken);
  Eigen::MatrixXd values =
      Eigen::MatrixXd::Constant(count, points, std::numeric_limits<double>::quiet_NaN());
  std::ranges::fill(taken, 0);
  for (const Search& search : searches) values(search.row, taken[search.row]++) = search.at;

  const kernels::Buffer<double> at = upload_columns(*context_, values);
  const kernels::Buffer<double> out(context_->device(), at.size() * kernels::line_fields);
  context_->device().run(kernels::SliceValues<double>{slice_, points, at.data(), out.data()});
  values.resize(count, Index{points} * kernels::line_fields);
  out.download(std::span(values.data(), values.size()));

  Eigen::Matrix4Xd fields(kernels::line_fields, searches.size());
  std::ranges::fill(taken, 0);
  for (Index i = 0; i < fields.cols(); ++i) {
    const Index row = searches[i].row;
    fields.col(i) = values.row(row).segment<4>(Index{taken[row]++} * kernels::line_fields);
  }
  return fields;
}

Eigen::VectorXd OutputLine::cumulative(const Eigen::VectorXd& values) const {
  std::vector<Search> searches(values.size());
  for (Index i = 0; i < values.size(); ++i) searches[i] = {.row = i, .at = values[i]};
  return evaluate(searches).row(line_below);
}

/// Follows the advice of `step` while it stays in the bracket and shrinks, and bisects otherwise.
template <class Step>
std::vector<OutputLine::Search> OutputLine::solve(std::vector<Search> searches,
                                                  const Step& step) const {
  std::vector<Search> done;
  done.reserve(searches.size());
  for (int round = 1; !searches.empty(); ++round) {
    const Eigen::Matrix4Xd fields = evaluate(searches);
    std::size_t open = 0;
    for (Index i = 0; i < fields.cols(); ++i) {
      Search search = searches[i];
      const Advice advice = step(fields.col(i), search.target);
      (advice.root_is_above ? search.low : search.high) = search.at;
      search.density = fields(line_density, i);
      search.at += advice.step;
      const bool overdue = round > 8 && round % 2 == 0;
      if (!advice.final && (overdue || !(search.low < search.at && search.at < search.high))) {
        search.at = search.low / 2 + search.high / 2;
      }
      const bool has_room = search.low < search.at && search.at < search.high;
      if (advice.final || !has_room || round == most_steps) {
        done.push_back(search);
      } else {
        searches[open++] = search;
      }
    }
    searches.resize(open);
  }
  return done;
}

Eigen::MatrixXd OutputLine::quantiles(const std::vector<double>& probabilities) const {
  std::vector<Search> searches;
  searches.reserve(probabilities.size() * mean_.size());
  for (int q = 0; q < std::ssize(probabilities); ++q) {
    // Cantelli's inequality bounds a quantile by the first two moments.
    const double odds = std::sqrt(probabilities[q] / (1 - probabilities[q]));
    const double z = rough_normal_quantile(probabilities[q]);
    for (Index i = 0; i < mean_.size(); ++i) {
      searches.push_back({i, mean_[i] - deviation_[i] / odds, mean_[i] + deviation_[i] * odds,
                          mean_[i] + deviation_[i] * z, 0, q});
    }
  }
  const auto householder = [&](const auto& fields, int target) -> Advice {
    const double probability = probabilities[target];
    const double tail = std::min(probability, 1 - probability);
    const double excess = fields[line_below] - probability;
    if (std::abs(excess) < 1e-14) return {excess < 0, 0, true};
    const double newton = -excess / fields[line_density];
    const double second = newton * fields[line_slope] / fields[line_density];
    const double third = newton * newton * fields[line_curvature] / fields[line_density];
    // The step's error is of the fourth order in these.
    const bool close =
        std::abs(excess) < 1e-3 * tail && std::abs(second) < 1e-3 && std::abs(third) < 1e-6;
    return {excess < 0, newton * (1 + second / 2) / (1 + second + third / 6), close};
  };
  Eigen::MatrixXd result(mean_.size(), probabilities.size());
  for (const Search& search : solve(std::move(searches), householder)) {
    result(search.row, search.target) = search.at;
  }
  return result;
}

/// Halves intervals until each holds little probability or is simple, and keeps those over which
/// the density turns from rising to falling.
std::vector<OutputLine::Search> OutputLine::bracket_modes() const {
  constexpr double most_mass = 1.0 / 32;
  // By Chebyshev's inequality, less than that lies beyond.
  constexpr double reach = 6;
  std::vector<Search> intervals;
  std::vector<std::pair<LineEnd, LineEnd>> ends;
  for (Index i = 0; i < mean_.size(); ++i) {
    if (!std::isfinite(deviation_[i])) continue;
    intervals.push_back(
        {i, mean_[i] - reach * deviation_[i], mean_[i] + reach * deviation_[i], mean_[i]});
    ends.push_back({{0, true}, {1, false}});
  }
  std::vector<Search> brackets;
  while (!intervals.empty()) {
    const Eigen::Matrix4Xd fields = evaluate(intervals);
    const auto parents = std::exchange(intervals, {});
    const auto parent_ends = std::exchange(ends, {});
    const auto keep = [&](Index row, double low, double high, const LineEnd& left,
                          const LineEnd& right) {
      Search half{row, low, high, low / 2 + high / 2};
      if (right.below - left.below > most_mass && low < half.at && half.at < high &&
          !is_simple(left, right, high - low, sharpness_[row])) {
        intervals.push_back(half);
        ends.emplace_back(left, right);
      } else if (left.rising && !right.rising) {
        const double secant = low + (high - low) * left.slope / (left.slope - right.slope);
        if (low < secant && secant < high) half.at = secant;
        brackets.push_back(half);
      }
    };
    for (Index i = 0; i < fields.cols(); ++i) {
      const LineEnd middle{fields(line_below, i), fields(line_slope, i) > 0, fields(line_slope, i),
                           fields(line_curvature, i)};
      keep(parents[i].row, parents[i].low, parents[i].at, parent_ends[i].first, middle);
      keep(parents[i].row, parents[i].at, parents[i].high, middle, parent_ends[i].second);
    }
  }
  return brackets;
}

Eigen::MatrixXd OutputLine::modes(int count) const {
  // On the logarithm of the density, where one step reaches the mode of a Gaussian.
  const auto newton = [](const auto& fields, int /*target*/) -> Advice {
    const double slope = fields[line_slope] / fields[line_density];
    const double bend = slope * slope - fields[line_curvature] / fields[line_density];
    return {slope > 0, slope / bend, slope * slope < 1e-12 * bend};
  };
  std::vector<Search> peaks = solve(bracket_modes(), newton);
  // A bracket at the end of the range may hold no mode. Neither does a gap of no density.
  std::erase_if(peaks, [&](const Search& peak) {
    return !(peak.density * deviation_[peak.row] > 1e-100) ||
           std::abs(peak.at - mean_[peak.row]) > 5.999 * deviation_[peak.row];
  });
  std::ranges::stable_sort(peaks, std::greater(), &Search::density);
  Eigen::MatrixXd result =
      Eigen::MatrixXd::Constant(mean_.size(), count, std::numeric_limits<double>::quiet_NaN());
  std::vector<int> found(mean_.size());
  for (const Search& peak : peaks) {
    if (found[peak.row] < count) result(peak.row, found[peak.row]++) = peak.at;
  }
  return result;
}

}  // namespace credent
