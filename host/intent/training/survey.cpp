#include "host/intent/training/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "credent/core/error.hpp"
#include "credent/learn/fit.hpp"
#include "host/intent/training/statistics.hpp"
#include "host/io/cell.hpp"

namespace credent::training {
namespace {

constexpr std::size_t pool_size = 4000;
/// Points for each component from which `fit` places the components.
constexpr std::size_t points_per_component = 10;

using Points = std::vector<std::vector<double>>;

/// What `density` is over at each of `points`: themselves, or what its gain leaves of them.
Eigen::MatrixXd targets_of(const Points& points, const NodeDensity& density) {
  const Eigen::MatrixXd& gain = density.gain;
  Eigen::MatrixXd rows(points.size(), density.mixture.dimension());
  for (int row = 0; row < rows.rows(); ++row) {
    for (int i = 0; i < rows.cols(); ++i) {
      rows(row, i) = points[row][gain.cols() + i];
      for (int j = 0; j < gain.cols(); ++j) rows(row, i) -= gain(i, j) * points[row][j];
    }
  }
  return rows;
}

std::size_t distinct_among(Points points) {
  std::sort(points.begin(), points.end());
  return std::unique(points.begin(), points.end()) - points.begin();
}

}  // namespace

void Survey::Pool::offer(std::span<const double> point, Random& random) {
  const std::uint64_t place = ++offered <= pool_size ? points.size() : random.bits() % offered;
  if (offered <= pool_size) points.emplace_back();
  if (place < pool_size) points[place].assign(point.begin(), point.end());
}

Survey::Survey(const Network& network, std::span<const Sequence> sequences, std::uint64_t seed)
    : network_(network),
      sequences_(sequences),
      entries_(network.all_parameters().size()),
      scales_(entries_.size()) {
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
      entry.squares = scales_[index].centre = entry.known;
      entry.own.resize(parameters.untrained ? parameters.densities.size() : 0);
      entry.possible = entry.own;
    }
  }
  Random random(seed, 0);
  for (const Sequence& sequence : sequences) look_at(sequence, random);
  for (int index = 0; index < std::ssize(entries_); ++index) finish(index);
}

void Survey::look_at(const Sequence& sequence, Random& random) {
  FamilyReader family(network_);
  for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
    for (int node = 0; node < network_.size(); ++node) {
      family.read(sequence, slice, node);
      if (family.incomplete() && family.has_children()) {
        only_hidden_ = !needs_inference_ || only_hidden_ == node ? node : -1;
        needs_inference_ = true;
      }
      if (!family.teaches()) continue;
      Entry& entry = entries_[family.index()];
      const std::span<const double> point = family.point();
      for (int i = 0; i < entry.known.size(); ++i) {
        if (std::isnan(point[i])) continue;
        double& mean = scales_[family.index()].centre[i];
        const double gap = point[i] - mean;
        mean += gap / ++entry.known[i];
        entry.squares[i] += gap * (point[i] - mean);
      }
      if (entry.own.empty()) continue;
      entry.all.offer(point, random);
      const int states = network_.discrete(node) ? network_.domain(node).size() : 1;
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

int Survey::hidden_chain() const {
  const int chain = only_hidden_;
  if (chain < 0 || !network_.discrete(chain) || network_.parents(chain).size() != 1) return -1;
  for (int node = 0; node < network_.size(); ++node) {
    const bool follows = std::ranges::count(network_.parents(node), Parent{chain, true}) > 0;
    const bool is_action = network_.parameters(node).kind == NodeParameters::Kind::action ||
                           network_.initial_parameters(node).kind == NodeParameters::Kind::action;
    if (is_action || follows != (node == chain)) return -1;
  }
  return chain;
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
  scale.variance = entry.squares.cwiseQuotient(entry.known.cwiseMax(1));
  for (double& variance : scale.variance) variance = variance > 0 ? variance : 1;
  const auto fill = [&](Pool& pool) {
    for (std::vector<double>& point : pool.points) {
      for (int i = 0; i < scale.centre.size(); ++i)
        point[i] = std::isnan(point[i]) ? scale.centre[i] : point[i];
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
  const Points& points = labelled  ? entry.own[cell].points
                         : guessed ? entry.possible[cell].points
                                   : entry.all.points;

  // Every component starts as the one Gaussian of all these points.
  DensityMoments moments(parameters.densities[cell], scales_[index]);
  const int components = parameters.densities[cell].mixture.size();
  for (int k = 0; k < components; ++k) {
    for (const std::vector<double>& point : points) moments.add_to(k, point, 1.0 / components);
  }
  NodeDensity density = moments.maximise(parameters.diagonal, options.variance_floor);
  if (!guessed && (!labelled || components == 1)) return density;

  const Eigen::MatrixXd targets = targets_of(points, density);
  const bool varies =
      (targets.colwise().maxCoeff().array() > targets.colwise().minCoeff().array()).all();
  if (labelled && varies && distinct_among(points) >= points_per_component * components) {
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
    means.row(k) = targets.row(static_cast<int>(random.bits() % points.size()));
  density.mixture = GaussianMixture::from_factors(density.mixture.log_weights(), means,
                                                  density.mixture.covariance_factors());
  return density;
}

Network Survey::start(Context& context, const TrainOptions& options, int attempt) const {
  std::vector<NodeParameters> all = network_.all_parameters();
  if (std::ranges::none_of(all, &NodeParameters::untrained)) return network_;
  Statistics complete(network_, scales_);
  for (const Sequence& sequence : sequences_) complete.count(sequence);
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
