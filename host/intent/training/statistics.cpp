#include "host/intent/training/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/intent/network_smoother.hpp"
#include "host/intent/network/rates.hpp"
#include "host/intent/online/chain_passes.hpp"

namespace credent::training {
namespace {

using Kind = NodeParameters::Kind;

/// A posterior probability below which a point is not worth adding to a density.
constexpr double negligible_weight = 1e-10;

/// Rates with the zeros of `rates` whose transitions over one step come near `table`.
std::vector<double> rates_for(const std::vector<double>& table, std::vector<double> rates,
                              int states, double seconds) {
  constexpr int refinements = 50;
  // Faster changes are over within a step, and cannot be told apart.
  const double fastest = 20 / seconds;
  for (int refinement = 0; refinement < refinements; ++refinement) {
    const std::vector<double> reached = transitions_after(rates, states, seconds);
    for (int from = 0; from < states; ++from) {
      double leaving = 0;
      for (int cell = from * states; cell < (from + 1) * states; ++cell) {
        if (rates[cell] <= 0 || reached[cell] <= 0) continue;
        leaving += rates[cell] = std::min(rates[cell] * table[cell] / reached[cell], fastest);
      }
      rates[from * states + from] = -leaving;
    }
  }
  return rates;
}

}  // namespace

Statistics::Statistics(const Network& network, std::span<const PointScale> scales, Sharing sharing)
    : network_(network), family_(network), tallies_(network.all_parameters().size()) {
  for (std::size_t index = 0; index < tallies_.size(); ++index) {
    const NodeParameters& parameters = network.all_parameters()[index];
    tallies_[index].counts.resize(parameters.probabilities.size());
    if (scales.empty()) continue;
    // A gate's likelihood is not that of its densities.
    const Sharing own = parameters.kind == Kind::gate ? Sharing::by_density : sharing;
    for (const NodeDensity& density : parameters.densities)
      tallies_[index].densities.emplace_back(density, scales[index], parameters.diagonal, own);
  }
}

inline void Statistics::add(std::int64_t cell, double weight) {
  Tally& tally = tallies_[family_.index()];
  if (!tally.counts.empty()) tally.counts[cell] += weight;
  if (tally.densities.empty() || weight < negligible_weight) return;
  if (family_.incomplete() && tally.counts.empty()) {
    tally.densities[cell].add_incomplete(family_.point(), weight);
  } else {
    tally.densities[cell].add(family_.point(), weight);
  }
}

void Statistics::finish() {
  for (Tally& tally : tallies_) {
    for (DensityMoments& moments : tally.densities) moments.finish();
  }
}

void Statistics::count_family(const Sequence& sequence, Eigen::Index slice, int node,
                              exact::PointDensities& points) {
  family_.read(sequence, slice, node);
  if (!family_.teaches() || family_.row() < 0 || family_.state() < 0) return;
  add(family_.row() * family_.states() + family_.state(), 1);
  const NodeParameters& parameters = network_.all_parameters()[family_.index()];
  if (parameters.kind != Kind::gate) return;
  log_likelihood_ +=
      points.gate(parameters, family_.row(), family_.states(), family_.state(), family_.inputs());
}

void Statistics::count_block(const Sequence& sequence, Eigen::Index first, int node,
                             std::span<int> rows) {
  const ParentValues::Node own = family_.parents().node(node);
  Tally& tally = tallies_[own.index[0]];
  if (own.states == 0 && tally.densities.empty()) return;
  const Eigen::Index stride = sequence.cols();
  family_.parents().gather_rows(node, sequence.row(first).data(), stride, rows);
  for (Eigen::Index t = 0; t < std::ssize(rows); ++t) {
    if (rows[t] < 0) continue;
    const std::span<const double> values(&sequence(first + t, own.column), own.width);
    const int missing = count_missing(values);
    if (missing == own.width) continue;
    if (own.states > 0) {
      ++tally.counts[rows[t] * own.states + static_cast<int>(values[0])];
    } else if (missing > 0) {
      tally.densities[rows[t]].add_incomplete(values, 1);
    } else {
      tally.densities[rows[t]].add(values, 1);
    }
  }
}

void Statistics::count(std::span<const Sequence> sequences) {
  constexpr Eigen::Index block_slices = 128;
  const std::vector<NodeParameters>& all = network_.all_parameters();
  exact::PointDensities points(network_);
  std::vector<int> rows;
  for (const Sequence& sequence : sequences) {
    for (Eigen::Index first = 0, end = 1; first < sequence.rows();
         first = std::exchange(end, std::min(end + block_slices, sequence.rows()))) {
      rows.resize(end - first);
      for (int node = 0; node < network_.size(); ++node) {
        if (first > 0 && !family_.parents().node(node).has_inputs) {
          count_block(sequence, first, node, rows);
          continue;
        }
        for (Eigen::Index t = first; t < end; ++t) count_family(sequence, t, node, points);
      }
    }
  }
  finish();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].kind == Kind::gate) continue;
    const Tally& tally = tallies_[index];
    for (const DensityMoments& own : tally.densities) log_likelihood_ += own.log_likelihood();
    for (std::size_t cell = 0; cell < tally.counts.size(); ++cell) {
      if (tally.counts[cell] == 0) continue;
      log_likelihood_ += tally.counts[cell] * std::log(all[index].probabilities[cell]);
    }
  }
}

void Statistics::infer(Context& context, std::span<const Sequence> sequences) {
  // The smoother needs some node to watch, though it shows them all.
  const int watched = network_.dynamic() ? network_.carried()[0] : network_.order()[0];
  NetworkSmoother smoother(context, network_, {.watch = {watched}});
  const std::vector<NodeParameters>& all = network_.all_parameters();
  const int nodes = network_.size();
  std::vector<double> joint;
  for (const Sequence& sequence : sequences) {
    if (sequence.rows() == 0) continue;
    log_likelihood_ +=
        smoother.visit(sequence, [&](std::int64_t slice, const SlicePosterior& posterior) {
          for (int node = 0; node < nodes; ++node) {
            family_.read(sequence, slice, node);
            const NodeParameters& parameters = all[family_.index()];
            if (!family_.teaches() || parameters.fixed) continue;
            const int states = family_.states();
            if (family_.row() >= 0 && family_.state() >= 0) {
              add(family_.row() * states + family_.state(), 1);
              continue;
            }
            if (parameters.kind == Kind::action) {
              joint.resize(parameters.probabilities.size());
              posterior.action_family(node, joint);
            } else {
              joint.resize(std::max(parameters.probabilities.size(), parameters.densities.size()));
              posterior.family(node, joint);
            }
            for (std::int64_t cell = 0; cell < std::ssize(joint); ++cell) add(cell, joint[cell]);
          }
        });
  }
  finish();
}

void Statistics::add_sensors(const std::vector<ChainSensor>& sensors, const Sequence& sequence,
                             const Sequence& beliefs) {
  std::vector<double> weights;
  for (const ChainSensor& sensor : sensors) {
    weights.resize(std::max<std::size_t>(weights.size(), sensor.row_count));
  }
  // Labels leave few states possible.
  std::vector<int> likely(beliefs.cols());
  for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
    const double* belief = beliefs.row(slice).data();
    std::size_t count = 0;
    for (int state = 0; state < beliefs.cols(); ++state) {
      likely[count] = state;
      count += belief[state] > 0 ? 1 : 0;
    }
    for (const ChainSensor& sensor : sensors) {
      family_.read(sequence, slice, sensor.node);
      if (!family_.teaches()) continue;
      if (family_.row() >= 0) {
        add(family_.row() * family_.states() + family_.state(), 1);
        continue;
      }
      for (const int i : std::span(likely).first(count)) weights[sensor.rows[i]] += belief[i];
      for (std::int64_t row = 0; row < sensor.row_count; ++row) {
        add(row * family_.states() + family_.state(), std::exchange(weights[row], 0));
      }
    }
  }
}

void Statistics::add_core(const online::Chain& chain, const Eigen::VectorXd& starts,
                          const Eigen::MatrixXd& moves) {
  for (const int node : chain.nodes()) {
    const int states = network_.domain(node).size();
    const auto count = [&](int index, int row, int to, double weight) {
      const std::int64_t stored = stored_row(network_, node, network_.all_parameters()[index], row);
      tallies_[index].counts[stored * states + chain.state_of(node, to)] += weight;
    };
    const std::vector<int> starting = chain.row_parts(network_, node, false, true);
    const std::vector<int> now = chain.row_parts(network_, node, false);
    const std::vector<int> before = chain.row_parts(network_, node, true);
    for (int to = 0; to < chain.size(); ++to) {
      count(network_.initial_parameters_index(node), starting[to], to, starts[to]);
      for (int from = 0; from < chain.size(); ++from) {
        count(network_.parameters_index(node), before[from] + now[to], to, moves(from, to));
      }
    }
  }
}

void Statistics::infer_chain(Context& context, std::span<const Sequence> sequences,
                             const online::Chain& chain) {
  const auto in_core = [&](int node) { return std::ranges::binary_search(chain.nodes(), node); };
  std::vector<ChainSensor> sensors;
  for (int node = 0; node < network_.size(); ++node) {
    const NodeParameters& parameters = network_.parameters(node);
    if (in_core(node) || parameters.fixed) continue;
    ChainSensor sensor{node, {}, 0};
    const std::span<const Parent> parents = network_.parents(node);
    if (!parents.empty() && in_core(parents[0].node)) {
      sensor.rows = chain.row_parts(network_, node, false);
      for (int& row : sensor.rows)
        row = static_cast<int>(stored_row(network_, node, parameters, row));
      sensor.row_count = std::ranges::max(sensor.rows) + 1;
    }
    sensors.push_back(std::move(sensor));
  }
  Eigen::VectorXd starts = Eigen::VectorXd::Zero(chain.size());
  Eigen::MatrixXd moves = Eigen::MatrixXd::Zero(chain.size(), chain.size());
  for (const Sequence& sequence : sequences) {
    if (sequence.rows() == 0) continue;
    const auto smoothed = online::chain_states(context, chain, sequence, true, moves);
    if (!smoothed) {
      // This names the fault.
      infer(context, {&sequence, 1});
      continue;
    }
    log_likelihood_ += smoothed->log_likelihood;
    starts += smoothed->probabilities.row(0).transpose();
    add_sensors(sensors, sequence, smoothed->probabilities);
  }
  add_core(chain, starts, moves);
  finish();
}

void Statistics::merge(const Statistics& other) {
  log_likelihood_ += other.log_likelihood_;
  for (std::size_t index = 0; index < tallies_.size(); ++index) {
    Tally& tally = tallies_[index];
    const Tally& more = other.tallies_[index];
    for (std::size_t i = 0; i < tally.counts.size(); ++i) tally.counts[i] += more.counts[i];
    for (std::size_t i = 0; i < tally.densities.size(); ++i)
      tally.densities[i].merge(more.densities[i]);
  }
}

double Statistics::seen(int index, std::int64_t row, int states) const {
  const Tally& tally = tallies_[index];
  if (tally.counts.empty()) return tally.densities[row].count();
  const auto first = tally.counts.begin() + row * states;
  return std::accumulate(first, first + states, 0.0);
}

NodeParameters Statistics::maximise(int index, int states, const NodeParameters& given,
                                    const TrainOptions& options) const {
  NodeParameters result = network_.all_parameters()[index];
  const Tally& tally = tallies_[index];
  for (std::size_t i = 0; i < tally.densities.size(); ++i) {
    result.densities[i] = tally.densities[i].maximise(options.variance_floor);
  }
  for (std::size_t first = 0; first < tally.counts.size(); first += states) {
    if (!(seen(index, static_cast<std::int64_t>(first / states), states) > 0)) continue;
    const std::span row(&result.probabilities[first], states);
    for (int state = 0; state < states; ++state) {
      row[state] = tally.counts[first + state] +
                   (given.probabilities[first + state] > 0 ? options.pseudo_count : 0);
    }
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell /= sum;
  }
  if (!result.rates.empty()) {
    result.rates =
        rates_for(result.probabilities, result.rates, states, network_.settings().step_seconds);
  }
  return result;
}

}  // namespace credent::training
