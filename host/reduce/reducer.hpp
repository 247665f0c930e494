#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "credent/reduce/reduce.hpp"
#include "host/reduce/greedy.hpp"
#include "host/reduce/weak_continuous.hpp"

namespace credent {

/// The rule of a method that is one greedy kernel and nothing else.
[[nodiscard]] std::optional<kernels::GreedyRule> kernel_rule(ReduceMethod method);

/// Whether a method's iterations each remove one component.
[[nodiscard]] bool is_greedy(ReduceMethod method);

/// Reduces the same mixtures by one method, to whichever counts are asked for.
class Reducer {
 public:
  /// `mixtures` and `options` must outlive this.
  Reducer(Context& context, std::span<const GaussianMixture> mixtures,
          const ReduceOptions& options);

  /// Each count is from one to its mixture's size. Nothing stands for an invalid inverse of `wc`.
  [[nodiscard]] std::vector<std::optional<ReduceResult>> at(std::span<const std::int64_t> counts);

 private:
  /// What the method makes of the results of its greedy kernel.
  [[nodiscard]] std::vector<ReduceResult> refined(std::vector<GaussianMixture> starts) const;

  Context* context_;
  std::span<const GaussianMixture> mixtures_;
  const ReduceOptions* options_;
  std::optional<GreedyReduction> greedy_;
  std::optional<WeakContinuous> continuous_;
};

}  // namespace credent
