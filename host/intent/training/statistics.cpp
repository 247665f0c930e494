#include "host/intent/training/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "credent/intent/network_smoother.hpp"
#include "host/intent/exact/densities.hpp"
#include "host/intent/network/family.hpp"
#include "host/intent/network/rates.hpp"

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

/// The rows of a node from one state of `parent` to the next; 0 if that is none of its parents.
std::int64_t row_step(const Network& network, int node, int parent, bool initial) {
  std::int64_t step = 0;
  for (const Parent& other : network.parents(node)) {
    if (other == Parent{parent}) {
      step = 1;
    } else if (network.discrete(other.node) && !(initial && other.previous)) {
      step *= network.domain(other.node).size();
    }
  }
  return step;
}

}  // namespace

Statistics::Statistics(const Network& network, std::span<const PointScale> scales)
    : network_(network), family_(network), tallies_(scales.size()) {
  for (std::size_t index = 0; index < scales.size(); ++index) {
    const NodeParameters& parameters = network.all_parameters()[index];
    tallies_[index].counts.resize(parameters.probabilities.size());
    for (const NodeDensity& density : parameters.densities)
      tallies_[index].densities.emplace_back(density, scales[index]);
  }
}

double Statistics::add(std::int64_t cell, double weight) {
  Tally& tally = tallies_[family_.index()];
  if (!tally.counts.empty()) tally.counts[cell] += weight;
  if (tally.densities.empty() || weight < negligible_weight) return 0;
  return tally.densities[cell].add(family_.point(), weight);
}

void Statistics::add_weighted(std::int64_t cell, double weight) {
  Tally& tally = tallies_[family_.index()];
  if (!tally.counts.empty()) tally.counts[cell] += weight;
  if (tally.densities.empty() || weight < negligible_weight) return;
  DensityMoments& moments = tally.densities[cell];
  if (moments.components() == 1 && !family_.incomplete()) {
    moments.add_to(0, family_.point(), weight);
  } else {
    moments.add(family_.point(), weight);
  }
}

void Statistics::count(const Sequence& sequence) {
  exact::PointDensities points(network_);
  for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
    for (int node = 0; node < network_.size(); ++node) {
      family_.read(sequence, slice, node);
      if (!family_.teaches() || family_.row() < 0 || family_.state() < 0) continue;
      const NodeParameters& parameters = network_.all_parameters()[family_.index()];
      const int states = parameters.kind == Kind::density ? 1 : network_.domain(node).size();
      const std::int64_t cell = family_.row() * states + family_.state();
      const double log_density = add(cell, 1);
      if (parameters.kind == Kind::density) {
        const NodeDensity& density = parameters.densities[cell];
        log_likelihood_ +=
            log_density - (density.joint ? points.mixture(density.mixture, family_.inputs()) : 0);
      } else if (parameters.kind == Kind::gate) {
        log_likelihood_ +=
            points.gate(parameters, family_.row(), states, family_.state(), family_.inputs());
      } else {
        log_likelihood_ += std::log(parameters.probabilities[cell]);
      }
    }
  }
}

void Statistics::infer(Context& context, std::span<const Sequence> sequences) {
  // The smoother needs some node to watch, though it shows them all.
  const int watched = network_.dynamic() ? network_.carried()[0] : network_.order()[0];
  NetworkSmoother smoother(context, network_, {.watch = {watched}});
  std::vector<std::int64_t> rows[2];
  for (int node = 0; node < network_.size(); ++node) {
    for (const bool initial : {false, true})
      rows[initial].push_back(FamilyShape(network_, node, initial).rows);
  }
  std::vector<double> joint;
  for (const Sequence& sequence : sequences) {
    if (sequence.rows() == 0) continue;
    log_likelihood_ +=
        smoother.visit(sequence, [&](std::int64_t slice, const SlicePosterior& posterior) {
          for (int node = 0; node < network_.size(); ++node) {
            family_.read(sequence, slice, node);
            const NodeParameters& parameters = network_.all_parameters()[family_.index()];
            if (!family_.teaches() || parameters.fixed) continue;
            const int states = parameters.kind == Kind::density ? 1 : network_.domain(node).size();
            if (family_.row() >= 0 && family_.state() >= 0) {
              add_weighted(family_.row() * states + family_.state(), 1);
              continue;
            }
            joint.resize(rows[slice == 0][node] * states);
            posterior.family(node, joint);
            for (std::int64_t row = 0; row * states < std::ssize(joint); ++row) {
              const std::int64_t first = stored_row(network_, node, parameters, row) * states;
              for (int state = 0; state < states; ++state)
                add_weighted(first + state, joint[row * states + state]);
            }
          }
        });
  }
}

// Given the next state, a state depends only on the measurements up to its own slice.
void Statistics::add_transitions(int chain, const Sequence& filtered, const Sequence& smoothed) {
  const Eigen::Index states = smoothed.cols();
  const std::vector<double>& table = network_.parameters(chain).probabilities;
  std::vector<double>& counts = tallies_[network_.parameters_index(chain)].counts;
  std::vector<double>& initial = tallies_[network_.initial_parameters_index(chain)].counts;
  for (int state = 0; state < states; ++state) initial[state] += smoothed(0, state);
  std::vector<double> ratios(states);
  for (Eigen::Index slice = 1; slice < smoothed.rows(); ++slice) {
    const double* before = filtered.row(slice - 1).data();
    std::ranges::fill(ratios, 0.0);
    for (int from = 0; from < states; ++from) {
      for (int to = 0; to < states; ++to) ratios[to] += before[from] * table[from * states + to];
    }
    for (int to = 0; to < states; ++to) {
      ratios[to] = smoothed(slice, to) / std::max(ratios[to], std::numeric_limits<double>::min());
    }
    for (int from = 0; from < states; ++from) {
      for (int to = 0; to < states; ++to) {
        counts[from * states + to] += before[from] * table[from * states + to] * ratios[to];
      }
    }
  }
}

void Statistics::infer_chain(Context& context, std::span<const Sequence> sequences, int chain) {
  NetworkSmoother smoother(context, network_, {.watch = {chain}});
  const int column = value_offsets(network_)[chain];
  for (const Sequence& sequence : sequences) {
    if (sequence.rows() == 0) continue;
    const SequenceBeliefs smoothed = smoother.smooth(sequence);
    log_likelihood_ += smoothed.log_likelihood;
    add_transitions(chain, smoother.filter(sequence).probabilities, smoothed.probabilities);

    // Families are read with the chain in its first state, and the others lie at even steps.
    Sequence completed = sequence;
    completed.col(column).setZero();
    for (int node = 0; node < network_.size(); ++node) {
      if (node == chain) continue;
      const std::int64_t states = network_.discrete(node) ? network_.domain(node).size() : 1;
      const std::int64_t steps[] = {states * row_step(network_, node, chain, false),
                                    states * row_step(network_, node, chain, true)};
      for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
        family_.read(completed, slice, node);
        if (!family_.teaches()) continue;
        const std::int64_t first = family_.row() * states + family_.state();
        const std::int64_t step = steps[slice == 0];
        if (step == 0) add_weighted(first, 1);
        for (int state = 0; step > 0 && state < smoothed.probabilities.cols(); ++state) {
          add_weighted(first + state * step, smoothed.probabilities(slice, state));
        }
      }
    }
  }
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
    result.densities[i] = tally.densities[i].maximise(result.diagonal, options.variance_floor);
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
