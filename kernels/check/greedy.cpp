#include "kernels/args/greedy.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/greedy_reference.hpp"
#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {
namespace {

PlainMixture mixture_to_reduce(Trial& trial, Size size, int count) {
  size.records = count;
  PlainMixture mixture = trial.gaussians(size);
  double total = 0;
  for (Record& component : mixture) total += component.scalar = trial.uniform(0.05, 1);
  for (Record& component : mixture) component.scalar /= total;
  return mixture;
}

/// With the logarithm of its weight and the factor of its covariance.
Record factored(const Record& c) {
  return {std::log(c.scalar), c.mean, plain_factor(c.matrix), false};
}

/// Reduces a batch of a mixture of `count` components, a smaller one, and one that stays as it is.
template <class Kernel>
void check_reduction(Trial& trial, const Size& size, GreedyRule rule, int count) {
  PlainBatch before;
  PlainMixture after;
  std::vector<int> kept;
  for (const int own : {count, (count + 1) / 2, 1}) {
    const PlainMixture mixture = mixture_to_reduce(trial, size, own);
    for (const Record& component : mixture) before.components.push_back(factored(component));
    before.offsets.push_back(before.offsets.back() + own);
    const PlainMixture reduced = plain_reduction(mixture, rule, kept.emplace_back(1 + own / 4));
    after.insert(after.end(), reduced.begin(), reduced.end());
  }
  const MixturesOut out = output_batch(trial, size.dimension, kept);
  trial.device().run(
      Kernel{{before.upload(trial), out, {}, rule, count, GreedyStage::whole, 0, 0, nullptr}});

  const Vector actual =
      trial.results(out.fields, out.stride() * field_count(size.dimension, false));
  for (std::size_t c = 0; c < after.size(); ++c) {
    const Vector expected = factored(after[c]).fields();
    // One Gaussian lies 100 away, so the plain merge cancels terms of that size in each coordinate.
    for (std::size_t f = 0; f < expected.size(); ++f) {
      trial.expect(actual[f * out.stride() + c], {expected[f], 100.0 * size.dimension});
    }
  }
}

}  // namespace

// The plain reductions take cubic time or more, which limits the counts.

template <>
struct Check<MergeNearest<double>> {
  static constexpr const char* name = "MergeNearest";
  static constexpr double roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const int count = std::min(size.records, size.dimension <= 4 ? 19 : 4);
    const auto rule = static_cast<GreedyRule>(trial.word() % 3);
    check_reduction<MergeNearest<double>>(trial, size, size.diagonal ? rule : GreedyRule::runnalls,
                                          count);
  }
};

template <>
struct Check<MergeOrPrune<double>> {
  static constexpr const char* name = "MergeOrPrune";
  static constexpr double roundings = 16;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal && size.dimension > 1) return;
    const int count = std::min(size.records, size.dimension <= 4 ? 7 : 3);
    check_reduction<MergeOrPrune<double>>(trial, size, GreedyRule::williams, count);
  }
};

template std::vector<Entry> family_entries<GreedyKernels>();

}  // namespace credent::kernels::check
