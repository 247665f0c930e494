#pragma once

#include "bench/kernels/workload.hpp"

namespace credent::bench {

/// Registers one benchmark for each kernel of `Family`.
template <class Family>
void add_family(kernels::Device& device, const Problem& problem);

}  // namespace credent::bench
