#include "host/intent/exact/forest.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <tuple>

#include "credent/core/error.hpp"

namespace credent::exact {
namespace {

/// Numbers per batch, so that its arrays stay in the first-level cache.
constexpr int batch_numbers = 512;
/// A message below this may have lost terms to `exponentiate`, and is found again from logarithms.
constexpr double least_message = 1e-130;

double message_from_logs(const double* row, const double* logs, int states) {
  LogSum sum;
  for (int s = 0; s < states; ++s) {
    if (row[s] > 0 && logs[s] > impossible) sum.add(std::log(row[s]) + logs[s]);
  }
  return sum.value();
}

double row_times(const double* row, const double* likelihoods, int states) {
  double sum = row[0] * likelihoods[0];
  for (int s = 1; s < states; ++s) sum += row[s] * likelihoods[s];
  return sum;
}

/// Adds `weight` times the posterior of a node's states in one row of its table.
inline void add_posterior(const double* row, const double* logs, const double* likelihoods,
                          int states, double weight, double* out) {
  const double message = row_times(row, likelihoods, states);
  if (message > least_message) {
    const double scale = weight / message;
    for (int s = 0; s < states; ++s) out[s] += scale * row[s] * likelihoods[s];
  } else if (weight > 0) {
    const double total = message_from_logs(row, logs, states);
    if (total == impossible) return;
    for (int s = 0; s < states; ++s)
      out[s] += weight * std::exp(std::log(row[s]) + logs[s] - total);
  }
}

/// The probabilities of an action's two rows, from those of its parent's states.
std::array<double, 2> activity_of(std::span<const int> active_in, const double* weights) {
  double on = 0;
  for (const int state : active_in) on += weights[state];
  return {std::max(1 - on, 0.0), on};
}

}  // namespace

Forest::Forest(Slice& slice, int parts) : slice_(slice), sections_(parts + 1) {
  // Leaves come first in their section, as they have the least height.
  std::map<std::tuple<int, int, Form, bool, bool, int, int, int, int>, std::vector<int>> alike;
  std::vector<int> heights(slice.size());
  const std::span<const int> order = slice.network.order();
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    for (const int up : slice.parents(*node))
      heights[up] = std::max(heights[up], heights[*node] + 1);
  }
  for (int node = 0; node < slice.size(); ++node) {
    if (!slice.roles[node].in_tree) continue;
    const Batch b = batch_for(node);
    alike[{slice.parts[node] < 0 ? parts : slice.parts[node], heights[node], b.form, b.informed,
           b.wanted, b.states, b.rows, b.parent_states, b.components}]
        .push_back(node);
  }

  const auto assign_slots = [&](int node) {
    slice.slots[node] = slice.slot_count;
    slice.slot_count += slice.states[node];
  };
  std::vector<int> nodes;
  std::vector<int> stored(slice.network.all_parameters().size(), -1);
  auto next = alike.begin();
  for (int part = 0; part <= parts; ++part) {
    Section& section = sections_[part];
    section.first_batch = static_cast<int>(batches_.size());
    section.inner_slot = slice.slot_count;
    for (; next != alike.end() && std::get<0>(next->first) == part; ++next) {
      Batch batch = batch_for(next->second.front());
      const int each = std::max(batch.states, batch.rows);
      const int most = std::max(1, batch_numbers / each);
      room_ = std::max(room_, most * each + widest_vector);
      for (std::size_t i = 0; i < next->second.size(); ++i) {
        const int node = next->second[i];
        if (i % most == 0) {
          batch.first = size();
          batch.slot = slice.slot_count;
          batches_.push_back(batch);
        }
        ++batches_.back().count;
        int& numbers = stored[slice.network.initial_parameters_index(node)];
        if (numbers < 0 && batch.form != Form::vector) numbers = store_parameters(node, batch);
        items_.push_back({slice.columns[node], 0, batch.form == Form::vector ? node : numbers,
                          static_cast<int>(active_.size())});
        if (batch.form == Form::action) {
          const std::span<const int> states = slice.network.active_in(node);
          active_.insert(active_.end(), states.begin(), states.end());
        }
        nodes.push_back(node);
        assign_slots(node);
      }
      if (batch.leaves) section.inner_slot = slice.slot_count;
    }
    section.end_batch = static_cast<int>(batches_.size());
    section.end_slot = slice.slot_count;
  }
  for (int node = 0; node < slice.size(); ++node) {
    if (!slice.roles[node].in_tree) assign_slots(node);
  }
  sections_.back().end_slot = slice.slot_count;
  for (int item = 0; item < size(); ++item) {
    for (const int parent : slice.parents(nodes[item])) items_[item].parent = slice.slots[parent];
  }
}

Forest::Batch Forest::batch_for(int node) const {
  const NodeParameters& parameters = slice_.parameters(node);
  const std::span<const int> parents = slice_.parents(node);
  const int parent_states = parents.empty() ? 1 : slice_.states[parents[0]];
  Batch batch = {.form = Form::table,
                 .leaves = slice_.network.children(node).empty(),
                 .informed = slice_.roles[node].informed,
                 .wanted = slice_.roles[node].wanted && slice_.discrete(node),
                 .states = slice_.states[node],
                 .rows = parent_states,
                 .parent_states = parent_states,
                 .components = 0};
  if (parameters.kind == NodeParameters::Kind::action) {
    batch.form = Form::action;
    batch.rows = 2;
  } else if (slice_.width(node) > 1) {
    batch.form = Form::vector;
  } else if (!slice_.discrete(node)) {
    int most = 1;
    for (const NodeDensity& row : parameters.densities) most = std::max(most, row.mixture.size());
    batch.form = most == 1 ? Form::gaussian : Form::mixture;
    batch.components = most == 1 ? 1 : (most + widest_vector - 1) / widest_vector * widest_vector;
  }
  return batch;
}

/// A table is followed by its logarithms, state by state. Densities are as `VectorLoops::mixture`
/// takes them.
int Forest::store_parameters(int node, const Batch& batch) {
  const NodeParameters& parameters = slice_.parameters(node);
  const std::size_t start = numbers_.size();
  if (batch.states > 0) {
    const std::vector<double>& table = parameters.probabilities;
    numbers_.insert(numbers_.end(), table.begin(), table.end());
    for (int s = 0; s < batch.states; ++s) {
      for (int row = 0; row < batch.rows; ++row) {
        numbers_.push_back(std::log(table[row * batch.states + s]));
      }
    }
  }
  for (const NodeDensity& row : parameters.densities) {
    const int padded = batch.components;
    numbers_.resize(numbers_.size() + 2 * padded, 0);
    numbers_.resize(numbers_.size() + padded, impossible);
    double* numbers = numbers_.data() + numbers_.size() - 3 * padded;
    for (int k = 0; k < row.mixture.size(); ++k) {
      const double deviation = row.mixture.covariance_factor(k)(0, 0);
      numbers[k] = row.mixture.means()(k, 0);
      numbers[padded + k] = std::sqrt(0.5) / deviation;
      numbers[2 * padded + k] =
          row.mixture.log_weights()[k] - std::log(deviation) - log_root_two_pi;
    }
  }
  if (numbers_.size() > std::numeric_limits<int>::max()) {
    throw InvalidArgument("the parameters of the network's trees would pass 16 GiB; tie some");
  }
  return static_cast<int>(start);
}

std::int64_t Forest::bytes() const {
  return static_cast<std::int64_t>(items_.size() * sizeof(Item) + numbers_.size() * sizeof(double) +
                                   active_.size() * sizeof(int));
}

Forest::Workspace Forest::workspace() const {
  const std::vector<double> numbers(room_);
  return {numbers, numbers, numbers, numbers, std::vector<int>(room_)};
}

std::span<const int> Forest::active(int item) const {
  const std::size_t end = item + 1 < size() ? items_[item + 1].active : active_.size();
  return {active_.data() + items_[item].active, active_.data() + end};
}

/// Puts the likelihoods of all evidence at and below each node in `work`, scaled to a largest of
/// one, and returns the logarithm of all scales.
template <int Two>
double Forest::weigh_states(const Batch& batch, const Pass& pass, Workspace& work) const {
  const int states = Two > 0 ? Two : batch.states;
  double scales = 0;
  for (int i = 0; i < batch.count; ++i) {
    const int slot = batch.slot + i * states;
    double* logs = work.logs.data() + i * states;
    for (int s = 0; s < states; ++s) logs[s] = batch.leaves ? 0 : pass.below[slot + s];
    if (batch.informed) {
      const int state = slice_.state_in(pass.values, items_[batch.first + i].column, states);
      pass.add_evidence(slot, states, state, logs);
    }
    scales += subtract_peak(logs, states);
  }
  loops_.exponentiate(work.logs.data(), work.likelihoods.data(), batch.count * states);
  return scales;
}

/// An action's message has one value in the active states and one in all others. That one is a
/// constant, so the work does not grow with the parent's states.
inline double Forest::send_action(int item, int parent_states, double off, double on,
                                  Pass& pass) const {
  double* parent = pass.below.data() + items_[item].parent;
  const std::span<const int> states = active(item);
  // The ratio to a far smaller `off` would round away the other children's messages.
  if (off > on - 1e3) {
    for (const int state : states) parent[state] += on - off;
    return off;
  }
  auto next = states.begin();
  for (int state = 0; state < parent_states; ++state) {
    const bool is_active = next != states.end() && *next == state;
    parent[state] += is_active ? on : off;
    if (is_active) ++next;
  }
  return 0;
}

template <int Two>
double Forest::send_up(const Batch& batch, Pass& pass, Workspace& work) const {
  const int states = Two > 0 ? Two : batch.states;
  const int rows = Two > 0 ? Two : batch.rows;
  const Item* items = items_.data() + batch.first;
  double constant = weigh_states<Two>(batch, pass, work);
  double* messages = work.sums.data();
  int faint = 0;
  for (int i = 0; i < batch.count; ++i) {
    const double* table = numbers_.data() + items[i].numbers;
    for (int row = 0; row < rows; ++row) {
      const double message =
          row_times(table + row * states, work.likelihoods.data() + i * states, states);
      messages[i * rows + row] = message;
      if (message <= least_message) work.targets[faint++] = i * rows + row;
    }
  }
  loops_.take_logs(messages, batch.count * rows);
  for (const int at : std::span(work.targets.data(), faint)) {
    messages[at] =
        message_from_logs(numbers_.data() + items[at / rows].numbers + at % rows * states,
                          work.logs.data() + at / rows * states, states);
  }
  for (int i = 0; i < batch.count; ++i, messages += rows) {
    if (batch.form == Form::action) {
      constant += send_action(batch.first + i, batch.parent_states, messages[0], messages[1], pass);
    } else {
      for (int row = 0; row < rows; ++row) pass.below[items[i].parent + row] += messages[row];
    }
  }
  return constant;
}

template <int Two>
void Forest::send_observed(const Batch& batch, Pass& pass) const {
  const int states = Two > 0 ? Two : batch.states;
  const int rows = Two > 0 ? Two : batch.rows;
  for (const Item& item : std::span(items_).subspan(batch.first, batch.count)) {
    const int state = slice_.state_in(pass.values, item.column, states);
    if (state < 0) continue;
    const double* logs = numbers_.data() + item.numbers + (states + state) * rows;
    for (int row = 0; row < rows; ++row) pass.below[item.parent + row] += logs[row];
  }
}

template <int Two>
void Forest::send_gaussians(const Batch& batch, Pass& pass) const {
  const int rows = Two > 0 ? Two : batch.rows;
  for (const Item& item : std::span(items_).subspan(batch.first, batch.count)) {
    const double y = pass.values[item.column];
    if (std::isnan(y)) continue;
    const double* numbers = numbers_.data() + item.numbers;
    for (int row = 0; row < rows; ++row, numbers += 3) {
      const double z = (y - numbers[0]) * numbers[1];
      pass.below[item.parent + row] += numbers[2] - z * z;
    }
  }
}

void Forest::send_mixtures(const Batch& batch, Pass& pass, Workspace& work) const {
  int count = 0;
  for (const Item& item : std::span(items_).subspan(batch.first, batch.count)) {
    const double y = pass.values[item.column];
    if (std::isnan(y)) continue;
    loops_.mixture(numbers_.data() + item.numbers, batch.rows, batch.components, y,
                   work.peaks.data() + count, work.sums.data() + count);
    for (int row = 0; row < batch.rows; ++row) work.targets[count++] = item.parent + row;
  }
  loops_.take_logs(work.sums.data(), count);
  for (int i = 0; i < count; ++i) pass.below[work.targets[i]] += work.peaks[i] + work.sums[i];
}

void Forest::send_vectors(const Batch& batch, Pass& pass, PointDensities& densities) const {
  for (const Item& item : std::span(items_).subspan(batch.first, batch.count)) {
    const std::span<const double> y(pass.values + item.column, slice_.width(item.numbers));
    const std::vector<NodeDensity>& rows = slice_.parameters(item.numbers).densities;
    for (int row = 0; row < batch.rows; ++row) {
      pass.below[item.parent + row] += densities.conditional(rows[row], {}, y);
    }
  }
}

template <int Two>
double Forest::collect_batch(const Batch& batch, Pass& pass, Workspace& work,
                             PointDensities& densities) const {
  if (batch.form == Form::gaussian) {
    send_gaussians<Two>(batch, pass);
  } else if (batch.form == Form::mixture) {
    send_mixtures(batch, pass, work);
  } else if (batch.form == Form::vector) {
    send_vectors(batch, pass, densities);
  } else if (batch.form == Form::table && batch.leaves &&
             std::memchr(&pass.weighed[batch.slot], 1, batch.count * batch.states) == nullptr) {
    send_observed<Two>(batch, pass);
  } else {
    return send_up<Two>(batch, pass, work);
  }
  return 0;
}

double Forest::collect(Pass& pass, Workspace& work, PointDensities& densities) const {
  const auto clear = [&](const Section& section) {
    std::fill(pass.below.begin() + section.inner_slot, pass.below.begin() + section.end_slot, 0.0);
  };
  pass.below[0] = 0;
  clear(sections_.back());
  double constant = 0;
  for (std::size_t part = 0; part < sections_.size(); ++part) {
    const Section& section = sections_[part];
    if (part + 1 < sections_.size()) {
      if (pass.skipped[part] != 0) continue;
      clear(section);
    }
    for (int b = section.first_batch; b < section.end_batch; ++b) {
      const Batch& batch = batches_[b];
      if (!batch.informed) continue;
      constant += batch.rows == 2 && (batch.states == 2 || batch.states == 0)
                      ? collect_batch<2>(batch, pass, work, densities)
                      : collect_batch<0>(batch, pass, work, densities);
    }
  }
  return constant + pass.below[0];
}

template <int Two>
void Forest::send_down(const Batch& batch, Pass& pass, Workspace& work) const {
  const int states = Two > 0 ? Two : batch.states;
  const int rows = Two > 0 ? Two : batch.rows;
  weigh_states<Two>(batch, pass, work);
  double* out = pass.marginals.data() + batch.slot;
  std::fill_n(out, batch.count * states, 0.0);
  for (int i = 0; i < batch.count; ++i, out += states) {
    const Item& item = items_[batch.first + i];
    const double* weights = pass.marginals.data() + item.parent;
    std::array<double, 2> activity = {};
    if (batch.form == Form::action) {
      activity = activity_of(active(batch.first + i), weights);
      weights = activity.data();
    }
    for (int row = 0; row < rows; ++row) {
      add_posterior(numbers_.data() + item.numbers + row * states, work.logs.data() + i * states,
                    work.likelihoods.data() + i * states, states, weights[row], out);
    }
  }
}

void Forest::distribute(Pass& pass, Workspace& work) const {
  pass.marginals[0] = 1;
  for (std::size_t part = sections_.size(); part-- > 0;) {
    if (part + 1 < sections_.size() && pass.skipped[part] != 0) continue;
    for (int b = sections_[part].end_batch; b-- > sections_[part].first_batch;) {
      const Batch& batch = batches_[b];
      if (!batch.wanted) continue;
      if (batch.rows == 2 && batch.states == 2) {
        send_down<2>(batch, pass, work);
      } else {
        send_down<0>(batch, pass, work);
      }
    }
  }
}

void Forest::family(int node, const Pass& pass, Workspace& work, std::span<double> probabilities,
                    bool by_activity) const {
  const std::span<const int> parents = slice_.parents(node);
  const double* weights = pass.marginals.data() + (parents.empty() ? 0 : slice_.slots[parents[0]]);
  const int states = slice_.states[node];
  if (states == 0) {
    std::copy_n(weights, probabilities.size(), probabilities.begin());
    return;
  }
  const int slot = slice_.slots[node];
  double* logs = work.logs.data();
  // The slots of leaves are never written, and hold zeros.
  std::copy_n(pass.below.begin() + slot, states, logs);
  if (slice_.roles[node].informed) {
    pass.add_evidence(slot, states, slice_.state_in(pass.values, slice_.columns[node], states),
                      logs);
  }
  subtract_peak(logs, states);
  loops_.exponentiate(logs, work.likelihoods.data(), states);
  const NodeParameters& parameters = slice_.parameters(node);
  const std::span<const int> on = slice_.network.active_in(node);
  const std::array<double, 2> activity = activity_of(by_activity ? on : on.first(0), weights);
  if (by_activity) weights = activity.data();
  std::fill(probabilities.begin(), probabilities.end(), 0.0);
  for (int state = 0; state < static_cast<int>(probabilities.size()) / states; ++state) {
    const int row = parameters.kind == NodeParameters::Kind::action && !by_activity
                        ? static_cast<int>(std::binary_search(on.begin(), on.end(), state))
                        : state;
    add_posterior(parameters.probabilities.data() + row * states, logs, work.likelihoods.data(),
                  states, weights[state], probabilities.data() + state * states);
  }
}

}  // namespace credent::exact
