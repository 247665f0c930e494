#include "kernels/args/intent.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {
namespace {

/// A tree that needs every kind of step. Its root has three states and a classifier. Below it are
/// a discrete leaf and an action, with a hidden node, with a density.
class SensorTree {
 public:
  static constexpr int states = 3;
  static constexpr int components = 2;
  /// Of the classifier, the discrete leaf, the action and the density.
  static inline const std::vector<int> columns = {0, 3, 4, 5};
  /// The action is active in state 1. Inactive it is off; active it may be either.
  static inline const std::vector<int> indices = {0, 1, 3, 0, 0, 1, 1};

  SensorTree(Problems& problems, const Size& size) : d_(size.dimension), diagonal_(size.diagonal) {
    for (int i = 0; i < first_record; ++i) parameters_.push_back(problems.uniform(0.1, 1));
    for (int i = 0; i < 2 * components; ++i) {
      const double weight = problems.uniform(-2, 0);
      Vector mean(d_);
      for (double& entry : mean) entry = problems.uniform(-1, 1);
      add_record(weight, mean, problems.uniform(0.5, 2), diagonal_ ? 0 : problems.uniform(0, 0.5));
    }
  }

  [[nodiscard]] const Vector& parameters() const { return parameters_; }
  [[nodiscard]] int width() const { return 5 + d_; }
  [[nodiscard]] int slots() const { return 14 + density_slots(d_, components); }

  [[nodiscard]] std::vector<MessageStep> steps() const {
    using Kind = MessageStep::Kind;
    return {{Kind::clear, 0, 14},
            {Kind::weigh, 0, states, 0, 0, 0, 0, 0},
            {Kind::look_up, 0, states, 0, 2, 3, 0, 1},
            {Kind::density, 12, 2, 14, components, first_record, 0, 3, d_, diagonal_ ? 1 : 0},
            {Kind::dense_sum, 10, 2, 12, 2, 9},
            {Kind::observe, 10, 2, 0, 0, 0, 0, 2},
            {Kind::sparse_sum, 8, 2, 10, 0, 13, 0},
            {Kind::activate, 0, states, 8, 1, 0, 6},
            {Kind::settle, 0, states}};
  }

  /// Each cell but the classifier's is missing now and then.
  [[nodiscard]] Vector row(Problems& problems) const {
    Vector cells(width());
    for (int j = 0; j < width(); ++j) {
      cells[j] = j == 3 || j == 4 ? static_cast<double>(problems.word() % 2)
                                  : problems.uniform(j < 3 ? 0.1 : -2, 2);
      if (j >= 3 && problems.word() % 3 == 0) cells[j] = std::numeric_limits<double>::quiet_NaN();
    }
    return cells;
  }

  [[nodiscard]] double likelihood(const double* row, int state) const {
    const Vector& p = parameters_;
    const auto action = [&](int value) {
      if (row[4] == 1 - value) return 0.0;
      return p[9 + 2 * value] * density(row + 5, 0) + p[10 + 2 * value] * density(row + 5, 1);
    };
    const double below = state == 1 ? std::exp2(p[14]) * action(0) + std::exp2(p[15]) * action(1)
                                    : std::exp2(p[13]) * action(0);
    const double leaf = std::isnan(row[3]) ? 0 : p[3 + 2 * state + static_cast<int>(row[3])];
    return row[state] * std::exp2(p[state] + leaf) * below;
  }

  void expect(Trial& trial, double message, const double* row, int state) const {
    const double expected = likelihood(row, state);
    if (expected == 0) return trial.require(message <= impossible_message);
    trial.expect(message, {std::log2(expected), 8.0 * d_ + std::abs(std::log2(expected))});
  }

 private:
  static constexpr int first_record = 16;

  /// x is `mean` plus `deviation` times a stationary Gaussian chain, whose neighbours have the
  /// `correlation`. Any subset of a chain is again one, so no matrix needs factorising.
  struct Component {
    double weight;
    Vector mean;
    double deviation;
    double correlation;
  };

  void add_record(double weight, const Vector& mean, double deviation, double correlation) {
    components_.push_back({weight, mean, deviation, correlation});
    const double rest = deviation * std::sqrt(1 - correlation * correlation);
    const double root = std::sqrt(std::numbers::log2e / 2);
    Vector& p = parameters_;
    p.push_back(weight - std::log2(deviation) - (d_ - 1) * std::log2(rest) -
                d_ * std::log2(2 * std::numbers::pi) / 2);
    p.insert(p.end(), mean.begin(), mean.end());
    for (int i = 0; i < d_; ++i) {
      for (int j = diagonal_ ? i : 0; j <= i; ++j) {
        const double entry = j == i ? 1 : j == i - 1 ? -correlation : 0;
        p.push_back(entry * root / (i == 0 ? deviation : rest));
      }
    }
    if (d_ == 1) return;
    p.push_back(weight);
    for (int i = 0; i < d_; ++i) {
      for (int j = 0; j <= i; ++j)
        p.push_back(deviation * deviation * std::pow(correlation, i - j));
    }
  }

  [[nodiscard]] double density(const double* x, int state) const {
    if (std::all_of(x, x + d_, [](double cell) { return std::isnan(cell); })) return 1;
    double sum = 0;
    for (const Component& own : std::span(components_).subspan(state * components, components)) {
      double term = std::exp2(own.weight);
      double before = 0;
      double link = 0;
      for (int i = 0; i < d_; ++i, link *= own.correlation) {
        if (std::isnan(x[i])) continue;
        const double z = (x[i] - own.mean[i]) / own.deviation;
        const double variance = 1 - link * link;
        term *= std::exp(-std::pow(z - link * before, 2) / variance / 2) /
                (own.deviation * std::sqrt(2 * std::numbers::pi * variance));
        before = z;
        link = 1;
      }
      sum += term;
    }
    return sum;
  }

  int d_;
  bool diagonal_;
  Vector parameters_;
  std::vector<Component> components_;
};

const int* upload_integers(Trial& trial, const std::vector<int>& values) {
  return trial.upload<int>(Vector(values.begin(), values.end()));
}

/// Chains in which a state stays or moves on by one, and their recursions as plain loops.
struct RingChains {
  static constexpr int steps = 3;
  static constexpr int count = 2 * row_padding;
  int states;
  Vector stay;
  Vector messages;
  Vector start;

  RingChains(Problems& problems, const Size& size)
      : states(size.dimension + 1),
        stay(states),
        messages(steps * count * states),
        start(count * states) {
    for (double& entry : stay) entry = problems.uniform(0.1, 0.9);
    for (double& entry : messages) entry = problems.uniform(-9, 3);
    for (int chain = 0; chain < count; ++chain) start[at(chain % states, 0, chain)] = 1;
  }

  [[nodiscard]] std::int64_t at(int state, int step, int chain) const {
    return state_position(states, state, step * count + chain);
  }
  [[nodiscard]] int after(int state) const { return (state + 1) % states; }

  [[nodiscard]] Transitions<double> upload(Trial& trial) const {
    std::vector<int> starts = {0};
    std::vector<int> sources;
    Vector probabilities;
    for (int j = 0; j < states; ++j) {
      const int before = (j + states - 1) % states;
      sources.insert(sources.end(), {std::min(before, j), std::max(before, j)});
      probabilities.insert(probabilities.end(), {1 - stay[before], stay[j]});
      if (before > j) std::swap(probabilities[2 * j], probabilities[2 * j + 1]);
      starts.push_back(2 * j + 2);
    }
    return {upload_integers(trial, starts), upload_integers(trial, sources),
            trial.upload<double>(probabilities), states, 2 * states};
  }

  /// Sums the paths of the first `seen` steps. Gives their total, and their shares at `step`.
  double paths(int chain, int seen, int step, Vector& shares) const {
    Vector sums(states);
    double total = 0;
    for (int moves = 0; moves < 1 << (seen - 1); ++moves) {
      int state = chain % states;
      int state_at_step = state;
      double weight = std::exp2(messages[at(state, 0, chain)]);
      for (int t = 1; t < seen; ++t) {
        const bool moved = (moves >> (t - 1) & 1) != 0;
        weight *= moved ? 1 - stay[state] : stay[state];
        if (moved) state = after(state);
        weight *= std::exp2(messages[at(state, t, chain)]);
        if (t == step) state_at_step = state;
      }
      sums[state_at_step] += weight;
      total += weight;
    }
    for (int j = 0; j < states; ++j) shares[at(j, step, chain)] = sums[j] / total;
    return total;
  }

  [[nodiscard]] Vector beliefs(bool smoothed) const {
    Vector shares(messages.size());
    for (int row = 0; row < steps * count; ++row) {
      paths(row % count, smoothed ? steps : row / count + 1, row / count, shares);
    }
    return shares;
  }
};

/// An `output` that starts with `values`.
double* upload_in_place(Trial& trial, const Vector& values) {
  auto* memory = trial.output<double>(values.size());
  trial.device().copy_in(memory, values.data(), std::span(values).size_bytes());
  return memory;
}

void expect_shares(Trial& trial, const double* actual, const Vector& expected) {
  const Vector results = trial.results(actual, expected.size());
  for (std::size_t i = 0; i < results.size(); ++i) trial.expect(results[i], {expected[i], 1});
}

}  // namespace

template <class T>
struct Check<TreeMessages<T>> {
  static constexpr const char* name = "tree messages";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    if (size.dimension > 9) return;
    constexpr int task_count = 2;
    constexpr int states = SensorTree::states;
    const SensorTree form(trial, size);
    const std::vector<MessageStep> steps = form.steps();
    const std::int64_t fields = std::ssize(form.parameters());
    const std::int64_t cells = std::ssize(SensorTree::columns);
    std::vector<SensorTree> trees;
    std::vector<TreeTask> tasks;
    Vector row;
    Vector parameters(task_count * fields * trees_per_task);
    std::vector<int> columns(task_count * cells * trees_per_task);
    for (std::int64_t task = 0; task < task_count; ++task) {
      const std::int64_t first = task * trees_per_task;
      tasks.push_back({first * fields, first * cells, first * states, states, 0,
                       static_cast<int>(steps.size()), 0});
      for (int lane = 0; lane < trees_per_task; ++lane) {
        const SensorTree& tree = trees.emplace_back(trial, size);
        for (int f = 0; f < fields; ++f) {
          parameters[first * fields + f * trees_per_task + lane] = tree.parameters()[f];
        }
        for (int c = 0; c < cells; ++c) {
          columns[first * cells + c * trees_per_task + lane] =
              static_cast<int>(row.size()) + SensorTree::columns[c];
        }
        for (const double cell : tree.row(trial)) row.push_back(cell);
      }
    }
    const Buffer<MessageStep> device_steps(trial.device(), std::span(steps));
    const Buffer<TreeTask> device_tasks(trial.device(), std::span<const TreeTask>(tasks));
    T* out = trial.output<T>(trees.size() * states);
    const MessageProgram<T> program{device_steps.data(), trial.upload<T>(parameters),
                                    upload_integers(trial, SensorTree::indices),
                                    upload_integers(trial, columns), form.slots()};
    trial.device().run(
        TreeMessages<T>{program, device_tasks.data(), task_count, 1, trial.upload<T>(row), out});
    const Vector messages = trial.results(out, trees.size() * states);
    for (int i = 0; i < std::ssize(messages); ++i) {
      const int tree = i / (states * trees_per_task) * trees_per_task + i % trees_per_task;
      trees[tree].expect(trial, messages[i], &row[tree * form.width()],
                         i / trees_per_task % states);
    }
  }
};

template <class T>
struct Check<RowMessages<T>> {
  static constexpr const char* name = "row messages";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    if (size.dimension > 9) return;
    constexpr int states = SensorTree::states;
    const int count = std::min(size.rows, 2 * row_padding) - 19;
    const SensorTree tree(trial, size);
    const std::vector<MessageStep> steps = tree.steps();
    Vector rows;
    for (int i = 0; i < count; ++i) {
      for (const double cell : tree.row(trial)) rows.push_back(cell);
    }
    const Buffer<MessageStep> device_steps(trial.device(), std::span(steps));
    const MessageProgram<T> program{device_steps.data(), trial.upload<T>(tree.parameters()),
                                    upload_integers(trial, SensorTree::indices),
                                    upload_integers(trial, SensorTree::columns), tree.slots()};
    T* out = trial.output<T>(padded(count) * states);
    T* ratios = trial.output<T>(padded(count) * states);
    T* largest = trial.output<T>(padded(count));
    trial.device().run(RowMessages<T>{program, static_cast<int>(steps.size()), 1,
                                      trial.upload<T>(rows), count, tree.width(), states, out,
                                      ratios, largest});
    const Vector messages = trial.results(out, padded(count) * states);
    const Vector shares = trial.results(ratios, messages.size());
    const Vector tops = trial.results(largest, padded(count));
    for (int i = 0; i < padded(count); ++i) {
      double top = -std::numeric_limits<double>::infinity();
      for (int state = 0; state < states; ++state) {
        const std::int64_t at = state_position(states, state, i);
        tree.expect(trial, messages[at], &rows[std::min(i, count - 1) * tree.width()], state);
        trial.expect(shares[at], {std::exp2(messages[at] - tops[i]), 1});
        top = std::max(top, messages[at]);
      }
      trial.require(tops[i] == top);
    }
  }
};

template <class T>
struct Check<FilterChains<T>> {
  static constexpr const char* name = "filter chains";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal || size.dimension > 9) return;
    constexpr int count = RingChains::count;
    const RingChains chains(trial, size);
    T* beliefs = upload_in_place(trial, chains.messages);
    T* log_likelihoods = trial.output<T>(RingChains::steps * count);
    trial.device().run(FilterChains<T>{chains.upload(trial), count, RingChains::steps, beliefs,
                                       trial.upload<T>(chains.start), log_likelihoods});
    expect_shares(trial, beliefs, chains.beliefs(false));
    const Vector logs = trial.results(log_likelihoods, RingChains::steps * count);
    Vector unused(chains.messages.size());
    for (int chain = 0; chain < count; ++chain) {
      double sum = 0;
      for (int step = 0; step < RingChains::steps; ++step) sum += logs[step * count + chain];
      trial.expect(sum, {std::log(chains.paths(chain, RingChains::steps, 0, unused)), 16});
    }
  }
};

template <class T>
struct Check<SmoothChains<T>> {
  static constexpr const char* name = "smooth chains";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal || size.dimension > 9) return;
    const RingChains chains(trial, size);
    T* beliefs = upload_in_place(trial, chains.beliefs(false));
    trial.device().run(SmoothChains<T>{chains.upload(trial), RingChains::count, RingChains::steps,
                                       beliefs, trial.output<T>(chains.start.size())});
    expect_shares(trial, beliefs, chains.beliefs(true));
  }
};

template std::vector<Entry> family_entries<IntentKernels>();

}  // namespace credent::kernels::check
