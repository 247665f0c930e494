#include "host/intent/online/kept_sequence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/intent/network_stream.hpp"
#include "host/intent/online/slice_joiner.hpp"
#include "host/io/memory.hpp"

namespace credent::online {
namespace {

constexpr double no_label = std::numeric_limits<double>::quiet_NaN();

}  // namespace

void KeptSequence::expect(std::size_t rows, std::size_t width, double fraction) {
  io::make_room(times_, rows, fraction);
  io::make_room(cells_, rows * width, fraction);
}

void KeptSequence::add(double time, double label, std::span<const double> row,
                       std::span<const double> window_starts) {
  if (!std::isnan(label)) {
    labels_.resize(times_.size(), no_label);
    labels_.push_back(label);
  }
  times_.push_back(time);
  cells_.insert(cells_.end(), row.begin(), row.end());
  window_starts_.insert(window_starts_.end(), window_starts.begin(), window_starts.end());
}

KeptSequence::Totals KeptSequence::solve(const Network& network, NetworkSmoother& smoother,
                                         RecognitionMethod method) {
  std::vector<double> cells = std::move(cells_);
  const auto as_rows = [&](const std::vector<double>& all) {
    return Sequence::Map(all.data(), size(), std::ssize(all) / size());
  };
  if (SliceJoiner(network).leaves_alone(times_)) {
    return solve_slices(smoother, method, as_rows(cells), {});
  }
  SlicedRows sliced = slice_rows(network, times_, as_rows(cells), as_rows(window_starts_));
  cells = std::vector<double>();
  places_ = std::move(sliced.places);
  Totals totals = solve_slices(smoother, method, sliced.rows, sliced.slices);
  totals.replaced = sliced.replaced;
  return totals;
}

KeptSequence::Totals KeptSequence::solve_slices(NetworkSmoother& smoother, RecognitionMethod method,
                                                const NetworkSmoother::Rows& rows,
                                                std::span<const double> slices) {
  if (method == RecognitionMethod::smooth) {
    SequenceBeliefs beliefs = smoother.smooth(rows, slices);
    probabilities_ = std::move(beliefs.probabilities);
    return {beliefs.log_likelihood, beliefs.approximate};
  }
  const double log_likelihood = smoother.filter(rows, slices).log_likelihood;
  const StatePath path = smoother.most_likely(rows, slices);
  const std::vector<int>& watched = smoother.watched();
  states_.resize(path.states.rows(), std::ssize(watched));
  for (Eigen::Index i = 0; i < states_.cols(); ++i) {
    states_.col(i) =
        path.states.col(std::ranges::find(path.nodes, watched[i]) - path.nodes.begin());
  }
  return {log_likelihood, path.approximate};
}

double KeptSequence::label(std::int64_t row) const {
  return row < std::ssize(labels_) ? labels_[row] : no_label;
}

int KeptSequence::write(std::int64_t row, int sequence, const BeliefRows& layout,
                        double* cells) const {
  const BeliefRows::Line line{times_[row], sequence, label(row)};
  const std::int64_t place = places_.empty() ? row : places_[row];
  const auto row_of = [&](const auto& matrix) {
    return std::span(matrix.row(place).data(), matrix.cols());
  };
  return states_.size() > 0 ? layout.write_states(line, row_of(states_), cells)
                            : layout.write(line, row_of(probabilities_), {}, cells);
}

}  // namespace credent::online
