#include "host/intent/online/slice_engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/reduce/reduce.hpp"
#include "host/intent/exact/slice.hpp"
#include "host/intent/online/chain_loops.hpp"
#include "kernels/cpu/cpu_device.hpp"

namespace credent::online {
namespace {

constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// Of the carried nodes: beyond the first a gap takes a step for each slice, up to the second.
constexpr int most_states_for_powers = 256;
constexpr double most_stepped_slices = 1e6;
constexpr std::size_t most_kept_hybrids = 4;

bool is_hidden(double number) { return std::isnan(number); }

std::vector<int> continuous_among(const Network& network, std::span<const int> nodes) {
  std::vector<int> continuous(nodes.begin(), nodes.end());
  std::erase_if(continuous, [&](int node) { return network.discrete(node); });
  return continuous;
}

/// Whether the states of the slice before change no likelihood by more than a bounded factor.
bool forgets_states(const Network& network, std::span<const int> core) {
  constexpr double least_ratio = 1e-30;
  double ratio = 1;
  for (const int node : core) {
    const auto remembers = [&](const Parent& one) {
      return one.previous && network.discrete(one.node);
    };
    if (std::ranges::none_of(network.parents(node), remembers)) continue;
    const NodeParameters& parameters = network.parameters(node);
    ratio *= parameters.densities.empty() ? std::ranges::min(parameters.probabilities) : 0;
  }
  return ratio > least_ratio;
}

const Network& checked(const Network& network, const NetworkFilterOptions& options) {
  network.require_trained();
  if (options.components < 1) throw InvalidArgument("a belief needs at least 1 component");
  return network;
}

}  // namespace

SliceEngine::SliceEngine(Context& context, const Network& network,
                         const NetworkFilterOptions& options, Purpose purpose)
    : context_(context),
      network_(checked(network, options)),
      options_(options),
      purpose_(purpose),
      watched_(watched_nodes(network, options)),
      carried_states_(discrete_among(network, network.carried())),
      carried_numbers_(continuous_among(network, network.carried())),
      cells_(network),
      forest_(network, watched_, purpose < Purpose::families ? small_tree_nodes : 0),
      core_{network_, forest_.core, purpose != Purpose::families && has_continuous_time(network)},
      host_device_(context.device_kind() == "cpu" || network.size() >= options.device_nodes
                       ? nullptr
                       : kernels::open_cpu(context, "")),
      sensors_(host_device_ ? *host_device_ : context.device(), network_, forest_, cells_),
      mixes_(!core_.timeless && forgets_states(network, forest_.core)),
      whole_row_(cells_.classifiers.back(), not_measured) {
  for (const int node : discrete_among(network, watched_)) {
    queries_.push_back(core_.now(node));
    start_.marginals.resize(start_.marginals.size() + network.domain(node).size());
  }
  start_.densities.resize(watched_.size() - queries_.size());
  for (const int node : carried_numbers_) {
    start_.numbers.resize(start_.numbers.size() + network.domain(node).size());
  }
  start_.hidden.resize(carried_numbers_.size());
  for (const SensorStage::Anchor& anchor : sensors_.anchors()) {
    anchor_nodes_.push_back(anchor.nodes.empty() ? -1 : core_.now(anchor.nodes[0]));
  }
  // These refuse too many combinations before any belief has room for them.
  later_.emplace(compile(core_.later_slice(start_), &start_));
  first_.emplace(compile(core_.first_slice(), nullptr));
  start_.joint.resize(count_combinations(network, carried_states_), 1);
  unmoved_ = band_ = start_.log_joint = start_.joint;
  joint_logs_.resize(purpose == Purpose::paths
                         ? count_combinations(network, path_nodes(network, watched_))
                         : std::ssize(start_.joint));
  log_combinations_ = std::log(static_cast<double>(start_.joint.size()));
  bridged_ = start_;
  spare_ = start_;
  core_offsets_ = value_offsets(later_->network());
  core_row_.resize(core_offsets_.back(), not_measured);
  add_submodel({});
  if (purpose == Purpose::beliefs && mixes_ && forest_.core.size() == 1 &&
      carried_states_ == forest_.core && network.parents(carried_states_[0]).size() == 1) {
    const auto size = std::ssize(start_.joint);
    plain_table_.setZero(kernels::padded(size, exact::widest_vector), size);
    plain_work_.setZero(plain_table_.rows(), 2);
    plain_table_.topRows(size) =
        Eigen::MatrixXd::Map(network.table(carried_states_[0]).data(), size, size);
  }

  if (timeless()) {
    for (const int node : carried_states_) {
      flows_.emplace_back(network.parameters(node).rates, network.domain(node).size());
    }
  } else if (carried_numbers_.empty() && start_.joint.size() <= most_states_for_powers) {
    powers_.emplace(static_cast<int>(start_.joint.size()));
  }
}

// The joints are the present one and the previous one, if they have nodes, and then the anchors
// of several nodes.
Inference SliceEngine::compile(const Network& slice, const NetworkBelief* before) const {
  InferenceOptions options{.memory_limit = options_.memory_limit,
                           .coarse = purpose_ == Purpose::families};
  const auto add_joint = [&](const std::vector<int>& nodes, bool previous) {
    if (nodes.empty()) return;
    std::vector<int>& joint = options.joints.emplace_back();
    for (const int node : nodes) joint.push_back(previous ? core_.previous(node) : core_.now(node));
  };
  add_joint(purpose_ == Purpose::paths ? path_nodes(network_, watched_) : carried_states_, false);
  if (before != nullptr) add_joint(carried_states_, true);
  for (const SensorStage::Anchor& anchor : sensors_.anchors()) {
    if (anchor.nodes.size() > 1) add_joint(anchor.nodes, false);
  }
  for (std::size_t i = 0; before != nullptr && i < carried_numbers_.size(); ++i) {
    if (before->hidden[i].empty()) options.observed.push_back(core_.previous(carried_numbers_[i]));
  }
  if (purpose_ == Purpose::families) return Inference(slice, options);
  std::vector<int>& queries = options.query.emplace();
  for (const int node : watched_) queries.push_back(core_.now(node));
  for (const int node : carried_numbers_) {
    if (std::ranges::count(watched_, node) == 0) queries.push_back(core_.now(node));
  }
  return Inference(slice, options);
}

int SliceEngine::add_submodel(const std::vector<bool>& measured) {
  if (!core_cells_.empty()) sensors_.add_submodel(measured);
  std::vector<CoreCells>& copies = core_cells_.emplace_back();
  for (int i = 0; i < std::ssize(forest_.core); ++i) {
    const int node = forest_.core[i];
    if (!measured.empty() && !measured[node]) continue;
    const CoreCells own{cells_.values[node], core_offsets_[i],
                        core_offsets_[i + 1] - core_offsets_[i]};
    const bool follows = !copies.empty() && copies.back().from + copies.back().count == own.from;
    follows ? void(copies.back().count += own.count) : copies.push_back(own);
  }
  return static_cast<int>(core_cells_.size()) - 1;
}

void SliceEngine::select(int submodel) {
  if (submodel < 0 || submodel >= std::ssize(core_cells_)) {
    throw InvalidArgument(fmt::format("there is no submodel {}", submodel));
  }
  submodel_ = submodel;
}

double SliceEngine::step(const NetworkBelief& before, std::span<const double> row, double slices,
                         NetworkBelief& after) {
  const NetworkBelief& prior = bridge(before, slices);
  measure(row);
  const bool plain = plain_table_.size() > 0 && prior.steps > 0 && is_hidden(core_row_[0]) &&
                     !std::isinf(log_factor_);
  const double log_likelihood = plain ? step_plain(prior, after) : pass(prior);
  if (std::isinf(log_likelihood)) explain(prior, row);
  if (!plain) carry(prior, after);
  after.steps = before.steps + 1;
  after.log_likelihood = before.log_likelihood + log_likelihood;
  return log_likelihood;
}

double SliceEngine::step_plain(const NetworkBelief& before, NetworkBelief& after) {
  const auto size = static_cast<int>(plain_table_.cols());
  auto shares = plain_work_.col(0).head(size).array();
  auto roots = plain_work_.col(1).head(size).array();
  chain_loops().predict({size, static_cast<int>(plain_table_.rows()), plain_table_.data()},
                        before.joint.data(), shares.data());
  for (const SensorStage::Anchor& anchor : sensors_.anchors()) {
    if (anchor.nodes.empty()) continue;
    // Squares reach down to 1e-300, where the vector loops stop at 1e-150.
    roots = 0.5 * Eigen::ArrayXd::Map(sensors_.log_likelihoods(anchor).data(), size);
    exact::vector_loops().exponentiate(roots.data(), roots.data(), size);
    plain_work_.col(1).tail(plain_work_.rows() - size).setZero();
    shares *= roots.square();
  }
  const double sum = shares.sum();
  after.joint.resize(size);
  Eigen::ArrayXd::Map(after.joint.data(), size) = shares / sum;
  after.marginals = after.joint;
  after.faint = false;
  after.approximate = before.approximate;
  return log_factor_ + std::log(sum);
}

const NetworkBelief& SliceEngine::bridge(const NetworkBelief& belief, double slices) {
  if (belief.steps == 0) return belief;
  if (belief.joint.size() != start_.joint.size() ||
      (belief.faint && belief.log_joint.size() != start_.joint.size()) ||
      belief.numbers.size() != start_.numbers.size() ||
      belief.hidden.size() != start_.hidden.size()) {
    throw InvalidArgument("the belief belongs to another network");
  }
  if (slices == 1 && !timeless()) return belief;
  const bool sound = timeless() ? slices >= 0 : slices >= 1 && slices == std::floor(slices);
  const double most = jumps() ? std::ldexp(1.0, gap_bits) : most_stepped_slices;
  if (!sound || slices > most) {
    throw InvalidArgument(
        fmt::format("a row must follow the last after {} to {:g} slices, not {:g}",
                    timeless() ? "0" : "a whole number of 1", most, slices));
  }
  if (powers_ && !has_powers_) {
    write_transitions(powers_->base());
    has_powers_ = true;
  }
  bridged_ = belief;
  if (jumps()) {
    jump(slices, Direction::forward, bridged_.joint);
    if (belief.faint) jump_logs(slices, Direction::forward, bridged_.log_joint);
    return bridged_;
  }
  measure({});
  for (std::int64_t i = 1; i < static_cast<std::int64_t>(slices); ++i) {
    if (i % 1024 == 0) context_.poll();
    pass(bridged_);
    carry(bridged_, spare_);
    spare_.steps = belief.steps;
    std::swap(bridged_, spare_);
  }
  return bridged_;
}

void SliceEngine::jump(double slices, Direction direction, std::span<double> joint) {
  if (powers_) {
    return powers_->apply(static_cast<std::uint64_t>(slices) - 1, direction,
                          Eigen::Map<Eigen::VectorXd>(joint.data(), std::ssize(joint)));
  }
  std::int64_t stride = std::ssize(joint);
  for (std::size_t i = 0; i < flows_.size(); ++i) {
    stride /= network_.domain(carried_states_[i]).size();
    flows_[i].apply(slices * network_.settings().step_seconds, direction, joint, stride);
  }
}

// Weights of about one size move together, as plain numbers.
void SliceEngine::jump_logs(double slices, Direction direction, std::span<double> logs) {
  constexpr double band_width = 100;
  std::ranges::copy(logs, unmoved_.begin());
  std::ranges::fill(logs, exact::impossible);
  for (double top = std::ranges::max(unmoved_); top > exact::impossible;
       top = std::ranges::max(unmoved_)) {
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const bool joins = unmoved_[i] - top > -band_width;
      band_[i] = joins ? std::exp(std::exchange(unmoved_[i], exact::impossible) - top) : 0;
    }
    jump(slices, direction, band_);
    for (std::size_t i = 0; i < logs.size(); ++i) {
      if (band_[i] == 0) continue;
      exact::LogSum sum;
      sum.add(logs[i]);
      sum.add(top + std::log(band_[i]));
      logs[i] = sum.value();
    }
  }
}

void SliceEngine::write_transitions(Eigen::MatrixXd& matrix) {
  if (!carried_numbers_.empty()) {
    throw InvalidArgument(fmt::format("node \"{}\" is continuous, so there is no transition matrix",
                                      network_.name(carried_numbers_[0])));
  }
  const auto size = std::ssize(start_.joint);
  matrix.setZero(size, size);
  measure({});
  spare_.steps = 1;
  spare_.faint = false;
  for (Eigen::Index i = 0; i < size; ++i) {
    std::ranges::fill(spare_.joint, 0);
    spare_.joint[i] = 1;
    if (timeless()) jump(1, Direction::forward, spare_.joint);
    pass(spare_);
    const std::span<const double> next = joint();
    for (Eigen::Index j = 0; j < std::ssize(next); ++j) {
      matrix(i, j / (std::ssize(next) / size)) += next[j];
    }
  }
}

void SliceEngine::measure(std::span<const double> row) {
  if (!row.empty() && !cells_.has_classifiers(std::ssize(row)) && row.size() < whole_row_.size()) {
    std::ranges::copy(row, whole_row_.begin());
    row = whole_row_;
  }
  std::ranges::fill(core_row_, not_measured);
  log_factor_ = sensors_.measure(row, submodel_);
  if (row.empty()) return;
  for (const CoreCells& cells : core_cells_[submodel_]) {
    std::copy_n(&row[cells.from], cells.count, &core_row_[cells.to]);
  }
}

Inference& SliceEngine::prepare(const NetworkBelief& before) {
  if (before.steps == 0) return *first_;
  auto number = before.numbers.begin();
  for (const int node : carried_numbers_) {
    const int size = network_.domain(node).size();
    std::copy_n(number, size, &core_row_[core_offsets_[core_.previous(node)]]);
    number += size;
  }
  if (std::ranges::none_of(before.numbers, is_hidden)) return *later_;
  hybrid_key_.clear();
  for (const std::vector<GaussianMixture>& mixtures : before.hidden) {
    int& most = hybrid_key_.emplace_back();
    for (const GaussianMixture& mixture : mixtures) most = std::max(most, mixture.size());
  }
  if (const auto known = hybrids_.find(hybrid_key_); known != hybrids_.end()) {
    core_.load_hidden(before, known->second);
    return known->second;
  }
  if (hybrids_.size() == most_kept_hybrids) hybrids_.clear();
  return hybrids_.emplace(hybrid_key_, compile(core_.later_slice(before), &before)).first->second;
}

void SliceEngine::set_weights(Inference& inference, int first_joint) {
  for (std::size_t i = 0; i < anchor_nodes_.size(); ++i) {
    const SensorStage::Anchor& anchor = sensors_.anchors()[i];
    const std::span<const double> logs = sensors_.log_likelihoods(anchor);
    if (anchor.nodes.size() == 1) inference.weigh_logs(anchor_nodes_[i], logs);
    if (anchor.nodes.size() > 1) inference.weigh_joint_logs(first_joint++, logs);
  }
}

double SliceEngine::pass(const NetworkBelief& before, std::span<const double> later,
                         bool later_in_logs) {
  if (std::isinf(log_factor_)) return log_factor_;
  last_ = &prepare(before);
  double log_likelihood = log_factor_;
  int joints = 0;
  const auto weigh_next = [&](std::span<const double> weights, bool in_logs) {
    in_logs ? last_->weigh_joint_logs(joints++, weights) : last_->weigh_joint(joints++, weights);
  };
  if (has_joint()) weigh_next(later, later_in_logs);
  if (before.steps > 0 && !carried_states_.empty()) {
    weigh_next(before.faint ? before.log_joint : before.joint, before.faint);
    log_likelihood += log_combinations_;
  }
  if (before.steps > 0) {
    const auto known =
        std::ssize(before.numbers) - std::ranges::count_if(before.numbers, is_hidden);
    if (known > 0) log_likelihood -= static_cast<double>(known) * CoreNetwork::log_flat_density();
  }
  set_weights(*last_, joints);
  log_likelihood +=
      last_->collect(std::span(core_row_).first(core_offsets_[last_->network().size()]));
  if (!std::isinf(log_likelihood)) summary_ = last_->distribute();
  return log_likelihood;
}

std::span<const double> SliceEngine::joint() const {
  return has_joint() ? last_->joint(0) : start_.joint;
}

bool SliceEngine::is_faint() const {
  const auto has_hidden = [&](int node) {
    return std::ranges::any_of(numbers_of(node), is_hidden);
  };
  // A hidden number's density depends on the combination, and so remembers it.
  if (mixes_ && std::ranges::none_of(carried_numbers_, has_hidden)) return false;
  return has_joint() && last_->is_faint(0);
}

std::span<const double> SliceEngine::joint_logs() {
  if (is_faint()) {
    last_->joint_logs(0, joint_logs_);
  } else {
    std::ranges::transform(joint(), joint_logs_.begin(), [](double x) { return std::log(x); });
  }
  return joint_logs_;
}

std::span<const double> SliceEngine::previous_joint() const {
  return carried_states_.empty() ? start_.joint : last_->joint(1);
}

void SliceEngine::write_marginals(double* marginals) const {
  for (const int node : queries_)
    marginals = std::ranges::copy(last_->marginal(node), marginals).out;
}

std::span<const double> SliceEngine::numbers_of(int node) const {
  return std::span(core_row_).subspan(core_offsets_[core_.now(node)], network_.domain(node).size());
}

void SliceEngine::carry(const NetworkBelief& before, NetworkBelief& after) {
  after.approximate = before.approximate || summary_.reductions > 0 || summary_.integrated;
  after.marginals.resize(start_.marginals.size());
  write_marginals(after.marginals.data());
  const std::span<const double> states = joint();
  const std::size_t others = states.size() / start_.joint.size();
  after.joint.assign(states.begin(), states.begin() + std::ssize(start_.joint));
  for (std::size_t i = 0; others > 1 && i < after.joint.size(); ++i) {
    after.joint[i] = std::accumulate(&states[i * others], &states[i * others] + others, 0.0);
  }
  after.log_joint.resize(after.joint.size());
  after.faint = is_faint();
  if (after.faint) last_->joint_logs(0, joint_logs_);
  for (std::size_t i = 0; after.faint && i < after.joint.size(); ++i) {
    exact::LogSum sum;
    for (const double own : std::span(joint_logs_).subspan(i * others, others)) sum.add(own);
    after.log_joint[i] = sum.value();
  }
  after.densities.assign(start_.densities.size(), std::nullopt);
  after.numbers.clear();
  after.hidden.assign(carried_numbers_.size(), {});
  auto density = after.densities.begin();
  for (const int node : watched_) {
    if (after.densities.empty() || network_.discrete(node)) continue;
    if (std::ranges::any_of(numbers_of(node), is_hidden))
      *density = last_->density(core_.now(node));
    ++density;
  }
  int hidden_nodes = 0;
  for (int i = 0; i < std::ssize(carried_numbers_); ++i) {
    const std::span<const double> numbers = numbers_of(carried_numbers_[i]);
    after.numbers.insert(after.numbers.end(), numbers.begin(), numbers.end());
    if (std::ranges::none_of(numbers, is_hidden)) continue;
    carry_hidden(i, after);
    if (++hidden_nodes > 1) after.approximate = true;
  }
}

void SliceEngine::carry_hidden(int position, NetworkBelief& after) {
  const int node = core_.now(carried_numbers_[position]);
  const std::size_t combinations = after.joint.size();
  const std::size_t others = joint().size() / combinations;
  const auto likeliest = std::ranges::max_element(after.joint) - after.joint.begin();
  // If the rows of its parameters are the combinations, the last pass has the density in each.
  std::vector<int> given;
  for (const Parent& parent : network_.parents(carried_numbers_[position])) {
    if (network_.discrete(parent.node)) given.push_back(parent.previous ? -1 : parent.node);
  }
  const bool by_rows = given == carried_states_ && carried_numbers_.size() == 1 && !after.faint &&
                       std::ranges::min(after.joint) > 0;
  for (std::size_t i = 0; i < combinations; ++i) {
    if (has_joint() && !by_rows) {
      // An impossible combination needs some density, but it does not matter which.
      std::vector<double> only(combinations * others);
      const bool possible =
          after.faint ? after.log_joint[i] > exact::impossible : after.joint[i] > 0;
      std::fill_n(&only[(possible ? i : likeliest) * others], others, 1);
      last_->weigh_joint(0, only);
      last_->collect(std::span(core_row_).first(core_offsets_[last_->network().size()]));
      last_->distribute();
    }
    GaussianMixture mixture = last_->density(node, by_rows ? static_cast<std::int64_t>(i) : -1);
    if (mixture.size() > options_.components) {
      const ReduceOptions options{ReduceMethod::runnalls, options_.components};
      mixture = reduce(context_, mixture, options).mixture;
      after.approximate = true;
    }
    after.hidden[position].push_back(std::move(mixture));
  }
}

void SliceEngine::explain(const NetworkBelief& before, std::span<const double> row) {
  const std::vector<Classifier>& classifiers = network_.settings().classifiers;
  for (std::size_t i = 0; std::ssize(row) > cells_.values.back() && i < classifiers.size(); ++i) {
    const auto cells = row.subspan(cells_.classifiers[i], classifiers[i].prior.size());
    const auto sound = [](double cell) { return cell >= 0 && !std::isinf(cell); };
    if (std::ranges::all_of(cells, is_hidden)) continue;
    if (std::ranges::all_of(cells, sound) && *std::ranges::max_element(cells) > 0) continue;
    throw InvalidArgument(fmt::format(
        "node \"{}\": its classifier needs a probability for every state, and one above 0",
        network_.name(classifiers[i].node)));
  }
  if (purpose_ < Purpose::families) {
    SliceEngine whole(context_, network_, options_, Purpose::faults);
    whole.measure(row);
    if (std::isinf(whole.pass(before))) whole.explain(before, row);
  } else if (!std::isinf(log_factor_)) {
    last_->distribute();
  }
  throw InvalidArgument("the measurements are impossible, or too far from all that is expected");
}

}  // namespace credent::online
