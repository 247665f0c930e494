#include "credent/filter/filter.hpp"

#include "credent/core/error.hpp"
#include "credent/filter/mixture_filter.hpp"
#include "credent/filter/particle_filter.hpp"
#include "host/filter/gaussian_filter.hpp"

namespace credent {

std::unique_ptr<Filter> make_filter(Context& context, const System& system,
                                    const FilterOptions& options) {
  switch (options.method == FilterMethod::automatic ? choose_method(system) : options.method) {
    case FilterMethod::mixture:
      return make_mixture_filter(context, system, options);
    case FilterMethod::kalman:
    case FilterMethod::ekf:
    case FilterMethod::ukf:
      return make_gaussian_filter(system, options);
    case FilterMethod::particle:
      return make_particle_filter(context, system, options);
    default:
      throw InvalidArgument("unknown filter method");
  }
}

}  // namespace credent
