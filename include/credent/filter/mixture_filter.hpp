#pragma once

#include <memory>

#include "credent/filter/filter.hpp"
#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

/// The Gaussian-mixture filter. Each step pairs the belief's components with those of the noise or
/// the learned model, splits components that are too wide for that, and reduces the result.
///
/// Residuals and deviations are those of the whole predicted mixture. A measurement is `gated` if
/// only pairs that had next to no weight hold it within their own gate.
class MixtureFilter : public Filter {
 public:
  /// A copy of the belief. Angles lie within half a turn of their mean.
  [[nodiscard]] virtual GaussianMixture mixture() = 0;
};

/// `options.method` is not read, and `context` must outlive the filter. Throws InvalidArgument for
/// an option out of range, or learned models with too many inputs or components.
[[nodiscard]] std::unique_ptr<MixtureFilter> make_mixture_filter(Context& context,
                                                                 const System& system,
                                                                 const FilterOptions& options = {});

}  // namespace credent
