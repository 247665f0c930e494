#include "host/intent/online/belief_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "credent/core/error.hpp"

namespace credent::online {

BeliefRows::BeliefRows(const Network& network, std::span<const int> watched,
                       RecognitionMethod method, const std::string& time,
                       const std::string& sequence, int labelled_node)
    : network_(network),
      online_(method == RecognitionMethod::filter),
      has_sequence_(!sequence.empty()),
      has_label_(labelled_node >= 0),
      columns_{time} {
  if (has_sequence_) columns_.push_back(sequence);
  for (const int node : watched) {
    shapes_.push_back({network.domain(node).size(), network.discrete(node)});
    if (network.discrete(node)) state_columns_.emplace_back(columns_.size(), node);
    const std::vector<std::string> names = network.columns(node);
    columns_.insert(columns_.end(), names.begin(), names.end());
    if (!network.discrete(node)) {
      for (const std::string& name : names) columns_.push_back(name + "_deviation");
    }
    if (method == RecognitionMethod::most_likely) continue;
    for (const std::string& state : network.domain(node).states) {
      columns_.push_back(fmt::format("{}={}", names[0], state));
    }
  }
  if (has_label_) {
    state_columns_.emplace_back(columns_.size(), labelled_node);
    columns_.push_back(fmt::format("true_{}", network.name(labelled_node)));
  }
  if (online_) columns_.insert(columns_.end(), {"log_likelihood", "late"});
  std::set<std::string> seen;
  for (const std::string& name : columns_) {
    if (seen.insert(name).second) continue;
    throw InvalidArgument(fmt::format(
        "the beliefs have another column \"{}\", so give that node a different name", name));
  }
}

void BeliefRows::label_states(EstimateSink& sink) const {
  for (const auto& [column, node] : state_columns_) {
    for (const std::string& state : network_.domain(node).states) sink.label(column, state);
  }
}

int BeliefRows::write(const Line& line, std::span<const double> marginals,
                      std::span<const std::optional<GaussianMixture>> densities,
                      double* cells) const {
  cells = write_start(line, cells);
  int first = -1;
  auto density = densities.begin();
  for (const auto& [size, discrete] : shapes_) {
    if (discrete) {
      const int state = likeliest_state(marginals.first(size));
      if (first < 0) first = state;
      *cells = state;
      cells = std::copy_n(marginals.begin(), size, cells + 1);
      marginals = marginals.subspan(size);
      continue;
    }
    Eigen::Map<Eigen::MatrixXd> moments(cells, size, 2);
    moments.setConstant(std::numeric_limits<double>::quiet_NaN());
    if (const std::optional<GaussianMixture>& own = *density++; own && own->dimension() == size) {
      moments << own->mean(), own->covariance().diagonal().cwiseSqrt();
    }
    cells += 2 * size;
  }
  write_end(line, cells);
  return first;
}

int BeliefRows::write_states(const Line& line, std::span<const int> states, double* cells) const {
  write_end(line, std::ranges::copy(states, write_start(line, cells)).out);
  return states[0];
}

double* BeliefRows::write_start(const Line& line, double* cells) const {
  *cells++ = line.time;
  if (has_sequence_) *cells++ = line.sequence;
  return cells;
}

void BeliefRows::write_end(const Line& line, double* cells) const {
  if (has_label_) *cells++ = line.label;
  if (!online_) return;
  cells[0] = line.log_likelihood;
  cells[1] = static_cast<int>(line.arrival);
}

}  // namespace credent::online
