#pragma once

// How a family's kernels become work to time. Its file has their cases and instantiates
// `family_cases`.

#include <memory>
#include <string>
#include <type_traits>

#include "tools/bench/kernels/family.hpp"

namespace credent::bench {

/// Has the kernel's `name`, its `args` on a workload, and how many `items` one launch covers, such
/// as pairs of a row and a component. It may have the further members of `KernelWork`.
template <template <class> class Kernel>
struct Case;

template <template <class> class Kernel, class T>
KernelWork prepare_kernel(kernels::Device& device, const Problem& problem) {
  const auto memory = std::make_shared<Workload<T>>(device, problem);
  const Kernel<T> args = Case<Kernel>::args(*memory);
  const auto launch = [memory, args] {
    memory->device().run(args);
    memory->device().synchronise();
  };
  KernelWork result{{launch, static_cast<double>(Case<Kernel>::items(problem))}};
  if constexpr (requires { Case<Kernel>::multiplications(args); }) {
    result.multiplications = Case<Kernel>::multiplications(args);
  }
  if constexpr (requires { Case<Kernel>::mean_log_density(device, args); }) {
    result.mean_log_density = [memory, args] {
      return Case<Kernel>::mean_log_density(memory->device(), args);
    };
  }
  return result;
}

template <template <class> class Kernel, class T>
KernelCase kernel_case(std::type_identity<Kernel<T>> /*unused*/) {
  return {Case<Kernel>::name + std::string(sizeof(T) == 4 ? "/float32" : "/float64"),
          prepare_kernel<Kernel, T>};
}

template <class... Args>
std::vector<KernelCase> listed_cases(kernels::List<Args...> /*unused*/) {
  return {kernel_case(std::type_identity<Args>{})...};
}

template <class Family>
std::vector<KernelCase> family_cases() {
  return listed_cases(typename Family::Kernels{});
}

}  // namespace credent::bench
