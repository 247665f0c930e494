#include "host/intent/online/slice_passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/kernels/context.hpp"

namespace credent::online {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();
constexpr std::int64_t rows_per_report = 256;
/// A belief is kept for each slice of a gap that cannot be jumped.
constexpr double most_kept_slices = 1e6;

}  // namespace

SlicePasses::SlicePasses(Context& context, SliceEngine& engine, const NetworkSmoother::Rows& rows,
                         std::span<const double> slices)
    : context_(context),
      engine_(engine),
      rows_(rows),
      last_(engine.start()),
      loaded_(engine.start()),
      marginals_(rows.rows(), last_.marginals.size()) {
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    if (row % rows_per_report == 0) {
      context.report("filtering", static_cast<double>(row) / static_cast<double>(rows.rows()));
    }
    double gap = slices.empty() || row == 0 ? 1 : slices[row];
    try {
      const bool stepped = !engine.jumps() && gap == std::floor(gap) && gap <= most_kept_slices;
      for (; stepped && gap > 1; --gap) add_stop({-1, 1});
      add_stop({row, gap});
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("row {}: {}", row + 1, error.what()));
    }
    std::ranges::copy(last_.marginals, marginals_.row(row).data());
  }
}

void SlicePasses::add_stop(const Stop& stop) {
  stops_.push_back(stop);
  engine_.step(last_, row_at(std::ssize(stops_) - 1), stop.slices, loaded_);
  std::swap(last_, loaded_);
  const std::vector<double>& joint = last_.faint ? last_.log_joint : last_.joint;
  joints_.insert(joints_.end(), joint.begin(), joint.end());
  faint_.push_back(last_.faint);
  numbers_.insert(numbers_.end(), last_.numbers.begin(), last_.numbers.end());
  hidden_.insert(hidden_.end(), last_.hidden.begin(), last_.hidden.end());
  for (const auto& densities : last_.hidden) has_hidden_ = has_hidden_ || !densities.empty();
}

std::span<const double> SlicePasses::row_at(std::int64_t stop) const {
  if (stops_[stop].row < 0) return {};
  return {rows_.row(stops_[stop].row).data(), static_cast<std::size_t>(rows_.cols())};
}

NetworkBelief& SlicePasses::before(std::int64_t stop) {
  const auto load = [&](const auto& all, auto& own) {
    std::copy_n(all.begin() + (stop - 1) * std::ssize(own), own.size(), own.begin());
  };
  loaded_.steps = stop;
  if (stop == 0) return loaded_;
  load(joints_, loaded_.joint);
  loaded_.faint = faint_[stop - 1];
  if (loaded_.faint) {
    loaded_.log_joint = loaded_.joint;
    for (double& entry : loaded_.joint) entry = std::exp(entry);
  }
  load(numbers_, loaded_.numbers);
  load(hidden_, loaded_.hidden);
  return loaded_;
}

SequenceBeliefs SlicePasses::filtered() const {
  return {marginals_, last_.log_likelihood, last_.approximate};
}

SequenceBeliefs SlicePasses::smoothed() {
  SequenceBeliefs result = filtered();
  result.approximate = result.approximate || has_hidden_;
  go_back([&](std::int64_t row) { engine_.write_marginals(result.probabilities.row(row).data()); });
  return result;
}

void SlicePasses::go_back(const std::function<void(std::int64_t)>& visitor) {
  // The likelihood of all later rows, at any scale.
  std::vector<double> later(last_.joint.size(), 1);
  bool in_logs = false;
  for (std::int64_t stop = std::ssize(stops_) - 1; stop >= 0; --stop) {
    if (stop % rows_per_report == 0) context_.poll();
    const NetworkBelief& prior = engine_.bridge(before(stop), stops_[stop].slices);
    engine_.measure(row_at(stop));
    if (std::isinf(engine_.pass(prior, later, in_logs))) {
      throw InvalidArgument("later rows contradict earlier ones by more than a double can hold");
    }
    if (stops_[stop].row >= 0) visitor(stops_[stop].row);
    if (stop == 0) return;
    in_logs = prior.faint;
    if (in_logs) {
      std::ranges::transform(engine_.previous_joint(), prior.log_joint, later.begin(),
                             [](double posterior, double predicted) {
                               return posterior > 0 ? std::log(posterior) - predicted : never;
                             });
      if (engine_.jumps()) engine_.jump_logs(stops_[stop].slices, Direction::backward, later);
      continue;
    }
    std::ranges::transform(engine_.previous_joint(), prior.joint, later.begin(),
                           [](double posterior, double predicted) {
                             return posterior / std::max(predicted, kernels::least_prediction);
                           });
    const double top = *std::ranges::max_element(later);
    for (double& weight : later) weight /= top;
    if (engine_.jumps()) engine_.jump(stops_[stop].slices, Direction::backward, later);
  }
}

StatePath SlicePasses::most_likely() {
  const Network& network = engine_.network();
  StatePath path{path_nodes(network, engine_.watched())};
  path.approximate = last_.approximate || has_hidden_;
  const auto carried = std::ssize(last_.joint);
  const std::int64_t others = count_combinations(network, path.nodes) / carried;
  // For each row and combination of the carried nodes, the best one before and of the others.
  std::vector<std::pair<int, int>> choices(rows_.rows() * carried);
  std::vector<double> scores(carried);
  std::vector<double> next(carried);
  std::int64_t last_stop = -1;
  for (std::int64_t stop = 0; stop < std::ssize(stops_); ++stop) {
    const std::int64_t row = stops_[stop].row;
    if (row < 0) continue;
    context_.poll();
    std::ranges::fill(next, never);
    const double slices = stops_[stop].slices + static_cast<double>(stop - last_stop - 1);
    NetworkBelief& origin = before(std::exchange(last_stop, stop) + 1);
    engine_.measure(row_at(stop));
    for (int from = 0; from < (stop == 0 ? 1 : carried); ++from) {
      if (scores[from] == never) continue;
      std::ranges::fill(origin.joint, 0);
      origin.joint[from] = 1;
      origin.faint = false;
      const NetworkBelief& prior = engine_.bridge(origin, slices);
      if (!engine_.jumps() && slices > 1) engine_.measure(row_at(stop));
      const double base = scores[from] + engine_.pass(prior);
      if (base == never) continue;
      const std::span<const double> logs = engine_.joint_logs();
      for (int to = 0; to < carried; ++to) {
        const std::span<const double> shares = logs.subspan(to * others, others);
        const auto best = std::ranges::max_element(shares);
        const double score = base + *best;
        if (score <= next[to]) continue;
        next[to] = score;
        choices[row * carried + to] = {from, static_cast<int>(best - shares.begin())};
      }
    }
    scores.swap(next);
  }
  path.states.resize(rows_.rows(), std::ssize(path.nodes));
  auto state = std::ranges::max_element(scores) - scores.begin();
  path.log_probability = scores[state];
  for (std::int64_t row = rows_.rows() - 1; row >= 0; --row) {
    const auto [from, rest] = choices[row * carried + state];
    std::int64_t combination = std::exchange(state, from) * others + rest;
    for (Eigen::Index i = path.states.cols() - 1; i >= 0; --i) {
      const int size = network.domain(path.nodes[i]).size();
      path.states(row, i) = static_cast<int>(combination % size);
      combination /= size;
    }
  }
  return path;
}

}  // namespace credent::online
