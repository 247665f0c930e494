#include "host/filter/past_steps.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "host/filter/steady_steps.hpp"

namespace credent {

struct PastSteps::Stretch {
  explicit Stretch(std::shared_ptr<Stretch> before) : earlier(std::move(before)) {}
  // Left to recursion, a long list would overflow the stack.
  ~Stretch() {
    while (earlier.use_count() == 1) earlier = std::shared_ptr(earlier->earlier);
  }

  /// For each step, the filtered mean and the predicted one.
  std::vector<double> means;
  /// The filtered factor, the spread and the noise of the steps that are `fresh`.
  std::vector<double> matrices;
  /// Whether a step's matrices differ from those before it, or it is the first.
  std::vector<bool> fresh;
  std::shared_ptr<Stretch> earlier;
};

void PastSteps::add(const FactoredGaussian& filtered, const Linearisation& next) {
  constexpr std::size_t most_numbers = 1 << 15;
  const Eigen::Index square = filtered.factor.size();
  const bool full =
      latest_ && latest_->means.size() + latest_->matrices.size() + 3 * square > most_numbers;
  if (latest_.use_count() != 1 || full) {
    if (latest_.use_count() == 1) latest_->matrices.shrink_to_fit();
    latest_ = std::make_shared<Stretch>(std::move(latest_));
  }
  auto& [means, matrices, fresh, earlier] = *latest_;
  for (const Eigen::VectorXd* mean : {&filtered.mean, &next.mean}) {
    means.insert(means.end(), mean->data(), mean->data() + mean->size());
  }
  const double* const own[] = {filtered.factor.data(), next.spread.data(), next.noise.data()};
  bool same = !matrices.empty();
  for (int k = 0; same && k < 3; ++k) {
    same = std::equal(own[k], own[k] + square, matrices.end() - (3 - k) * square);
  }
  fresh.push_back(!same);
  for (int k = 0; !same && k < 3; ++k) matrices.insert(matrices.end(), own[k], own[k] + square);
}

void PastSteps::smooth(const FactoredGaussian& last, std::span<Estimate> estimates) const {
  const auto n = static_cast<int>(last.mean.size());
  FactoredGaussian later = last;
  FactoredGaussian belief = last;
  Eigen::MatrixXd filtered = last.factor;
  Linearisation next{last.mean, last.factor, last.factor, last.angles};
  SteadySmoothing steady(n);
  auto target = estimates.rbegin();
  estimate_of(later, *target);
  for (const Stretch* stretch = latest_.get(); stretch; stretch = stretch->earlier.get()) {
    const double* matrices = stretch->matrices.data() + stretch->matrices.size();
    for (auto step = std::ssize(stretch->fresh) - 1; step >= 0; --step) {
      if (step + 1 == std::ssize(stretch->fresh) || stretch->fresh[step + 1]) {
        for (Eigen::MatrixXd* matrix : {&next.noise, &next.spread, &filtered}) {
          matrices -= matrix->size();
          if (!std::equal(matrices, matrices + n * n, matrix->data())) steady.forget();
          std::copy_n(matrices, n * n, matrix->data());
        }
      }
      const double* means = &stretch->means[2 * step * n];
      std::copy_n(means, n, belief.mean.data());
      const bool repeated = steady.holds_at(later.factor) && with_square_sizes(n, [&](auto sizes) {
                              return steady.repeat(sizes, last.angles, means + n, later.mean.data(),
                                                   belief.mean.data());
                            });
      belief.factor = repeated ? steady.result() : filtered;
      if (!repeated) {
        std::copy_n(means + n, n, next.mean.data());
        steady.smooth(next, later, belief);
      }
      estimate_of(belief, *++target);
      std::swap(belief, later);
    }
  }
}

}  // namespace credent
