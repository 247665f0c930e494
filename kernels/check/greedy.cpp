#include "kernels/args/greedy.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/greedy_reference.hpp"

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

/// The fields of `MixtureFields`, with zeros for padding.
Vector factored_fields(const PlainMixture& components) {
  const std::int64_t stride = padded(std::ssize(components));
  Vector fields(stride * field_count(static_cast<int>(components[0].mean.size()), false));
  for (std::size_t k = 0; k < components.size(); ++k) {
    const Record& c = components[k];
    const Vector own = Record{std::log(c.scalar), c.mean, plain_factor(c.matrix), false}.fields();
    for (std::size_t f = 0; f < own.size(); ++f) fields[f * stride + k] = own[f];
  }
  return fields;
}

/// Reduces a batch of a mixture of `count` components, a smaller one, and one that stays as it is.
template <class Kernel>
void check_reduction(Trial& trial, const Size& size, GreedyRule rule, int count) {
  PlainMixture before;
  PlainMixture after;
  Vector offsets_before{0};
  Vector offsets_after{0};
  for (const int own : {count, (count + 1) / 2, 1}) {
    const PlainMixture mixture = mixture_to_reduce(trial, size, own);
    const PlainMixture reduced = plain_reduction(mixture, rule, 1 + own / 4);
    before.insert(before.end(), mixture.begin(), mixture.end());
    after.insert(after.end(), reduced.begin(), reduced.end());
    offsets_before.push_back(static_cast<double>(before.size()));
    offsets_after.push_back(static_cast<double>(after.size()));
  }
  const Vector expected = factored_fields(after);
  const MixturesIn in{trial.upload<double>(factored_fields(before)),
                      trial.upload<int>(offsets_before), 3, static_cast<int>(before.size()),
                      size.dimension};
  const MixturesOut out{trial.output<double>(expected.size()), trial.upload<int>(offsets_after), 3,
                        static_cast<int>(after.size()), size.dimension};
  trial.device().run(Kernel{{in, out, {}, rule, count, GreedyStage::whole, 0, 0, nullptr}});

  const Vector actual = trial.results(out.fields, expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (i % out.stride() >= after.size()) continue;
    // One Gaussian lies 100 away, so the plain merge cancels terms of that size in each coordinate.
    trial.expect(actual[i], {expected[i], 100.0 * size.dimension});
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
