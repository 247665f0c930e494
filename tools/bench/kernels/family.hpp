#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/bench/kernels/workload.hpp"
#include "tools/bench/work.hpp"

namespace credent::bench {

struct KernelWork {
  /// A launch and the wait for it, on data that stays on the device.
  Work work;
  /// The multiplications that an item cannot do without; 0 if they are not counted.
  double multiplications = 0;
  /// Of the last call, for peers to agree with; empty if the kernel does not compute it.
  std::function<double()> mean_log_density = {};
};

struct KernelCase {
  /// Such as "Moments/float32".
  std::string name;
  /// Both arguments must outlive the result.
  KernelWork (*prepare)(kernels::Device& device, const Problem& problem);
};

/// One for each kernel of `Family`.
template <class Family>
[[nodiscard]] std::vector<KernelCase> family_cases();

/// Those of all families.
[[nodiscard]] std::vector<KernelCase> kernel_cases();

}  // namespace credent::bench
