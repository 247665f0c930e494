#include "host/intent/training/families.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"

namespace credent::training {
namespace {

bool is_missing(double value) { return std::isnan(value); }

}  // namespace

FamilyReader::FamilyReader(const Network& network)
    : network_(network), has_children_(network.size()), parents_(network) {
  for (int node = 0; node < network.size(); ++node)
    has_children_[node] = network.children(node).empty() ? 0 : 1;
  for (const int node : network.carried()) has_children_[node] = 1;
  for (const Classifier& classifier : network.settings().classifiers)
    has_children_[classifier.node] = 1;
}

std::span<const std::int64_t> FamilyReader::possible_rows() {
  rows_.assign(1, std::max<std::int64_t>(row(), 0));
  if (row() >= 0) return rows_;
  if (parents_.node(node_).is_action[before_ == nullptr ? 1 : 0]) {
    rows_.push_back(1);
    return rows_;
  }
  for (const Parent& parent : network_.parents(node_)) {
    const ParentValues::Node& own = parents_.node(parent.node);
    if (own.states == 0 || (parent.previous && before_ == nullptr)) continue;
    const double value = (parent.previous ? before_ : now_)[own.column];
    longer_rows_.clear();
    for (const std::int64_t start : rows_) {
      for (int state = 0; state < own.states; ++state) {
        if (is_missing(value) || value == state) longer_rows_.push_back(start * own.states + state);
      }
    }
    rows_.swap(longer_rows_);
  }
  return rows_;
}

void check_values(const Network& network, std::span<const Sequence> sequences) {
  // Squares of anything larger overflow when they are summed.
  constexpr double largest = 1e100;
  const std::vector<int> offsets = value_offsets(network);
  // Of each column's node; 0 if that is continuous.
  std::vector<int> states;
  for (int node = 0; node < network.size(); ++node) {
    states.resize(offsets[node + 1], static_cast<int>(network.domain(node).states.size()));
  }
  for (std::size_t number = 0; number < sequences.size(); ++number) {
    const Sequence& sequence = sequences[number];
    if (sequence.cols() < offsets.back()) {
      throw InvalidArgument(
          fmt::format("sequence {} has {} columns, but the network's nodes take {}", number + 1,
                      sequence.cols(), offsets.back()));
    }
    for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
      const double* row = sequence.row(slice).data();
      for (int column = 0; column < std::ssize(states); ++column) {
        const double value = row[column];
        const bool fits = states[column] > 0 ? value >= 0 && value < states[column] &&
                                                   value == static_cast<int>(value)
                                             : std::abs(value) <= largest;
        if (fits || is_missing(value)) continue;
        const auto node = std::ranges::upper_bound(offsets, column) - offsets.begin() - 1;
        throw InvalidArgument(fmt::format("sequence {}, slice {}: node {} cannot have the value {}",
                                          number + 1, slice + 1,
                                          io::quote(network.name(static_cast<int>(node))), value));
      }
    }
  }
}

}  // namespace credent::training
