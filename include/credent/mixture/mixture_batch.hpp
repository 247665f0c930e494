#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

class BatchStorage;

/// The most memory that the components of one batch may take. Each has 1 + d + d(d + 1)/2 numbers
/// of 8 bytes, so this is 17.9 million of them in four dimensions.
inline constexpr std::int64_t max_batch_bytes = std::int64_t{1} << 31;

/// Mixtures of one dimension and any sizes, kept on a context's device so that one operation can
/// follow another without a copy to the host. It is immutable and cheap to copy. It may be used
/// only with that context, which must outlive it.
class MixtureBatch {
 public:
  /// Throws InvalidArgument for an empty list, differing dimensions or more than `max_batch_bytes`.
  MixtureBatch(Context& context, std::span<const GaussianMixture> mixtures);
  /// A batch of one.
  MixtureBatch(Context& context, const GaussianMixture& mixture);
  /// Takes over what a kernel has written, with the weights of each mixture normalised.
  explicit MixtureBatch(BatchStorage&& storage);

  /// The number of mixtures.
  [[nodiscard]] int size() const;
  [[nodiscard]] int dimension() const;
  /// The number of components in one mixture.
  [[nodiscard]] int components(int mixture) const;

  /// Copies one mixture to the host. Throws InvalidArgument for one out of range, or one whose
  /// numbers have left the range of float64.
  [[nodiscard]] GaussianMixture mixture(int index) const;
  /// Copies all of them at once.
  [[nodiscard]] std::vector<GaussianMixture> mixtures() const;

  /// For the library's kernels. Throws InvalidArgument unless `context` is the batch's own.
  [[nodiscard]] const BatchStorage& storage(Context& context) const;

 private:
  std::shared_ptr<const BatchStorage> storage_;
};

}  // namespace credent
