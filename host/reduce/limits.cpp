#include "host/reduce/limits.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"

namespace credent {

void check_limits(const ReduceOptions& options) {
  if (options.components.value_or(1) < 1) {
    throw InvalidArgument(
        fmt::format("cannot reduce to {} components; keep at least 1", *options.components));
  }
  if (options.max_error && !(*options.max_error >= 0 && *options.max_error <= 1)) {
    throw InvalidArgument(fmt::format(
        "the error bound is {}, but a normalised distance lies from 0 to 1", *options.max_error));
  }
  if (options.iterations.value_or(0) < 0) {
    throw InvalidArgument(
        fmt::format("cannot take {} iterations; allow 0 or more", *options.iterations));
  }
}

int least_components(const ReduceOptions& options) {
  return options.components.value_or(options.max_error ? 1 : 16);
}

}  // namespace credent
