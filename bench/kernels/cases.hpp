#pragma once

// How a family's kernels become benchmarks. Its file has their cases and instantiates `add_family`.

#include <benchmark/benchmark.h>

#include <string>
#include <type_traits>

#include "bench/kernels/family.hpp"

namespace credent::bench {

/// Has the kernel's `name`, its `args` on a workload, and how many `items` one launch covers, such
/// as pairs of a row and a component. It may have a `mean_log_density` for peers to agree with.
template <template <class> class Kernel>
struct Case;

template <template <class> class Kernel, class T>
void add_benchmark(std::type_identity<Kernel<T>>, kernels::Device& device, const Problem& problem) {
  const auto measure = [&](benchmark::State& state) {
    Workload<T> work(device, problem);
    const Kernel<T> args = Case<Kernel>::args(work);
    const auto launch = [&] {
      device.run(args);
      device.synchronise();
    };
    launch();  // loads the kernel and touches the output's pages
    for ([[maybe_unused]] auto iteration : state) launch();
    state.SetItemsProcessed(state.iterations() * Case<Kernel>::items(problem));
    if constexpr (requires { Case<Kernel>::mean_log_density(device, args); }) {
      state.counters["mean_log_density"] = Case<Kernel>::mean_log_density(device, args);
    }
  };
  const std::string name =
      Case<Kernel>::name + std::string(sizeof(T) == 4 ? "/float32" : "/float64");
  benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime()->Unit(benchmark::kMillisecond);
}

template <class... Args>
void add_benchmarks(kernels::List<Args...>, kernels::Device& device, const Problem& problem) {
  (add_benchmark(std::type_identity<Args>{}, device, problem), ...);
}

template <class Family>
void add_family(kernels::Device& device, const Problem& problem) {
  add_benchmarks(typename Family::Kernels{}, device, problem);
}

}  // namespace credent::bench
