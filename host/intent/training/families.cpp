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
    : network_(network), offsets_(value_offsets(network)), has_children_(network.size()) {
  for (int node = 0; node < network.size(); ++node)
    has_children_[node] = !network.children(node).empty();
  for (const int node : network.carried()) has_children_[node] = true;
  for (const Classifier& classifier : network.settings().classifiers)
    has_children_[classifier.node] = true;
}

void FamilyReader::read(const Sequence& sequence, Eigen::Index slice, int node) {
  node_ = node;
  now_ = sequence.row(slice).data();
  before_ = slice > 0 ? now_ - sequence.cols() : nullptr;
  index_ = slice > 0 ? network_.parameters_index(node) : network_.initial_parameters_index(node);
  parents_.gather(network_, offsets_, node, before_, now_);
  inputs_ = parents_.inputs.size();

  const std::span own(now_ + offsets_[node], now_ + offsets_[node + 1]);
  const bool discrete = network_.discrete(node);
  missing_ = static_cast<int>(std::ranges::count_if(own, is_missing));
  state_ = !discrete ? 0 : missing_ > 0 ? -1 : static_cast<int>(own[0]);
  teaches_ = std::ranges::none_of(parents_.inputs, is_missing) &&
             (missing_ < std::ssize(own) || (discrete && has_children()));
  if (!discrete) parents_.inputs.insert(parents_.inputs.end(), own.begin(), own.end());
}

std::vector<std::int64_t> FamilyReader::possible_rows() const {
  if (row() >= 0) return {row()};
  if (network_.all_parameters()[index_].kind == NodeParameters::Kind::action) return {0, 1};
  std::vector<std::int64_t> rows = {0};
  for (const Parent& parent : network_.parents(node_)) {
    if (!network_.discrete(parent.node) || (parent.previous && before_ == nullptr)) continue;
    const double value = (parent.previous ? before_ : now_)[offsets_[parent.node]];
    const int size = network_.domain(parent.node).size();
    std::vector<std::int64_t> longer;
    for (const std::int64_t start : rows) {
      for (int state = 0; state < size; ++state) {
        if (is_missing(value) || value == state) longer.push_back(start * size + state);
      }
    }
    rows = std::move(longer);
  }
  return rows;
}

void check_values(const Network& network, std::span<const Sequence> sequences) {
  // Squares of anything larger overflow when they are summed.
  constexpr double largest = 1e100;
  const std::vector<int> offsets = value_offsets(network);
  for (std::size_t number = 0; number < sequences.size(); ++number) {
    const Sequence& sequence = sequences[number];
    if (sequence.cols() < offsets.back()) {
      throw InvalidArgument(
          fmt::format("sequence {} has {} columns, but the network's nodes take {}", number + 1,
                      sequence.cols(), offsets.back()));
    }
    for (Eigen::Index slice = 0; slice < sequence.rows(); ++slice) {
      for (int node = 0; node < network.size(); ++node) {
        const Domain& domain = network.domain(node);
        for (const double value :
             sequence.row(slice).segment(offsets[node], offsets[node + 1] - offsets[node])) {
          const bool fits = domain.discrete()
                                ? value >= 0 && value < domain.size() && value == std::floor(value)
                                : std::abs(value) <= largest;
          if (fits || is_missing(value)) continue;
          throw InvalidArgument(
              fmt::format("sequence {}, slice {}: node {} cannot have the value {}", number + 1,
                          slice + 1, io::quote(network.name(node)), value));
        }
      }
    }
  }
}

}  // namespace credent::training
