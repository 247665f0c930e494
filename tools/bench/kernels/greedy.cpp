#include "kernels/args/greedy.hpp"

#include <algorithm>
#include <cstdint>

#include "tools/bench/kernels/batches.hpp"
#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {
namespace {

/// Each mixture has this many components, and keeps `kept`.
constexpr int greedy_size = 64;
constexpr int kept = 8;

int greedy_mixtures(std::int64_t rows, int rows_each) {
  return static_cast<int>(std::max<std::int64_t>(rows / rows_each, 1));
}

/// One mixture for every `RowsEach` rows. Its items are the pairs that it starts with.
template <template <class> class Kernel, kernels::GreedyRule Rule, int RowsEach>
struct GreedyCase {
  static std::int64_t items(const Problem& problem) {
    return std::int64_t{greedy_mixtures(problem.rows, RowsEach)} *
           kernels::triangle(greedy_size - 1);
  }
  static Kernel<double> args(Workload<double>& work) {
    const int mixtures = greedy_mixtures(work.rows().count, RowsEach);
    return {{.in = filled_batch(work, mixtures, greedy_size),
             .out = empty_batch(work, mixtures, kept, work.dimension()),
             .rule = Rule,
             .largest = greedy_size,
             .stage = kernels::GreedyStage::whole}};
  }
};

}  // namespace

template <>
struct Case<kernels::MergeNearest>
    : GreedyCase<kernels::MergeNearest, kernels::GreedyRule::runnalls, greedy_size> {
  static constexpr const char* name = "MergeNearest";
};

template <>
struct Case<kernels::MergeOrPrune>
    : GreedyCase<kernels::MergeOrPrune, kernels::GreedyRule::williams, 16 * greedy_size> {
  static constexpr const char* name = "MergeOrPrune";
};

template std::vector<KernelCase> family_cases<kernels::GreedyKernels>();

}  // namespace credent::bench
