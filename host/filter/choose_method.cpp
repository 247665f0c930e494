#include <algorithm>
#include <vector>

#include "credent/filter/filter.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/gaussian_filter.hpp"

namespace credent {

FilterMethod choose_method(const System& system, [[maybe_unused]] bool smoothing) {
  return suits_kalman(system) ? FilterMethod::kalman : FilterMethod::ukf;
}

}  // namespace credent
