#include "kernels/args/intent.hpp"

#include <cstring>
#include <numeric>
#include <vector>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {
namespace {

constexpr int chain_states = 16;
constexpr int chain_steps = 16;

/// Copies plain data to the device, inside a buffer of numbers.
template <class Item>
const Item* upload_plain(Workload<double>& work, const std::vector<Item>& items) {
  Eigen::VectorXd words = Eigen::VectorXd::Zero(items.size() * sizeof(Item) / sizeof(double) + 1);
  std::memcpy(words.data(), items.data(), items.size() * sizeof(Item));
  return reinterpret_cast<const Item*>(work.upload(words));
}

/// A hidden node of two states below another, with a scalar sensor that has the workload's number
/// of components in each. `copies` is how often a parameter is repeated.
kernels::MessageProgram<double> sensor_program(Workload<double>& work, int copies,
                                               const std::vector<int>& columns) {
  using Kind = kernels::MessageStep::Kind;
  const int components = work.components();
  Eigen::RowVectorXd parameters = Eigen::RowVectorXd::Constant(4 + 6 * components, 0.5);
  for (int k = 0; k < 2 * components; ++k) parameters[5 + 3 * k] = work.mixture().means()(k / 2, 0);
  const std::vector<kernels::MessageStep> steps = {
      {Kind::clear, 0, 4},
      {Kind::density, 2, 2, 4, components, 4, 0, 0, 1, 1},
      {Kind::dense_sum, 0, 2, 2, 2, 0}};
  const int* integers = upload_plain(work, columns);
  return {upload_plain(work, steps), work.upload(parameters.replicate(copies, 1)), integers,
          integers, 4 + kernels::density_slots(1, components)};
}

kernels::Transitions<double> dense_transitions(Workload<double>& work) {
  constexpr int entries = chain_states * chain_states;
  std::vector<int> starts;
  std::vector<int> sources(entries);
  for (int k = 0; k <= entries; k += chain_states) starts.push_back(k);
  for (int k = 0; k < entries; ++k) sources[k] = k % chain_states;
  return {upload_plain(work, starts), upload_plain(work, sources),
          work.upload(Eigen::VectorXd::Constant(entries, 1.0 / chain_states)), chain_states,
          entries};
}

/// One for every 256 rows, so that their beliefs take as much room as one column.
std::int64_t chain_count(std::int64_t rows) {
  return kernels::padded(rows / (chain_states * chain_steps) + 1);
}

/// Probabilities, which also serve as messages when the kernel runs again.
double* even_beliefs(Workload<double>& work, std::int64_t rows) {
  const Eigen::VectorXd values = Eigen::VectorXd::Constant(rows * chain_states, 1.0 / chain_states);
  double* memory = work.allocate(values.size());
  work.device().copy_in(memory, values.data(), values.size() * sizeof(double));
  return memory;
}

struct SensorCase {
  static std::int64_t items(const Problem& problem) {
    return problem.rows * 2 * problem.mixture.size();
  }
};

struct ChainCase {
  static std::int64_t items(const Problem& problem) {
    return chain_count(problem.rows) * chain_steps * chain_states * chain_states;
  }
};

}  // namespace

/// A tree for every row.
template <>
struct Case<kernels::TreeMessages> : SensorCase {
  static constexpr const char* name = "TreeMessages";

  static kernels::TreeMessages<double> args(Workload<double>& work) {
    const std::int64_t trees = work.rows().count;
    std::vector<int> columns(trees);
    std::iota(columns.begin(), columns.end(), 0);
    std::vector<kernels::TreeTask> tasks;
    for (std::int64_t first = 0; first < trees; first += kernels::trees_per_task) {
      tasks.push_back({0, first, 2 * first, 2, 0, 3, 0});
    }
    return {sensor_program(work, kernels::trees_per_task, columns),
            upload_plain(work, tasks),
            std::ssize(tasks),
            2 * work.components(),
            work.rows().values,
            work.allocate(2 * trees)};
  }
};

template <>
struct Case<kernels::RowMessages> : SensorCase {
  static constexpr const char* name = "RowMessages";

  static kernels::RowMessages<double> args(Workload<double>& work) {
    const std::int64_t rows = work.rows().count;
    return {sensor_program(work, 1, {0}),
            3,
            2 * work.components(),
            work.rows().values,
            rows,
            1,
            2,
            work.allocate(2 * rows),
            nullptr,
            nullptr};
  }
};

template <>
struct Case<kernels::FilterChains> : ChainCase {
  static constexpr const char* name = "FilterChains";

  static kernels::FilterChains<double> args(Workload<double>& work) {
    const std::int64_t count = chain_count(work.rows().count);
    return {dense_transitions(work),
            count,
            chain_steps,
            even_beliefs(work, count * chain_steps),
            even_beliefs(work, count),
            work.allocate(count * chain_steps)};
  }
};

template <>
struct Case<kernels::SmoothChains> : ChainCase {
  static constexpr const char* name = "SmoothChains";

  static kernels::SmoothChains<double> args(Workload<double>& work) {
    const std::int64_t count = chain_count(work.rows().count);
    return {dense_transitions(work), count, chain_steps, even_beliefs(work, count * chain_steps),
            even_beliefs(work, count)};
  }
};

template std::vector<KernelCase> family_cases<kernels::IntentKernels>();

}  // namespace credent::bench
