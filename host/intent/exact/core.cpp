#include "host/intent/exact/core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "credent/core/error.hpp"
#include "host/core/memory_use.hpp"
#include "host/intent/exact/tree_choice.hpp"

namespace credent::exact {
namespace {

/// Below this the machine is not asked how much memory it has, which takes longer than compiling.
constexpr double surely_available = 1 << 24;

constexpr double least_log_likelihood = -575;

/// Zeros are common, and the C library is slow to report them.
double log_of_entry(double entry) { return entry > 0 ? std::log(entry) : impossible; }

/// A likelihood that is not zero stays so. The junction tree asks for logarithms if it matters.
double likelihood_of(double log_likelihood) {
  if (log_likelihood == 0) return 1;
  return log_likelihood == impossible ? 0
                                      : std::exp(std::max(log_likelihood, least_log_likelihood));
}

std::string bytes_in_words(double bytes) {
  if (bytes >= 1e15) return fmt::format("{:.1e} bytes", bytes);
  int unit = 0;
  for (; bytes >= 1000; bytes /= 1000) ++unit;
  constexpr const char* units[] = {"bytes", "kB", "MB", "GB", "TB"};
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

[[noreturn]] void refuse_width(const std::string& need, double clique, double limit) {
  throw InvalidArgument(fmt::format(
      "the network is too wide for exact inference: its tables would need {}, with {:.3g} "
      "combinations of states in the largest clique, and the limit is {}; observe nodes on its "
      "loops, ask for fewer marginals or remove arcs",
      need, clique, bytes_in_words(limit)));
}

}  // namespace

std::int64_t Core::Factor::first_pick(const double* values) const {
  std::int64_t first = 0;
  for (const Cut& cut : cuts) first += cut.stride * static_cast<int>(values[cut.column]);
  return first;
}

std::span<double> Core::Factor::in(std::vector<double>& arena) const {
  return {arena.data() + static_cast<std::int64_t>(table.offset),
          static_cast<std::size_t>(table.entries)};
}

std::span<const double> Core::Factor::in(const std::vector<double>& arena) const {
  return {arena.data() + static_cast<std::int64_t>(table.offset),
          static_cast<std::size_t>(table.entries)};
}

Core::Core(const Slice& slice, const InferenceOptions& options, std::int64_t other_bytes)
    : slice_(slice), first_slot_(slice.slot_count) {
  for (int node = 0; node < slice.size(); ++node) {
    if (slice.roles[node].in_tree) continue;
    nodes_.push_back(node);
    first_slot_ = std::min(first_slot_, slice.slots[node]);
  }
  size_.tree_nodes = slice.size() - static_cast<int>(nodes_.size());
  add_factors(options);
  plan_trees(other_bytes, options.memory_limit);
  for (JunctionTree& tree : trees_) tree.compile(slice.states);
  for (const int factor : used_) fill_factor(factors_[factor]);
}

int Core::add_factor(Source source, int owner, Scope whole) {
  Factor factor = {source, owner, std::move(whole)};
  for (const int node : factor.whole) {
    // A node with one state is no variable either.
    if (slice_.roles[node].observed || slice_.states[node] == 1) continue;
    factor.table.scope.push_back(node);
    factor.table.entries *= slice_.states[node];
  }
  factor.table.wanted = true;
  factors_.push_back(std::move(factor));
  return static_cast<int>(factors_.size()) - 1;
}

void Core::add_factors(const InferenceOptions& options) {
  factor_of_.assign(nodes_.empty() ? 0 : slice_.size(), -1);
  for (GroupShape& shape : find_groups(slice_)) {
    const int factor = add_factor(Source::group, static_cast<int>(groups_.size()), shape.boundary);
    for (const int node : shape.members) factor_of_[node] = factor;
    groups_.emplace_back(slice_, std::move(shape), options.components);
  }
  for (const int node : nodes_) {
    if (factor_of_[node] >= 0) continue;
    Scope family;
    for (const int parent : slice_.parents(node)) {
      if (slice_.discrete(parent)) family.push_back(parent);
    }
    if (slice_.discrete(node)) family.push_back(node);
    const Source source = slice_.parameters(node).densities.empty() ? Source::table : Source::point;
    factor_of_[node] = add_factor(source, node, std::move(family));
    factors_.back().informed = slice_.roles[node].informed;
    factors_.back().table.wanted = slice_.roles[node].wanted;
  }
  for (const std::vector<int>& nodes : options.joints) {
    joints_.push_back(add_factor(Source::joint, joint_count(), nodes));
  }
}

void Core::plan_trees(std::int64_t other_bytes, std::int64_t memory_limit) {
  const auto limit = [&] {
    return static_cast<double>(memory_limit > 0 ? memory_limit : offered_memory());
  };
  std::vector<FactorRole> roles;
  for (const Factor& factor : factors_) {
    roles.push_back({&factor.table.scope, {}, factor.informed, factor.table.wanted});
    for (const int node : factor.table.scope) roles.back().parents.push_back(factor_of_[node]);
  }
  const std::vector<TreeChoice> choices = choose_trees(roles, slice_.states);
  auto bytes = static_cast<double>(other_bytes);
  for (const TreeChoice& choice : choices) {
    if (choice.elimination.abandoned) {
      refuse_width("more than " + bytes_in_words(choice.elimination.largest),
                   choice.elimination.largest, limit());
    }
    for (const int position : choice.factors) {
      Factor& factor = factors_[position];
      if (factor.table.offset > 0) continue;
      factor.table.offset = inputs_end_;
      inputs_end_ += factor.table.entries;
      used_.push_back(position);
      double whole = sizeof(double);
      for (const int node : factor.whole) whole *= slice_.states[node];
      bytes += factor.source == Source::joint ? 2 * whole : whole;
    }
  }
  std::vector<bool> answered(factors_.size());
  double largest_table = 0;
  for (const TreeChoice& choice : choices) {
    std::vector<TreeTable> inputs;
    for (const int position : choice.factors) {
      inputs.push_back(factors_[position].table);
      inputs.back().wanted = inputs.back().wanted && !answered[position];
      answered[position] = true;
    }
    const JunctionTree& tree =
        trees_.emplace_back(std::move(inputs), choice.elimination, slice_.states, inputs_end_);
    arena_size_ = std::max(arena_size_, tree.end());
    largest_table = std::max(largest_table, tree.largest_table());
    size_.largest_clique = std::max(size_.largest_clique, tree.largest_clique());
    size_.multiplications += tree.multiplications();
  }
  bytes += 2 * sizeof(double) * arena_size_;
  for (const Group& group : groups_) bytes += group.bytes();
  if ((memory_limit > 0 || bytes > surely_available) && bytes > limit()) {
    refuse_width(bytes_in_words(bytes), size_.largest_clique, limit());
  }
  if (constexpr double most = std::numeric_limits<std::int32_t>::max(); largest_table > most) {
    refuse_width(bytes_in_words(bytes), size_.largest_clique, sizeof(double) * most);
  }
  size_.bytes = static_cast<std::int64_t>(bytes);
}

void Core::fill_factor(Factor& factor) const {
  std::int64_t stride = 1;
  std::vector<std::int64_t> picks = {0};
  const bool is_cut =
      std::ranges::any_of(factor.whole, [&](int node) { return slice_.roles[node].observed; });
  for (auto node = factor.whole.rbegin(); node != factor.whole.rend() && is_cut; ++node) {
    if (slice_.roles[*node].observed) {
      factor.cuts.push_back({slice_.columns[*node], stride});
    } else {
      const std::size_t period = picks.size();
      picks.resize(period * slice_.states[*node]);
      for (std::size_t i = period; i < picks.size(); ++i) picks[i] = picks[i - period] + stride;
    }
    stride *= slice_.states[*node];
  }
  if (is_cut) factor.picks = std::move(picks);
  if (factor.source != Source::table) return;
  const NodeParameters& parameters = slice_.parameters(factor.owner);
  if (parameters.kind == NodeParameters::Kind::action) {
    factor.expanded = slice_.network.table(factor.owner, true);
  }
  factor.probabilities =
      (factor.expanded.empty() ? parameters.probabilities : factor.expanded).data();
}

std::size_t Core::joint_size(int joint) const {
  std::size_t size = 1;
  for (const int node : factors_[joints_[joint]].whole) size *= slice_.states[node];
  return size;
}

Core::Workspace Core::workspace() const {
  Workspace work;
  work.arena.values.resize(static_cast<std::size_t>(arena_size_));
  work.arena.derivatives.resize(work.arena.values.size());
  for (const JunctionTree& tree : trees_) tree.reserve(work.arena);
  for (const Group& group : groups_) work.groups.push_back(group.workspace());
  work.likelihoods.resize(slice_.slot_count - first_slot_);
  for (const int node : nodes_) {
    std::size_t inputs = 0;
    for (const int parent : slice_.parents(node)) inputs += slice_.width(parent);
    work.inputs.resize(std::max(work.inputs.size(), inputs));
  }
  return work;
}

int Core::group_of(int node) const {
  if (slice_.roles[node].in_tree) return -1;
  const Factor& factor = factors_[factor_of_[node]];
  return factor.source == Source::group ? factor.owner : -1;
}

void Core::load_table(const Factor& factor, const Pass& pass, Workspace& work) const {
  const std::span<double> out = factor.in(work.arena.values);
  const double* table = factor.probabilities + factor.first_pick(pass.values);
  int slot = slice_.slots[factor.owner];
  int states = slice_.states[factor.owner];
  if (slice_.roles[factor.owner].observed) {
    slot += static_cast<int>(pass.values[slice_.columns[factor.owner]]);
    states = 1;
  }
  const double* likelihoods = work.likelihoods.data() + (slot - first_slot_);
  if (work.arena.logs || !factor.cuts.empty()) {
    for (std::int64_t i = 0, s = 0; i < std::ssize(out); ++i, s = s + 1 == states ? 0 : s + 1) {
      const double entry = table[factor.pick(i)];
      out[i] =
          work.arena.logs ? log_of_entry(entry) + pass.below[slot + s] : entry * likelihoods[s];
    }
  } else if (std::all_of(likelihoods, likelihoods + states, [](double x) { return x == 1; })) {
    std::copy_n(table, out.size(), out.begin());
  } else {
    for (std::size_t row = 0; row < out.size(); row += states) {
      for (int s = 0; s < states; ++s) out[row + s] = table[row + s] * likelihoods[s];
    }
  }
}

/// A gate or a density whose continuous parents are all observed. Writes logarithms.
void Core::load_point(const Factor& factor, const Pass& pass, Workspace& work,
                      PointDensities& densities) const {
  const int node = factor.owner;
  const NodeParameters& parameters = slice_.parameters(node);
  double* end = work.inputs.data();
  for (const int parent : slice_.parents(node)) {
    if (slice_.discrete(parent)) continue;
    end = std::copy_n(pass.values + slice_.columns[parent], slice_.width(parent), end);
  }
  const std::span<const double> x(work.inputs.data(), end);
  const std::span<const double> y(pass.values + slice_.columns[node], slice_.width(node));
  const std::span<double> out = factor.in(work.arena.values);
  const std::int64_t first = factor.first_pick(pass.values);
  const int states = slice_.states[node];
  for (std::int64_t i = 0; i < std::ssize(out); ++i) {
    const std::int64_t entry = first + factor.pick(i);
    if (states > 0) {
      const auto state = static_cast<int>(entry % states);
      out[i] = densities.gate(parameters, entry / states, states, state, x) +
               pass.below[slice_.slots[node] + state];
    } else {
      out[i] = factor.informed ? densities.conditional(parameters.densities[entry], x, y) : 0;
    }
  }
}

void Core::load_joint(const Factor& factor, const Pass& pass, Workspace& work) const {
  const std::span<double> out = factor.in(work.arena.values);
  const double* weights = pass.joint_weights[factor.owner].data() + factor.first_pick(pass.values);
  double peak = 0;
  for (std::int64_t i = 0; i < std::ssize(out); ++i) {
    out[i] = weights[factor.pick(i)];
    peak = out[i] > peak ? out[i] : peak;
  }
  if (pass.joint_in_logs[factor.owner] != 0) {
    if (work.arena.logs) return;
    work.constant += subtract_peak(out.data(), std::ssize(out));
    for (double& entry : out) entry = likelihood_of(entry);
  } else if (work.arena.logs) {
    for (double& entry : out) entry = log_of_entry(entry);
  } else if (peak > 1 || (peak > 0 && peak < 1e-10)) {
    for (double& entry : out) entry /= peak;
    work.constant += std::log(peak);
  }
}

void Core::load(Pass& pass, Workspace& work, PointDensities& densities) const {
  work.constant = 0;
  pass.summary = {};
  for (const int position : used_) {
    const Factor& factor = factors_[position];
    const std::span<double> out = factor.in(work.arena.values);
    if (factor.source == Source::joint) {
      load_joint(factor, pass, work);
    } else if (factor.source != Source::group && pass.is_muted(factor.owner)) {
      std::ranges::fill(out, work.arena.logs ? 0.0 : 1.0);
    } else if (factor.source == Source::table) {
      load_table(factor, pass, work);
    } else {
      if (factor.source == Source::point) {
        load_point(factor, pass, work, densities);
      } else {
        groups_[factor.owner].collect(pass, work.groups[factor.owner], out.data());
      }
      if (work.arena.logs) continue;
      // A barren factor has to keep its sum of one, as only some trees have it.
      if (factor.informed) work.constant += subtract_peak(out.data(), std::ssize(out));
      for (double& entry : out) entry = likelihood_of(entry);
    }
  }
}

double Core::collect_tree(const JunctionTree& tree, Pass& pass, Workspace& work,
                          PointDensities& densities) const {
  for (;;) {
    if (const std::optional<double> total = tree.collect(work.arena)) return *total + work.constant;
    work.arena.logs = true;
    load(pass, work, densities);
  }
}

double Core::collect(Pass& pass, Workspace& work, PointDensities& densities) const {
  double scales = 0;
  for (const int node : nodes_) {
    const Role role = slice_.roles[node];
    for (int column = slice_.columns[node]; column < slice_.columns[node + 1]; ++column) {
      const double value = pass.values[column];
      if (role.observed && !std::isfinite(value)) slice_.refuse_value(column, value);
    }
    const int states = slice_.states[node];
    if (states == 0) continue;
    const int slot = slice_.slots[node];
    double* logs = pass.below.data() + slot;
    if (role.informed) {
      pass.add_evidence(slot, states, slice_.state_in(pass.values, slice_.columns[node], states),
                        logs);
      scales += subtract_peak(logs, states);
    }
    std::transform(logs, logs + states, work.likelihoods.begin() + (slot - first_slot_),
                   likelihood_of);
  }
  work.arena.logs = false;
  load(pass, work, densities);
  return scales + collect_tree(trees_.front(), pass, work, densities);
}

void Core::distribute(Pass& pass, Workspace& work, PointDensities& densities) const {
  for (const JunctionTree& tree : trees_) {
    if (&tree != &trees_.front()) collect_tree(tree, pass, work, densities);
    tree.differentiate(work.arena);
    tree.write_posteriors(work.arena);
  }
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    groups_[group].distribute(factors_[group].in(work.arena.derivatives).data(),
                              work.groups[group]);
  }
  for (const int node : nodes_) {
    if (slice_.discrete(node) && slice_.roles[node].wanted) write_marginal(node, pass, work);
  }
}

void Core::write_marginal(int node, Pass& pass, const Workspace& work) const {
  const int states = slice_.states[node];
  double* out = pass.marginals.data() + slice_.slots[node];
  std::fill_n(out, states, 0.0);
  if (slice_.roles[node].observed) {
    out[static_cast<int>(pass.values[slice_.columns[node]])] = 1;
    return;
  }
  const int group = group_of(node);
  const std::span<const double> family = group < 0
                                             ? factors_[factor_of_[node]].in(work.arena.derivatives)
                                             : groups_[group].family(node, work.groups[group]);
  for (std::size_t row = 0; row < family.size(); row += states) {
    for (int s = 0; s < states; ++s) out[s] += family[row + s];
  }
}

void Core::write_whole(const Factor& factor, const Pass& pass, const Workspace& work,
                       std::span<double> out, double zero) const {
  const std::span<const double> posterior = factor.in(work.arena.derivatives);
  if (factor.cuts.empty()) {
    std::ranges::copy(posterior, out.begin());
    return;
  }
  std::ranges::fill(out, zero);
  const std::int64_t first = factor.first_pick(pass.values);
  for (std::size_t i = 0; i < posterior.size(); ++i) out[first + factor.picks[i]] = posterior[i];
}

void Core::family(int node, const Pass& pass, const Workspace& work, std::span<double> out) const {
  if (const int group = group_of(node); group >= 0) {
    std::ranges::copy(groups_[group].family(node, work.groups[group]), out.begin());
  } else {
    write_whole(factors_[factor_of_[node]], pass, work, out);
  }
}

void Core::joint(int joint, const Pass& pass, const Workspace& work, std::span<double> out) const {
  write_whole(factors_[joints_[joint]], pass, work, out);
}

void Core::joint_logs(int joint, Pass& pass, Workspace& work, PointDensities& densities,
                      std::span<double> out) const {
  // Joints are informed, and so in the first tree.
  const JunctionTree& tree = trees_.front();
  work.arena.logs = true;
  load(pass, work, densities);
  collect_tree(tree, pass, work, densities);
  tree.differentiate(work.arena);
  const Factor& factor = factors_[joints_[joint]];
  const std::span<double> values = factor.in(work.arena.values);
  const std::span<double> derivatives = factor.in(work.arena.derivatives);
  for (std::size_t i = 0; i < values.size(); ++i) derivatives[i] += std::exchange(values[i], 0);
  write_whole(factor, pass, work, out, impossible);
  tree.write_posteriors(work.arena);
}

bool Core::stayed_in_range(const Workspace& work) const {
  if (work.arena.logs) return false;
  double least = 1;
  for (const int position : used_) {
    double own = 1;
    for (const double entry : factors_[position].in(work.arena.values)) {
      own = entry > 0 && entry < own ? entry : own;
    }
    least *= own;
  }
  return least > std::exp(least_log_likelihood + 1);
}

}  // namespace credent::exact
