#pragma once

#include <optional>

#include "credent/filter/filter.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// The particle filter's options, in a section of their own.
class ParticleArguments {
 public:
  void declare(Arguments& arguments);
  /// Any that was given turns the method `automatic` into `particle`. Throws InvalidArgument for
  /// one that would have no effect.
  void apply(FilterOptions& options) const;

 private:
  ParticleOptions given_;
  std::optional<Resampling> resampling_;
  std::optional<double> threshold_;
};

}  // namespace credent::cli
