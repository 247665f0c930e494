#pragma once

#include "host/mixture/foreign_rows.hpp"
#include "kernels/device.hpp"

namespace credent {

/// Writes `count` rows from `first` on to `out`, in the kernels' layout. `irregular` is that of
/// `kernels::Gather`.
[[nodiscard]] kernels::Rows<double> gather_rows(kernels::Device& device, ForeignRows blocks,
                                                std::int64_t first, std::int64_t count, double* out,
                                                double* irregular);

}  // namespace credent
