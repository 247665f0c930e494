#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "credent/mixture/mixture_batch.hpp"
#include "kernels/args/greedy.hpp"
#include "kernels/device.hpp"

namespace credent {

/// The greedy reductions of a batch. A large mixture on its own reports progress, can be cancelled,
/// and remembers its steps, so that asking for another count costs little. Any other batch takes
/// one launch each time.
class GreedyReduction {
 public:
  /// `blur` has one Gaussian for each mixture, whose covariance widens all components while steps
  /// are chosen.
  GreedyReduction(Context& context, MixtureBatch mixtures, kernels::GreedyRule rule,
                  std::optional<MixtureBatch> blur = {});

  /// Lets a small mixture on its own remember its steps too.
  void remember_steps() { remembers_ = true; }

  /// Each count is from one to its mixture's size. Throws InvalidArgument for a mixture whose
  /// working memory would exceed `max_batch_bytes`.
  [[nodiscard]] MixtureBatch at(std::span<const std::int64_t> counts);

  /// The passes that a large mixture has made over its components in search of partners.
  [[nodiscard]] std::int64_t scans() const;

 private:
  void launch(kernels::GreedyStage stage, int begin, int end);
  void pair_up();
  void shrink(int count);

  Context* context_;
  MixtureBatch mixtures_;
  std::optional<MixtureBatch> blur_;
  kernels::GreedyJob job_{};
  kernels::GreedyLayout layout_{};
  std::optional<kernels::Buffer<double>> work_;
  /// The fewest components that a large mixture has had.
  int reached_ = 0;
  bool remembers_ = false;
};

}  // namespace credent
