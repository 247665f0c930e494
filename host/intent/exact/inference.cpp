#include "credent/intent/inference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "credent/core/error.hpp"
#include "host/intent/exact/core.hpp"
#include "host/intent/exact/forest.hpp"
#include "host/intent/network/values.hpp"

namespace credent {
namespace {

using exact::impossible;
using exact::unobserved;

/// Its parts point at each other, so it stays where it was made.
struct CompiledSlice {
  CompiledSlice(Network network, const InferenceOptions& options)
      : slice(std::move(network), options),
        forest(slice, static_cast<int>(options.parts.size())),
        core(slice, options,
             forest.bytes() + std::int64_t{25} * slice.slot_count +
                 std::int64_t{32} * slice.size()) {}

  exact::Slice slice;
  exact::Forest forest;
  exact::Core core;
};

/// `shares` is the posterior of the combinations on the group's boundary.
GaussianMixture density_by_another_pass(const exact::Group& group, exact::Group::Workspace& work,
                                        const std::vector<double>& shares, int node,
                                        std::int64_t row, exact::Pass& pass) {
  const InferenceSummary summary = pass.summary;
  std::vector<double> logs(shares.size());
  group.collect(pass, work, logs.data());
  pass.summary = summary;
  group.distribute(shares.data(), work);
  return group.density(node, row, pass, work);
}

}  // namespace

struct Inference::State {
  enum class Stage : std::uint8_t { open, collected, distributed };

  State(Network network, const InferenceOptions& options)
      : compiled(std::make_shared<CompiledSlice>(std::move(network), options)),
        values(slice().columns.back(), unobserved),
        densities(slice().network),
        forest(compiled->forest.workspace()),
        core(compiled->core.workspace()) {
    pass.soft = pass.below = pass.marginals = std::vector<double>(slice().slot_count);
    pass.weighed.resize(slice().slot_count);
    pass.skipped.resize(options.parts.size());
    for (int joint = 0; joint < compiled->core.joint_count(); ++joint) {
      pass.joint_weights.emplace_back(compiled->core.joint_size(joint), 1.0);
    }
    joints = pass.joint_weights;
    pass.joint_in_logs.resize(joints.size());
  }

  [[nodiscard]] const exact::Slice& slice() const { return compiled->slice; }

  [[noreturn]] void refuse(int node, std::string_view cause) const {
    throw InvalidArgument(fmt::format("node \"{}\" {}", slice().network.name(node), cause));
  }

  void check_kind(int node, bool discrete) const {
    if (slice().discrete(node) == discrete) return;
    refuse(node, discrete ? "is continuous, and has no states" : "is discrete, and has no numbers");
  }

  /// Also ends the current results.
  void check_evidence(int node, bool discrete) {
    slice().check_node(node);
    check_kind(node, discrete);
    if (!slice().roles[node].takes_evidence) refuse(node, "was not compiled to take evidence");
    stage = Stage::open;
  }

  void check_count(int node, std::size_t given, std::int64_t needed) const {
    if (std::cmp_not_equal(given, needed)) {
      refuse(node, fmt::format("takes {} numbers, not {}", needed, given));
    }
  }

  void check_joint(int joint) const {
    if (joint < 0 || joint >= std::ssize(joints)) {
      throw InvalidArgument(fmt::format("there is no joint {} among {}", joint, joints.size()));
    }
  }

  void check_results() const {
    if (stage != Stage::distributed) {
      throw InvalidArgument("there are no results for this evidence yet; call run() first");
    }
  }

  void check_query(int node) const {
    slice().check_node(node);
    check_results();
    if (!slice().roles[node].queried) refuse(node, "was not compiled as a query");
    const int part = slice().parts[node];
    if (part >= 0 && pass.skipped[part] != 0) refuse(node, "was skipped");
  }

  /// Where a node's soft evidence goes, which then counts.
  double* soft_evidence(int node) {
    pass.weighed[slice().slots[node]] = 1;
    return pass.soft.data() + slice().slots[node];
  }

  double collect(const double* row) {
    stage = Stage::open;
    pass.values = row;
    const double in_trees = compiled->forest.collect(pass, forest, densities);
    const double total = in_trees + compiled->core.collect(pass, core, densities);
    pass.summary.log_evidence = std::isfinite(total) ? total : impossible;
    stage = Stage::collected;
    return pass.summary.log_evidence;
  }

  [[nodiscard]] std::string cause_of_impossibility();

  std::shared_ptr<const CompiledSlice> compiled;
  /// What was given to `observe`.
  std::vector<double> values;
  exact::Pass pass;
  exact::PointDensities densities;
  exact::Forest::Workspace forest;
  exact::Core::Workspace core;
  std::vector<std::vector<double>> joints;
  std::vector<double> whole_family;
  Stage stage = Stage::open;
};

/// Bisects for the shortest run of nodes, parents first, whose evidence is impossible.
std::string Inference::State::cause_of_impossibility() {
  const exact::Slice& all = slice();
  const double* const given = pass.values;
  for (int column = 0; column < all.columns.back(); ++column) {
    if (std::isinf(given[column])) all.refuse_value(column, given[column]);
  }
  const std::span<const int> order = all.network.order();
  const std::vector<std::uint8_t> weighed = pass.weighed;
  const auto is_possible = [&](int count) {
    std::vector<double> kept(given, given + all.columns.back());
    pass.muted.assign(all.size(), 0);
    for (const int node : order.subspan(count)) {
      if (all.discrete(node)) pass.weighed[all.slots[node]] = 0;
      if (all.roles[node].observed && !all.roles[node].in_tree) {
        pass.muted[node] = 1;
      } else {
        std::fill_n(kept.begin() + all.columns[node], all.width(node), unobserved);
      }
    }
    const bool possible = collect(kept.data()) > impossible;
    pass.weighed = weighed;
    pass.muted.clear();
    pass.values = given;
    stage = Stage::open;
    return possible;
  };
  if (!is_possible(0)) return "the weights of the joints leave no combination of states";
  int possible = 0;
  for (int too_many = all.size(); too_many - possible > 1;) {
    const int middle = (possible + too_many) / 2;
    (is_possible(middle) ? possible : too_many) = middle;
  }
  const int node = order[possible];
  const std::string name(all.network.name(node));
  if (!all.discrete(node)) return fmt::format("node \"{}\" has no density at its value", name);
  const int state = all.state_in(given, all.columns[node], all.states[node]);
  const char* const reason = "given the network and the other evidence";
  if (state < 0) {
    return fmt::format("node \"{}\" cannot be in any state that its likelihoods allow, {}", name,
                       reason);
  }
  return fmt::format("node \"{}\" cannot be \"{}\", {}", name,
                     all.network.domain(node).states[state], reason);
}

Inference::Inference(Network network, const InferenceOptions& options)
    : state_(std::make_unique<State>(std::move(network), options)) {}

Inference::Inference(const Inference& other) : state_(std::make_unique<State>(*other.state_)) {
  if (state_->pass.values == other.state_->values.data())
    state_->pass.values = state_->values.data();
}

Inference::Inference(Inference&&) noexcept = default;
Inference& Inference::operator=(Inference&&) noexcept = default;
Inference::~Inference() = default;

const Network& Inference::network() const { return state_->slice().network; }
const InferenceSize& Inference::size() const { return state_->compiled->core.size(); }

void Inference::observe(int node, int state) {
  state_->check_evidence(node, true);
  const exact::Slice& slice = state_->slice();
  if (state < 0 || state >= slice.states[node]) slice.refuse_value(slice.columns[node], state);
  state_->values[slice.columns[node]] = state;
}

void Inference::observe(int node, std::span<const double> numbers) {
  state_->check_evidence(node, false);
  const exact::Slice& slice = state_->slice();
  state_->check_count(node, numbers.size(), slice.width(node));
  for (const double number : numbers) {
    if (std::isinf(number)) slice.refuse_value(slice.columns[node], number);
  }
  std::ranges::copy(numbers, state_->values.begin() + slice.columns[node]);
}

void Inference::weigh(int node, std::span<const double> likelihoods) {
  state_->check_evidence(node, true);
  state_->check_count(node, likelihoods.size(), state_->slice().states[node]);
  for (const double likelihood : likelihoods) {
    if (!(likelihood >= 0 && likelihood < HUGE_VAL)) {
      state_->refuse(node, fmt::format("cannot have a likelihood of {}", likelihood));
    }
  }
  std::ranges::transform(likelihoods, state_->soft_evidence(node),
                         [](double x) { return std::log(x); });
}

void Inference::weigh_logs(int node, std::span<const double> log_likelihoods) {
  state_->check_evidence(node, true);
  state_->check_count(node, log_likelihoods.size(), state_->slice().states[node]);
  for (const double value : log_likelihoods) {
    if (!(value < HUGE_VAL)) {
      state_->refuse(node, fmt::format("cannot have a log-likelihood of {}", value));
    }
  }
  std::ranges::copy(log_likelihoods, state_->soft_evidence(node));
}

void Inference::weigh_joint(int joint, std::span<const double> weights) {
  state_->check_joint(joint);
  state_->stage = State::Stage::open;
  std::vector<double>& kept = state_->pass.joint_weights[joint];
  if (weights.empty()) {
    std::ranges::fill(kept, 1.0);
  } else if (weights.size() == kept.size() &&
             std::ranges::all_of(weights, [](double x) { return x >= 0 && x < HUGE_VAL; })) {
    std::ranges::copy(weights, kept.begin());
  } else {
    throw InvalidArgument(
        fmt::format("joint {} takes {} weights, finite and not negative", joint, kept.size()));
  }
  state_->pass.joint_in_logs[joint] = 0;
}

void Inference::weigh_joint_logs(int joint, std::span<const double> log_weights) {
  state_->check_joint(joint);
  state_->stage = State::Stage::open;
  std::vector<double>& kept = state_->pass.joint_weights[joint];
  if (log_weights.size() != kept.size() ||
      !std::ranges::all_of(log_weights, [](double x) { return x < HUGE_VAL; })) {
    throw InvalidArgument(
        fmt::format("joint {} takes {} logarithms below infinity", joint, kept.size()));
  }
  std::ranges::copy(log_weights, kept.begin());
  state_->pass.joint_in_logs[joint] = 1;
}

void Inference::replace_density(int node, std::int64_t row, const GaussianMixture& mixture) {
  State& state = *state_;
  state.slice().check_node(node);
  state.check_kind(node, false);
  const exact::Core& core = state.compiled->core;
  const int group = core.group_of(node);
  if (group < 0 || !core.group(group).replace(node, row, mixture, state.core.groups[group])) {
    state.refuse(node, fmt::format("cannot take that density in row {}", row));
  }
  state.stage = State::Stage::open;
}

void Inference::forget(int node) {
  const exact::Slice& slice = state_->slice();
  slice.check_node(node);
  state_->stage = State::Stage::open;
  std::fill_n(state_->values.begin() + slice.columns[node], slice.width(node), unobserved);
  if (slice.discrete(node)) state_->pass.weighed[slice.slots[node]] = 0;
}

void Inference::forget() {
  state_->stage = State::Stage::open;
  std::ranges::fill(state_->values, unobserved);
  std::ranges::fill(state_->pass.weighed, std::uint8_t{0});
  for (std::vector<double>& weights : state_->pass.joint_weights) std::ranges::fill(weights, 1.0);
  std::ranges::fill(state_->pass.joint_in_logs, std::uint8_t{0});
}

void Inference::skip(int part, bool skipped) {
  std::vector<std::uint8_t>& parts = state_->pass.skipped;
  if (part < 0 || part >= std::ssize(parts)) {
    throw InvalidArgument(fmt::format("there is no part {} among {}", part, parts.size()));
  }
  state_->stage = State::Stage::open;
  parts[part] = skipped ? 1 : 0;
}

double Inference::collect() { return state_->collect(state_->values.data()); }

double Inference::collect(std::span<const double> values) {
  if (values.size() != state_->values.size()) {
    throw InvalidArgument(fmt::format("a row of values of this network has {} numbers, not {}",
                                      state_->values.size(), values.size()));
  }
  return state_->collect(values.data());
}

InferenceSummary Inference::distribute() {
  State& state = *state_;
  if (state.stage == State::Stage::distributed) return state.pass.summary;
  if (state.stage == State::Stage::open)
    throw InvalidArgument("call collect() before distribute()");
  const InferenceSummary summary = state.pass.summary;
  if (summary.log_evidence == impossible) {
    throw InvalidArgument("the evidence is impossible: " + state.cause_of_impossibility());
  }
  const exact::Core& core = state.compiled->core;
  core.distribute(state.pass, state.core, state.densities);
  for (int joint = 0; joint < core.joint_count(); ++joint) {
    core.joint(joint, state.pass, state.core, state.joints[joint]);
  }
  state.compiled->forest.distribute(state.pass, state.forest);
  state.stage = State::Stage::distributed;
  state.pass.summary = summary;
  return summary;
}

InferenceSummary Inference::run() {
  collect();
  return distribute();
}

std::span<const double> Inference::marginal(int node) const {
  state_->check_query(node);
  state_->check_kind(node, true);
  const exact::Slice& slice = state_->slice();
  return std::span(state_->pass.marginals).subspan(slice.slots[node], slice.states[node]);
}

std::span<const double> Inference::joint(int joint) const {
  state_->check_joint(joint);
  state_->check_results();
  return state_->joints[joint];
}

bool Inference::is_faint(int joint) const {
  // A factor's floor, over the least sum that is trusted, is 1e-50.
  constexpr double surely_right = 1e-30;
  return std::ranges::min(this->joint(joint)) < surely_right &&
         !state_->compiled->core.stayed_in_range(state_->core);
}

void Inference::joint_logs(int joint, std::span<double> logs) {
  if (const std::size_t size = this->joint(joint).size(); logs.size() != size) {
    throw InvalidArgument(
        fmt::format("joint {} has {} combinations, not {}", joint, size, logs.size()));
  }
  State& state = *state_;
  const InferenceSummary summary = state.pass.summary;
  state.compiled->core.joint_logs(joint, state.pass, state.core, state.densities, logs);
  state.pass.summary = summary;
}

void Inference::family(int node, std::span<double> probabilities) const {
  State& state = *state_;
  state.check_query(node);
  state.check_count(node, probabilities.size(), state.slice().family_size(node));
  if (state.slice().roles[node].in_tree) {
    state.compiled->forest.family(node, state.pass, state.forest, probabilities);
  } else {
    state.compiled->core.family(node, state.pass, state.core, probabilities);
  }
}

void Inference::action_family(int node, std::span<double> probabilities) const {
  State& state = *state_;
  const exact::Slice& slice = state.slice();
  state.check_query(node);
  if (slice.parameters(node).kind != NodeParameters::Kind::action)
    state.refuse(node, "is no action");
  const int states = slice.states[node];
  state.check_count(node, probabilities.size(), 2 * std::int64_t{states});
  if (slice.roles[node].in_tree) {
    return state.compiled->forest.family(node, state.pass, state.forest, probabilities, true);
  }
  state.whole_family.resize(slice.family_size(node));
  family(node, state.whole_family);
  std::ranges::fill(probabilities, 0.0);
  for (std::int64_t row = 0; row * states < std::ssize(state.whole_family); ++row) {
    const std::int64_t first =
        stored_row(slice.network, node, slice.parameters(node), row) * states;
    for (int s = 0; s < states; ++s)
      probabilities[first + s] += state.whole_family[row * states + s];
  }
}

GaussianMixture Inference::density(int node, std::int64_t row) const {
  State& state = *state_;
  const exact::Slice& slice = state.slice();
  state.check_query(node);
  state.check_kind(node, false);
  const double* values = state.pass.values + slice.columns[node];
  if (std::none_of(values, values + slice.width(node), [](double x) { return std::isnan(x); })) {
    state.refuse(node, "is observed, and has no density");
  }
  std::vector<double> rows(slice.family_size(node));
  family(node, rows);
  if (row < -1 || row >= std::ssize(rows) || (row >= 0 && rows[row] <= 0)) {
    state.refuse(node, fmt::format("has no row {} that the evidence allows", row));
  }
  const exact::Core& core = state.compiled->core;
  if (const int position = core.group_of(node); position >= 0) {
    const exact::Group& group = core.group(position);
    exact::Group::Workspace& own = state.core.groups[position];
    if (!group.forgets(node)) return group.density(node, row, state.pass, own);
    const exact::Group keeping(slice, group.shape(), group.components(), node);
    exact::Group::Workspace work = keeping.workspace();
    work.replaced = own.replaced;
    return density_by_another_pass(keeping, work, own.shares, node, row, state.pass);
  }
  // Its discrete parents are all that it shares with the rest, so it makes a group of its own.
  exact::GroupShape shape = {.members = {node}};
  for (const int parent : slice.parents(node)) {
    if (slice.discrete(parent)) shape.boundary.push_back(parent);
  }
  const exact::Group alone(slice, std::move(shape), 1);
  exact::Group::Workspace work = alone.workspace();
  return density_by_another_pass(alone, work, rows, node, row, state.pass);
}

}  // namespace credent
