#include "host/intent/exact/group.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "host/intent/exact/densities.hpp"

namespace credent::exact {
namespace {

using Kind = NodeParameters::Kind;

/// With fewer, finding a hidden one's density by another pass would cost more than turns save.
constexpr std::size_t least_leaves_for_turns = 4;

}  // namespace

Group::Group(const Slice& slice, GroupShape shape, int components, int kept)
    : slice_(&slice), shape_(std::move(shape)), components_(components) {
  for (const int node : shape_.boundary) {
    place_of(node);
    combinations_ *= slice.states[node];
  }
  std::vector<int> leaves;
  for (const int node : shape_.members) {
    if (node != kept && !slice.discrete(node) && slice.network.children(node).empty()) {
      leaves.push_back(node);
    }
  }
  if (leaves.size() < least_leaves_for_turns) leaves.clear();
  for (const int node : leaves) {
    places_[node] = 0;
    layout_.dimension = std::max(layout_.dimension, slice.width(node));
  }
  for (const int node : shape_.members) add_member(node);
  for (const int node : leaves) members_[positions_[node]].takes_turns = true;
  for (const auto& [node, place] : places_) {
    const bool is_member = positions_.contains(node);
    const bool on_boundary = std::ranges::count(shape_.boundary, node) > 0;
    const bool is_read =
        slice.discrete(node) ? !on_boundary && slice.roles[node].observed : !is_member;
    if (is_read) read_.push_back(node);
    if (is_member && (on_boundary || is_read)) members_[positions_[node]].given = true;
  }
  plan_reductions();
}

int Group::place_of(int node) {
  int& count = slice_->discrete(node) ? layout_.labels : layout_.dimension;
  const auto [entry, added] = places_.emplace(node, count);
  if (added) count += slice_->width(node);
  return entry->second;
}

std::vector<Group::Linear> Group::linear_parts(const NodeDensity& density, int inputs) {
  const GaussianMixture& mixture = density.mixture;
  const int given = density.joint ? inputs : 0;
  const int outputs = mixture.dimension() - given;
  std::vector<Linear> parts;
  for (int k = 0; k < mixture.size(); ++k) {
    const Eigen::MatrixXd factor = mixture.covariance_factor(k);
    Linear part = {mixture.log_weights()[k],
                   density.gain,
                   mixture.means().row(k).tail(outputs).transpose(),
                   {}};
    const auto noise = factor.bottomRightCorner(outputs, outputs);
    part.covariance = noise.lazyProduct(noise.transpose());
    if (given > 0) {
      part.gain = factor.bottomLeftCorner(outputs, given);
      for (int j = given; j-- > 0;) {
        for (int i = j + 1; i < given; ++i) part.gain.col(j) -= part.gain.col(i) * factor(i, j);
        part.gain.col(j) /= factor(j, j);
        part.mean -= part.gain.col(j) * mixture.means()(k, j);
      }
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

void Group::add_member(int node) {
  const NodeParameters& parameters = slice_->parameters(node);
  Member member = {.node = node,
                   .parameters = &parameters,
                   .place = place_of(node),
                   .first_tally = layout_.tallies,
                   .options = std::max(slice_->states[node], 1),
                   .finest = HUGE_VAL};
  layout_.tallies += slice_->family_size(node);
  for (const int parent : slice_->parents(node)) {
    const int place = place_of(parent);
    if (slice_->discrete(parent)) {
      member.discrete_parents.push_back(parent);
    } else {
      for (int i = 0; i < slice_->width(parent); ++i) member.inputs.push_back(place + i);
    }
  }
  const int inputs = static_cast<int>(member.inputs.size());
  const bool is_new = parameters.kind == Kind::density && !linear_.contains(&parameters);
  for (const NodeDensity& density : parameters.densities) {
    const GaussianMixture& mixture = density.mixture;
    if (is_new) linear_[&parameters].push_back(linear_parts(density, inputs));
    if (parameters.kind == Kind::density) member.options = std::max(member.options, mixture.size());
    if (parameters.kind == Kind::density && (!density.joint || mixture.size() == 1)) continue;
    for (int k = 0; k < mixture.size(); ++k) {
      for (int i = 0; i < inputs; ++i) {
        member.finest = std::min(member.finest, mixture.covariance_factor(k)(i, i));
      }
    }
  }
  if (member.finest < HUGE_VAL) {
    member.gate_label = layout_.labels++;
    gated_.push_back(static_cast<int>(members_.size()));
    if (!gates_.contains(&parameters)) add_gates(member);
  }
  positions_[node] = static_cast<int>(members_.size());
  members_.push_back(std::move(member));
}

void Group::add_gates(const Member& member) {
  const NodeParameters& parameters = *member.parameters;
  const bool is_gate = parameters.kind == Kind::gate;
  const auto inputs = static_cast<int>(member.inputs.size());
  std::vector<BlockDensity>& rows = gates_[&parameters];
  for (std::size_t i = 0; i < parameters.densities.size(); ++i) {
    const NodeDensity& density = parameters.densities[i];
    if (!is_gate || i % member.options == 0) rows.emplace_back(inputs);
    if (!is_gate && !density.joint) continue;
    rows.back().add(density.mixture, is_gate ? std::log(parameters.probabilities[i]) : 0);
    gate_lines_ = std::max(gate_lines_, 2 * inputs + 2 + rows.back().size());
  }
}

void Group::plan_reductions() {
  std::set<int> live;
  std::vector<double> live_combinations(members_.size(), 1);
  for (std::size_t i = members_.size(); i-- > 0;) {
    Member& member = members_[i];
    for (const int node : live) {
      if (slice_->discrete(node)) {
        member.live_labels.push_back(places_[node]);
        live_combinations[i] *= slice_->states[node];
      } else {
        for (int d = 0; d < slice_->width(node); ++d)
          member.live_dimensions.push_back(places_[node] + d);
      }
    }
    // With nothing to come, it is the shape of the results that counts.
    if (member.live_dimensions.empty()) {
      for (int d = 0; d < layout_.dimension; ++d) member.live_dimensions.push_back(d);
    }
    live.erase(member.node);
    for (const int parent : slice_->parents(member.node)) {
      const auto position = positions_.find(parent);
      if (position != positions_.end() && !members_[position->second].given) live.insert(parent);
    }
  }
  for (std::size_t i = 0; i < members_.size(); ++i) {
    final_capacity_ *= members_[i].given ? 1 : members_[i].options;
    capacity_ = std::max(capacity_, final_capacity_);
    if (i + 1 < members_.size()) {
      final_capacity_ = std::min(final_capacity_, live_combinations[i] * components_);
    }
  }
}

double Group::bytes() const {
  const double components = 2 * capacity_ + combinations_ * final_capacity_;
  return sizeof(double) * (components * static_cast<double>(layout_.size()) + 4 * capacity_);
}

Group::Workspace Group::workspace() const {
  const auto capacity = static_cast<std::int64_t>(capacity_);
  const auto combinations = static_cast<std::int64_t>(combinations_);
  return {
      .message = GaussianSum(layout_, capacity),
      .next = GaussianSum(layout_, capacity),
      .results = GaussianSum(layout_, combinations * static_cast<std::int64_t>(final_capacity_)),
      .ends = std::vector<int>(combinations),
      .reducer = SumReducer(capacity),
      .tilt = Tilt(gated_.empty() ? 0 : layout_.dimension, slice_->coarse),
      .shares = std::vector<double>(combinations),
      .families = std::vector<double>(layout_.tallies),
      .lines = std::vector<double>(static_cast<std::size_t>(gate_lines_) * point_block),
      .unknown = std::vector<int>(layout_.dimension),
      .replaced = decltype(Workspace::replaced)(members_.size())};
}

const Group::Member& Group::member_of(int node) const { return members_[positions_.at(node)]; }

bool Group::replace(int node, std::int64_t row, const GaussianMixture& mixture,
                    Workspace& work) const {
  const Member& member = member_of(node);
  if (!member.inputs.empty() || row < 0 || row >= std::ssize(member.parameters->densities) ||
      mixture.size() > member.options || mixture.dimension() != slice_->width(node)) {
    return false;
  }
  std::vector<std::vector<Linear>>& rows = work.replaced[positions_.at(node)];
  if (rows.empty()) rows = linear_.at(member.parameters);
  rows[row].resize(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) {
    Linear& part = rows[row][k];
    const auto factor = mixture.covariance_factor(k);
    part.log_weight = mixture.log_weights()[k];
    part.mean = mixture.means().row(k).transpose();
    part.covariance = factor.lazyProduct(factor.transpose());
  }
  return true;
}

void Group::start(std::int64_t combination, const Sweep& sweep) const {
  sweep.work.message.truncate(0);
  sweep.work.next.truncate(0);
  const Component first = sweep.work.message.add();
  for (auto node = shape_.boundary.rbegin(); node != shape_.boundary.rend(); ++node) {
    const auto state = static_cast<int>(combination % slice_->states[*node]);
    // Nothing that follows could make up for that.
    if (sweep.pass.below[slice_->slots[*node] + state] == impossible)
      sweep.work.message.truncate(0);
    first.label(places_.at(*node)) = state;
    combination /= slice_->states[*node];
  }
  for (const int node : read_) {
    const int place = places_.at(node);
    std::copy_n(sweep.pass.values + slice_->columns[node], slice_->width(node),
                slice_->discrete(node) ? &first.label(place) : &first.mean(place));
  }
}

std::int64_t Group::row_of(const Member& member, const Component& component) const {
  std::int64_t row = 0;
  for (const int parent : member.discrete_parents) {
    row = row * slice_->states[parent] + static_cast<int>(component.label(places_.at(parent)));
  }
  return row;
}

void Group::branch_states(const Member& member, const Component& from, const Sweep& sweep) const {
  const int states = member.options;
  const std::int64_t row = row_of(member, from);
  const std::int64_t table_row =
      member.parameters->kind == Kind::action
          ? std::ranges::count(slice_->network.active_in(member.node), row)
          : row;
  const bool muted = sweep.pass.is_muted(member.node);
  for (int state = 0; state < states; ++state) {
    if (member.given && state != from.label(member.place)) continue;
    const double probability = member.parameters->probabilities[table_row * states + state];
    double term = sweep.pass.below[slice_->slots[member.node] + state];
    if (!muted && (member.gate_label < 0 || probability == 0)) term += std::log(probability);
    if (term == impossible) continue;
    const Component to = sweep.work.next.add(from);
    to.log_weight() += term;
    to.label(member.place) = state;
    to.tallies()[member.first_tally + row * states + state] = 1;
    if (member.gate_label >= 0 && !muted) {
      to.label(member.gate_label) = static_cast<double>(1 + row * states + state);
    }
  }
}

void Group::branch_components(const Member& member, const Component& from,
                              const Sweep& sweep) const {
  const std::int64_t row = row_of(member, from);
  const auto& replaced = sweep.work.replaced[&member - members_.data()];
  const std::vector<Linear>& parts =
      (replaced.empty() ? linear_.at(member.parameters) : replaced)[row];
  const bool gated = member.gate_label >= 0 && member.parameters->densities[row].joint;
  const int inputs = static_cast<int>(member.inputs.size());
  const int width = slice_->width(member.node);
  const double* values = sweep.pass.values + slice_->columns[member.node];
  for (int k = 0; k < std::ssize(parts); ++k) {
    const Linear& part = parts[k];
    if (part.log_weight == impossible) continue;
    const Component to = sweep.work.next.add(from);
    to.tallies()[member.first_tally + row] = 1;
    if (gated) {
      to.label(member.gate_label) = static_cast<double>(1 + row * member.options + k);
    } else {
      to.log_weight() += part.log_weight;
    }
    // Each number in turn, so that its covariance with the inputs is there for its own variance.
    for (int i = 0; i < width; ++i) {
      const int y = member.place + i;
      Eigen::Map<Eigen::VectorXd> column(&to.covariance(0, y), layout_.dimension);
      to.mean(y) = part.mean[i];
      for (int j = 0; j < inputs; ++j) {
        if (part.gain(i, j) == 0) continue;
        to.mean(y) += part.gain(i, j) * to.mean(member.inputs[j]);
        column += part.gain(i, j) *
                  Eigen::VectorXd::Map(&to.covariance(0, member.inputs[j]), layout_.dimension);
      }
      double variance = 0;
      for (int j = 0; j < inputs; ++j) variance += part.gain(i, j) * column[member.inputs[j]];
      column[y] = std::max(variance, 0.0);
      for (int other = 0; other < layout_.dimension; ++other)
        to.covariance(y, other) = column[other];
      for (int j = 0; j <= i; ++j) {
        to.covariance(y, member.place + j) += part.covariance(i, j);
        to.covariance(member.place + j, y) = to.covariance(y, member.place + j);
      }
    }
    for (int i = 0; i < width; ++i) {
      if (!std::isnan(values[i])) to.observe(member.place + i, values[i]);
    }
    for (int i = 0; member.takes_turns && i < width; ++i) to.set(member.place + i, 0);
    if (!(to.log_weight() > impossible)) sweep.work.next.truncate(sweep.work.next.size() - 1);
  }
}

void Group::add_log_gate(const Member& member, const Component& component, const double* points,
                         int count, double* logs, const Sweep& sweep) const {
  const auto noted = static_cast<std::int64_t>(component.label(member.gate_label)) - 1;
  const std::int64_t row = noted / member.options;
  auto first = static_cast<int>(noted % member.options);
  int size = 1;
  if (member.parameters->kind == Kind::gate) {
    const std::vector<NodeDensity>& densities = member.parameters->densities;
    size = densities[noted].mixture.size();
    first = 0;
    for (auto i = row * member.options; i < noted; ++i) first += densities[i].mixture.size();
  }
  const BlockDensity& gate = gates_.at(member.parameters)[row];
  const std::size_t inputs = member.inputs.size();
  double* own = sweep.work.lines.data();
  double* all = own + point_block;
  double* x = all + point_block;
  double* terms = x + 2 * inputs * point_block;
  for (std::size_t i = 0; i < inputs; ++i) {
    std::copy_n(points + member.inputs[i] * point_block, count, x + i * point_block);
  }
  gate.log_terms(x, count, x + inputs * point_block, terms);
  point_loops().log_sum(terms + first * point_block, size, count, own);
  point_loops().log_sum(terms, gate.size(), count, all);
  for (int p = 0; p < count; ++p) logs[p] += own[p] == impossible ? impossible : own[p] - all[p];
}

/// Several gates together if their unknown inputs fit on a grid, and otherwise half at a time.
void Group::take_in(std::span<const int> gated, const Component& component,
                    const Sweep& sweep) const {
  const auto first = sweep.work.unknown.begin();
  auto last = first;
  double finest = HUGE_VAL;
  for (const int position : gated) {
    const Member& member = members_[position];
    if (component.label(member.gate_label) == 0) continue;
    finest = std::min(finest, member.finest);
    for (const int i : member.inputs) {
      if (component.covariance(i, i) > 0 && std::find(first, last, i) == last) *last++ = i;
    }
  }
  if (finest == HUGE_VAL || component.log_weight() == impossible) return;
  if (last - first > Tilt::most_on_grid && gated.size() > 1) {
    take_in(gated.first(gated.size() / 2), component, sweep);
    take_in(gated.subspan(gated.size() / 2), component, sweep);
    return;
  }
  const auto log_factor = [&](const double* points, int count, double* logs) {
    for (const int position : gated) {
      const Member& member = members_[position];
      if (component.label(member.gate_label) == 0) continue;
      add_log_gate(member, component, points, count, logs, sweep);
    }
  };
  sweep.work.tilt.apply(component, {first, last}, finest, std::cref(log_factor));
  if (last != first) sweep.pass.summary.integrated = true;
  for (const int position : gated) component.label(members_[position].gate_label) = 0;
}

void Group::take_in_gates(const Sweep& sweep) const {
  if (gated_.empty()) return;
  Workspace& work = sweep.work;
  for (int i = 0; i < work.message.size(); ++i) {
    take_in(gated_, work.message[i], sweep);
    if (work.message[i].log_weight() > impossible) work.next.add(work.message[i]);
  }
  work.message.truncate(0);
  std::swap(work.message, work.next);
}

void Group::collect(Pass& pass, Workspace& work, double* logs) const {
  const Sweep sweep = {pass, work};
  work.results.truncate(0);
  for (std::size_t combination = 0; combination < work.ends.size(); ++combination) {
    start(static_cast<std::int64_t>(combination), sweep);
    for (const Member& member : members_) {
      for (int i = 0; i < work.message.size(); ++i) {
        if (slice_->discrete(member.node)) {
          branch_states(member, work.message[i], sweep);
        } else {
          branch_components(member, work.message[i], sweep);
        }
      }
      work.message.truncate(0);
      std::swap(work.message, work.next);
      if (work.message.size() <= components_ || &member == &members_.back()) continue;
      take_in_gates(sweep);
      if (work.reducer.reduce(work.message, work.next, member.live_labels, member.live_dimensions,
                              components_)) {
        ++pass.summary.reductions;
      }
      std::swap(work.message, work.next);
    }
    take_in_gates(sweep);
    LogSum mass;
    for (int i = 0; i < work.message.size(); ++i) mass.add(work.message[i].log_weight());
    logs[combination] = mass.value();
    for (int i = 0; i < work.message.size(); ++i) {
      work.results.add(work.message[i]).log_weight() -= logs[combination];
    }
    work.ends[combination] = work.results.size();
  }
}

void Group::distribute(const double* posterior, Workspace& work) const {
  std::copy_n(posterior, work.shares.size(), work.shares.begin());
  std::fill(work.families.begin(), work.families.end(), 0.0);
  for (int combination = 0, i = 0; i < work.results.size(); ++i) {
    while (i >= work.ends[combination]) ++combination;
    const double weight = work.shares[combination] * std::exp(work.results[i].log_weight());
    const std::span<const double> tallies = work.results[i].tallies();
    for (std::size_t t = 0; t < tallies.size(); ++t) work.families[t] += weight * tallies[t];
  }
}

std::span<const double> Group::family(int node, const Workspace& work) const {
  return std::span(work.families).subspan(member_of(node).first_tally, slice_->family_size(node));
}

GaussianMixture Group::density(int node, std::int64_t row, const Pass& pass,
                               Workspace& work) const {
  const Member& member = member_of(node);
  std::vector<int> hidden;
  for (int i = 0; i < slice_->width(node); ++i) {
    if (std::isnan(pass.values[slice_->columns[node] + i])) hidden.push_back(member.place + i);
  }
  // Branches that differ only in other nodes give the same Gaussian: its mean, then its covariance.
  std::map<std::vector<double>, double> weights;
  for (int combination = 0, i = 0; i < work.results.size(); ++i) {
    while (i >= work.ends[combination]) ++combination;
    const Component component = work.results[i];
    const double weight = work.shares[combination] * std::exp(component.log_weight()) *
                          (row < 0 ? 1 : component.tallies()[member.first_tally + row]);
    if (weight <= 0) continue;
    std::vector<double> moments;
    moments.reserve(hidden.size() * (1 + hidden.size()));
    for (const int a : hidden) moments.push_back(component.mean(a));
    for (const int a : hidden) {
      for (const int b : hidden) moments.push_back(component.covariance(b, a));
    }
    weights[moments] += weight;
  }
  const auto count = std::ssize(weights);
  const auto size = std::ssize(hidden);
  Eigen::VectorXd log_weights(count);
  Eigen::MatrixXd means(count, size);
  Eigen::MatrixXd factors(size, count * size);
  Eigen::Index k = 0;
  for (const auto& [moments, weight] : weights) {
    log_weights[k] = std::log(weight);
    for (Eigen::Index i = 0; i < size; ++i) means(k, i) = moments[i];
    double* factor = factors.data() + k++ * size * size;
    std::copy(moments.begin() + size, moments.end(), factor);
    factorise(factor, static_cast<int>(size));
    for (Eigen::Index j = 1; j < size; ++j) std::fill_n(factor + j * size, j, 0.0);
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

}  // namespace credent::exact
