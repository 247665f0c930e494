#include "host/plot/contour.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

namespace credent::plot {
namespace {

using Eigen::Index;

/// A row and a column of the grid.
using Node = std::pair<Index, Index>;
/// A side of a cell that the outline crosses, from its node inside to its node outside.
using Crossing = std::pair<Node, Node>;

/// Height above the level. It is minus infinity around the grid, which closes every outline.
class Relief {
 public:
  Relief(const Eigen::MatrixXd& values, double level) : values_(values), level_(level) {}

  [[nodiscard]] double at(Node node) const {
    const auto [i, j] = node;
    const bool on_grid = i >= 0 && i < values_.rows() && j >= 0 && j < values_.cols();
    return on_grid ? values_(i, j) - level_ : -std::numeric_limits<double>::infinity();
  }

  [[nodiscard]] Point position(const Crossing& crossing) const {
    const auto& [from, to] = crossing;
    const double share = at(from) / (at(from) - at(to));
    return {from.first + share * (to.first - from.first),
            from.second + share * (to.second - from.second)};
  }

 private:
  const Eigen::MatrixXd& values_;
  double level_;
};

/// Walks round one cell, and links each side that leaves the region to a side that enters it.
void link_cell(const Relief& relief, Index i, Index j, std::map<Crossing, Crossing>& next) {
  const std::array<Node, 4> corners{{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}}};
  const auto corner = [&](int k) { return corners[k % 4]; };
  const auto inside = [&](int k) { return relief.at(corner(k)) > 0; };
  for (int side = 0; side < 4; ++side) {
    if (!inside(side) || inside(side + 1)) continue;
    // At a saddle the centre decides: if it is inside, the outline cuts off an outer corner.
    double centre = 0;
    for (const Node& node : corners) centre += relief.at(node);
    const int turn = centre > 0 ? 1 : 3;
    int entry = side + turn;
    while (inside(entry) || !inside(entry + 1)) entry += turn;
    next[{corner(side), corner(side + 1)}] = {corner(entry + 1), corner(entry)};
  }
}

/// Appends the points from `first` up to `last` that the outline needs (Douglas and Peucker).
void keep_bends(const Polyline& all, std::size_t first, std::size_t last, double tolerance,
                Polyline& kept) {
  const Point from = all[first];
  const Point along{all[last].x - from.x, all[last].y - from.y};
  const double square = std::max(along.x * along.x + along.y * along.y, 1e-300);
  std::size_t farthest = first;
  double largest = tolerance * tolerance;
  for (std::size_t i = first + 1; i < last; ++i) {
    const Point offset{all[i].x - from.x, all[i].y - from.y};
    const double share = std::clamp((offset.x * along.x + offset.y * along.y) / square, 0.0, 1.0);
    const Point miss{offset.x - share * along.x, offset.y - share * along.y};
    if (miss.x * miss.x + miss.y * miss.y <= largest) continue;
    largest = miss.x * miss.x + miss.y * miss.y;
    farthest = i;
  }
  if (farthest == first) return kept.push_back(from);
  keep_bends(all, first, farthest, tolerance, kept);
  keep_bends(all, farthest, last, tolerance, kept);
}

}  // namespace

Polyline thinned(const Polyline& points, double tolerance) {
  if (points.size() <= 8) return points;
  Polyline kept;
  keep_bends(points, 0, points.size() - 1, tolerance, kept);
  kept.push_back(points.back());
  return kept;
}

std::vector<Polyline> contour(const Eigen::MatrixXd& values, double level) {
  const Relief relief(values, level);
  std::map<Crossing, Crossing> next;
  for (Index j = -1; j < values.cols(); ++j) {
    const auto inside_at = [&](Index i) {
      return (relief.at({i, j}) > 0 ? 1 : 0) + (relief.at({i, j + 1}) > 0 ? 1 : 0);
    };
    for (Index i = -1, before = 0; i < values.rows(); ++i) {
      const Index after = inside_at(i + 1);
      if ((std::exchange(before, after) + after) % 4 != 0) link_cell(relief, i, j, next);
    }
  }
  std::vector<Polyline> outlines;
  while (!next.empty()) {
    Polyline& outline = outlines.emplace_back();
    for (auto link = next.extract(next.begin()); link; link = next.extract(link.mapped())) {
      outline.push_back(relief.position(link.key()));
    }
  }
  return outlines;
}

std::vector<std::optional<double>> highest_density_levels(const Eigen::MatrixXd& log_masses,
                                                          std::span<const double> probabilities) {
  // Cells are counted into bands below the highest, and only those near a level are sorted.
  const auto bands = static_cast<int>(std::min<Index>(2 + log_masses.size() / 4, 4096));
  const double bands_per_nat = bands / 32.0;
  double top = -std::numeric_limits<double>::infinity();
  for (const double value : log_masses.reshaped()) top = value > top ? value : top;
  const auto band_of = [&](double value) {
    const double band = (top - value) * bands_per_nat;
    return band < bands - 1 ? static_cast<int>(band) : bands - 1;
  };
  std::vector<double> above(bands + 1);
  for (const double value : log_masses.reshaped()) {
    if (value > -700) above[1 + band_of(value)] += std::exp(value);
  }
  std::partial_sum(above.begin(), above.end(), above.begin());

  std::vector<std::optional<double>> levels;
  for (const double probability : probabilities) {
    const auto band =
        std::lower_bound(above.begin() + 1, above.end(), probability) - above.begin() - 1;
    std::vector<double> near;
    std::optional<double> next;
    for (const double value : log_masses.reshaped()) {
      const int own = band_of(value);
      if (own == band && !std::isnan(value)) near.push_back(value);
      if (own > band && (next ? value > *next : !std::isnan(value))) next = value;
    }
    std::ranges::sort(near, std::greater());
    // The first cell that is not needed.
    auto cell = near.begin();
    for (double held = above[band]; cell != near.end() && held < probability; ++cell) {
      held += std::exp(*cell);
    }
    levels.push_back(cell != near.end() ? *cell : next);
  }
  return levels;
}

}  // namespace credent::plot
