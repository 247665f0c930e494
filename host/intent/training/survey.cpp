#include "host/intent/training/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "credent/core/error.hpp"
#include "credent/learn/fit.hpp"
#include "host/intent/network/family.hpp"
#include "host/intent/training/statistics.hpp"
#include "host/io/cell.hpp"

namespace credent::training {
namespace {

constexpr std::size_t pool_size = 4000;
/// Points for each component from which `fit` places the components.
constexpr std::size_t points_per_component = 10;

/// A row for each.
using Points = Eigen::Map<const Sequence>;

/// What `density` is over at each of `points`: themselves, or what its gain leaves of them.
Eigen::MatrixXd targets_of(const Points& points, const NodeDensity& density) {
  const Eigen::MatrixXd& gain = density.gain;
  Eigen::MatrixXd rows(points.rows(), density.mixture.dimension());
  for (int row = 0; row < rows.rows(); ++row) {
    for (int i = 0; i < rows.cols(); ++i) {
      rows(row, i) = points(row, gain.cols() + i);
      for (int j = 0; j < gain.cols(); ++j) rows(row, i) -= gain(i, j) * points(row, j);
    }
  }
  return rows;
}

bool has_distinct(const Points& points, std::size_t count) {
  std::set<std::vector<double>> seen;
  for (Eigen::Index i = 0; i < points.rows() && seen.size() < count; ++i) {
    seen.emplace(points.row(i).begin(), points.row(i).end());
  }
  return seen.size() == count;
}

}  // namespace

void Survey::Pool::offer(std::span<const double> point, Random& random) {
  if (++offered <= pool_size) {
    points.insert(points.end(), point.begin(), point.end());
  } else if (const std::uint64_t place = random.bits() % offered; place < pool_size) {
    std::ranges::copy(point, &points[place * point.size()]);
  }
}

Survey::Survey(const Network& network, std::span<const Sequence> sequences, std::uint64_t seed)
    : network_(network),
      sequences_(sequences),
      entries_(network.all_parameters().size()),
      scales_(entries_.size()),
      missing_(network.size()),
      hidden_(network.size()) {
  for (int node = network.size() - 1; node >= 0; --node) {
    for (const bool initial : {true, false}) {
      const int index =
          initial ? network.initial_parameters_index(node) : network.parameters_index(node);
      const NodeParameters& parameters = network.all_parameters()[index];
      Entry& entry = entries_[index];
      entry.node = node;
      if (parameters.densities.empty() || entry.known.size() > 0) continue;
      const NodeDensity& density = parameters.densities[0];
      entry.known = Eigen::VectorXd::Zero(density.mixture.dimension() + density.gain.cols());
      entry.origin = entry.sums = entry.squares = entry.known;
      scales_[index].inputs = FamilyShape(network, node, initial).inputs;
      entry.own.resize(parameters.untrained ? parameters.densities.size() : 0);
      entry.possible = entry.own;
    }
  }
  Random random(seed, 0);
  FamilyReader family(network);
  for (const Sequence& sequence : sequences) look_at(sequence, family, random);
  for (int index = 0; index < std::ssize(entries_); ++index) finish(index);
}

void Survey::look_at(const Sequence& sequence, FamilyReader& family, Random& random) {
  std::vector<int> with_densities;
  // A column's sum is NaN if any of its cells is.
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(sequence.cols());
  for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) sums += sequence.row(slice);
  for (int node = 0; node < network_.size(); ++node) {
    const ParentValues::Node& own = family.parents().node(node);
    if (own.states == 0 || own.has_inputs) with_densities.push_back(node);
    if (!sums.segment(own.column, own.width).hasNaN()) continue;
    missing_[node] = 1;
    hidden_[node] = family.has_children(node) ? 1 : 0;
    needs_inference_ = needs_inference_ || family.has_children(node);
  }
  for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
    for (const int node : with_densities) {
      family.read(sequence, slice, node);
      if (!family.teaches()) continue;
      has_partial_ = has_partial_ || family.incomplete();
      Entry& entry = entries_[family.index()];
      const std::span<const double> point = family.point();
      for (int i = 0; i < entry.known.size(); ++i) {
        if (std::isnan(point[i])) continue;
        if (entry.known[i]++ == 0) entry.origin[i] = point[i];
        const double offset = point[i] - entry.origin[i];
        entry.sums[i] += offset;
        entry.squares[i] += offset * offset;
      }
      if (entry.own.empty()) continue;
      entry.all.offer(point, random);
      const int states = family.states();
      std::vector<Pool>& pools =
          family.row() >= 0 && family.state() >= 0 ? entry.own : entry.possible;
      for (const std::int64_t row : family.possible_rows()) {
        for (int state = 0; state < states; ++state) {
          if (family.state() < 0 || family.state() == state)
            pools[row * states + state].offer(point, random);
        }
      }
    }
  }
}

std::vector<int> Survey::hidden_nodes() const {
  std::vector<int> nodes;
  for (int node = 0; node < network_.size(); ++node) {
    if (hidden_[node] != 0) nodes.push_back(node);
  }
  return nodes;
}

bool Survey::is_direct() const {
  for (const NodeParameters& parameters : network_.all_parameters()) {
    const auto is_mixed = [](const NodeDensity& density) { return density.mixture.size() > 1; };
    if (!parameters.rates.empty() || std::ranges::any_of(parameters.densities, is_mixed)) {
      return false;
    }
  }
  return !needs_inference_ && !has_partial_;
}

void Survey::finish(int index) {
  Entry& entry = entries_[index];
  PointScale& scale = scales_[index];
  if (entry.node >= 0 && !entry.own.empty() && entry.known.minCoeff() == 0) {
    const bool has_inputs =
        std::ranges::any_of(network_.parents(entry.node),
                            [&](const Parent& parent) { return !network_.discrete(parent.node); });
    throw InvalidArgument(
        fmt::format("node {}: the data never hold {}, so its density cannot be learned; add the "
                    "columns, or give its parameters",
                    io::quote(network_.name(entry.node)),
                    has_inputs ? "its numbers together with those of its continuous parents"
                               : "some of its numbers"));
  }
  const Eigen::VectorXd offset = entry.sums.cwiseQuotient(entry.known.cwiseMax(1));
  scale.centre = entry.origin + offset;
  scale.variance = entry.squares.cwiseQuotient(entry.known.cwiseMax(1)) - offset.cwiseAbs2();
  for (double& variance : scale.variance) variance = variance > 0 ? variance : 1;
  const auto fill = [&](Pool& pool) {
    for (std::size_t i = 0; i < pool.points.size(); ++i) {
      if (std::isnan(pool.points[i])) {
        pool.points[i] = scale.centre[static_cast<Eigen::Index>(i) % scale.centre.size()];
      }
    }
  };
  fill(entry.all);
  std::ranges::for_each(entry.own, fill);
  std::ranges::for_each(entry.possible, fill);

  const NodeParameters& parameters = network_.all_parameters()[index];
  if (!parameters.untrained || entry.node < 0) return;
  has_hidden_start_ = has_hidden_start_ || needs_inference_ ||
                      (!parameters.densities.empty() && parameters.densities[0].mixture.size() > 1);
}

NodeDensity Survey::start_density(Context& context, int index, std::size_t cell,
                                  const TrainOptions& options, Random& random) const {
  const NodeParameters& parameters = network_.all_parameters()[index];
  const Entry& entry = entries_[index];
  const bool labelled = !entry.own[cell].points.empty();
  const bool guessed = !labelled && !entry.possible[cell].points.empty();
  const Pool& pool = labelled ? entry.own[cell] : guessed ? entry.possible[cell] : entry.all;
  const Eigen::Index width = entry.known.size();
  const Points points(pool.points.data(), std::ssize(pool.points) / width, width);

  // Every component starts as the one Gaussian of all these points.
  DensityMoments moments(parameters.densities[cell], scales_[index], parameters.diagonal,
                         DensityMoments::Sharing::evenly);
  const int components = parameters.densities[cell].mixture.size();
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    moments.add(std::span(pool.points).subspan(i * width, width), 1);
  }
  moments.finish();
  NodeDensity density = moments.maximise(options.variance_floor);
  if (!guessed && (!labelled || components == 1)) return density;

  const Eigen::MatrixXd targets = targets_of(points, density);
  const bool varies =
      (targets.colwise().maxCoeff().array() > targets.colwise().minCoeff().array()).all();
  if (labelled && varies && has_distinct(points, points_per_component * components)) {
    density.mixture =
        fit(context, PointSet(targets),
            {.method = FitMethod::em,
             .components = components,
             .iterations = 10,
             .covariance = parameters.diagonal ? CovarianceForm::diagonal : CovarianceForm::full,
             .seed = random.bits()})
            .mixture;
    return density;
  }
  Eigen::MatrixXd means = density.mixture.means();
  for (int k = 0; k < components; ++k)
    means.row(k) = targets.row(static_cast<int>(random.bits() % points.rows()));
  density.mixture = GaussianMixture::from_factors(density.mixture.log_weights(), means,
                                                  density.mixture.covariance_factors());
  return density;
}

Network Survey::start(Context& context, const TrainOptions& options, int attempt) const {
  std::vector<NodeParameters> all = network_.all_parameters();
  if (std::ranges::none_of(all, &NodeParameters::untrained)) return network_;
  Statistics complete(network_, {}, Statistics::Sharing::evenly);
  complete.count(sequences_);
  // A cell that is zero at the start would stay so.
  TrainOptions smoothed = options;
  smoothed.pseudo_count = std::max(options.pseudo_count, 1.0);

  Random random(options.seed, attempt + 1);
  for (int index = 0; index < std::ssize(all); ++index) {
    NodeParameters& parameters = all[index];
    if (!parameters.untrained || node_of(index) < 0) continue;
    const int states = network_.domain(node_of(index)).size();
    parameters.untrained = false;
    parameters.probabilities = complete.maximise(index, states, parameters, smoothed).probabilities;
    for (std::size_t cell = 0; cell < parameters.densities.size(); ++cell) {
      parameters.densities[cell] = start_density(context, index, cell, options, random);
    }
    // Rows that nothing shows directly must differ, or hidden states would all stay alike.
    for (std::int64_t row = 0;
         needs_inference_ && row * states < std::ssize(parameters.probabilities); ++row) {
      if (complete.seen(index, row, states) > 0) continue;
      const std::span cells(&parameters.probabilities[row * states], states);
      for (double& cell : cells) cell = 0.5 + random.uniform();
      const double sum = std::accumulate(cells.begin(), cells.end(), 0.0);
      for (double& cell : cells) cell /= sum;
    }
  }
  return network_.with_parameters(std::move(all));
}

}  // namespace credent::training
