#include "host/mixture/output_line.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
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

/// By bisection, to twelve digits.
double normal_quantile(double probability) {
  double z = 0;
  for (int halving = 0; halving < 44; ++halving) {
    z += std::ldexp(std::erfc(-z / std::numbers::sqrt2) / 2 < probability ? 4 : -4, -halving);
  }
  return z;
}

}  // namespace

OutputLine::OutputLine(Context& context, const TermSet& terms, Eigen::MatrixXd inputs)
    : terms_(context, terms, terms.dimension() - 1), inputs_(std::move(inputs)) {
  // Moments about any point give the mean, but only those about the mean keep the variance's
  // digits.
  Eigen::MatrixXd points(inputs_.rows(), terms.dimension());
  points.leftCols(inputs_.cols()) = inputs_;
  mean_.setConstant(inputs_.rows(), terms.records()(terms.dimension(), 0));
  for (int pass = 0; pass < 2; ++pass) {
    points.col(inputs_.cols()) = mean_;
    const Eigen::MatrixXd fields = terms_.line(points);
    const auto square = fields.col(kernels::line_square).array();
    const Eigen::ArrayXd variance = square - fields.col(kernels::line_offset).array().square();
    mean_ += fields.col(kernels::line_offset);
    deviation_ = variance.abs().sqrt();
    if ((variance > 1e-5 * square).all()) break;
  }
}

Eigen::MatrixXd OutputLine::evaluate(const std::vector<Search>& searches) const {
  Eigen::MatrixXd points(searches.size(), inputs_.cols() + 1);
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < inputs_.cols(); ++j) points(i, j) = inputs_(searches[i].row, j);
    points(i, inputs_.cols()) = searches[i].at;
  }
  return terms_.line(points);
}

/// Follows the advice of `step` while it stays in the bracket and shrinks, and bisects otherwise.
template <class Step>
std::vector<OutputLine::Search> OutputLine::solve(std::vector<Search> searches,
                                                  const Step& step) const {
  std::vector<Search> done;
  for (int round = 1; !searches.empty(); ++round) {
    const Eigen::MatrixXd fields = evaluate(searches);
    std::size_t open = 0;
    for (Index i = 0; i < fields.rows(); ++i) {
      Search search = searches[i];
      const Advice advice = step(fields.row(i));
      (advice.root_is_above ? search.low : search.high) = search.at;
      search.density = fields(i, line_density);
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

Eigen::VectorXd OutputLine::quantile(double probability) const {
  // Cantelli's inequality bounds a quantile by the first two moments.
  const double odds = std::sqrt(probability / (1 - probability));
  const double z = normal_quantile(probability);
  std::vector<Search> searches;
  for (Index i = 0; i < mean_.size(); ++i) {
    searches.push_back({i, mean_[i] - deviation_[i] / odds, mean_[i] + deviation_[i] * odds,
                        mean_[i] + deviation_[i] * z});
  }
  const double tail = std::min(probability, 1 - probability);
  const auto householder = [&](const auto& fields) -> Advice {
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
  Eigen::VectorXd result(mean_.size());
  for (const Search& search : solve(std::move(searches), householder))
    result[search.row] = search.at;
  return result;
}

/// Halves intervals until each holds little probability, and keeps those over which the density
/// turns from rising to falling.
std::vector<OutputLine::Search> OutputLine::bracket_modes() const {
  constexpr double most_mass = 1.0 / 32;
  // By Chebyshev's inequality, less than that lies beyond.
  constexpr double reach = 6;
  struct End {
    double below;
    bool rising;
  };
  std::vector<Search> intervals;
  std::vector<std::pair<End, End>> ends;
  for (Index i = 0; i < mean_.size(); ++i) {
    if (!std::isfinite(deviation_[i])) continue;
    intervals.push_back(
        {i, mean_[i] - reach * deviation_[i], mean_[i] + reach * deviation_[i], mean_[i]});
    ends.push_back({{0, true}, {1, false}});
  }
  std::vector<Search> brackets;
  while (!intervals.empty()) {
    const Eigen::MatrixXd fields = evaluate(intervals);
    const auto parents = std::exchange(intervals, {});
    const auto parent_ends = std::exchange(ends, {});
    const auto keep = [&](Index row, double low, double high, End left, End right) {
      const Search half{row, low, high, low / 2 + high / 2};
      if (right.below - left.below > most_mass && low < half.at && half.at < high) {
        intervals.push_back(half);
        ends.emplace_back(left, right);
      } else if (left.rising && !right.rising) {
        brackets.push_back(half);
      }
    };
    for (Index i = 0; i < fields.rows(); ++i) {
      const End middle{fields(i, line_below), fields(i, line_slope) > 0};
      keep(parents[i].row, parents[i].low, parents[i].at, parent_ends[i].first, middle);
      keep(parents[i].row, parents[i].at, parents[i].high, middle, parent_ends[i].second);
    }
  }
  return brackets;
}

Eigen::MatrixXd OutputLine::modes(int count) const {
  // On the logarithm of the density, where one step reaches the mode of a Gaussian.
  const auto newton = [](const auto& fields) -> Advice {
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
