#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "credent/filter/filter.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"

namespace credent {

/// What `credent_add_model()` builds from a C++ model; see `credent/filter/model.hpp`.
struct CompiledModel;

/// The bootstrap filter. Its particles stay on the context's device, as float32 offsets from a
/// float64 origin. Looking at them, by whichever member, changes nothing about the run.
///
/// A measurement is `unexplained`, and left out, if its likelihood is zero or e^50 times below that
/// of a perfect fit. After five of those in a row from one sensor the filter counts as lost, and
/// uses all that have any likelihood until it explains one again.
class ParticleFilter : public Filter {
 public:
  /// A copy of those that have weight.
  [[nodiscard]] virtual PointSet particles() = 0;
  /// At most that many Gaussians, with the particles' mean and covariance. Angles lie within half
  /// a turn of their mean. Throws InvalidArgument unless `components` is positive.
  [[nodiscard]] virtual GaussianMixture mixture(int components) = 0;
  /// (Σ w)² / Σ w².
  [[nodiscard]] virtual double effective_size() = 0;
  [[nodiscard]] virtual std::int64_t resamplings() const = 0;
};

/// `options.method` is not read. Throws InvalidArgument for an option out of range, or if the map
/// rules out the whole prior.
[[nodiscard]] std::unique_ptr<ParticleFilter> make_particle_filter(
    Context& context, const System& system, const FilterOptions& options = {});

/// The same for a C++ model, whose prior reads `values`. Its innovations have an outcome and a
/// likelihood, and are otherwise NaN, so it takes no gate. Throws DeviceError if the model was not
/// built for the context's device.
[[nodiscard]] std::unique_ptr<ParticleFilter> make_particle_filter(
    Context& context, const CompiledModel& model, std::span<const double> values,
    const FilterOptions& options = {});

}  // namespace credent
