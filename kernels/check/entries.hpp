#pragma once

// The checks of the kernels. They need only a Device, so they also run without a Context.

#include <string>
#include <vector>

#include "credent/kernels/check.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

struct Entry {
  std::string name;
  double tolerance;
  void (*run)(Trial&, const Size&);

  [[nodiscard]] KernelCheck verdict(Device& device, const std::vector<Size>& sizes) const;
};

template <class Family>
[[nodiscard]] std::vector<Entry> family_entries();

/// One for each kernel of each family.
[[nodiscard]] std::vector<Entry> kernel_entries();

}  // namespace credent::kernels::check
