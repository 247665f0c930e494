#pragma once

// Rows that another library holds in the memory of the context's device, which for the CPU is the
// host's. They are read where they lie, a piece at a time.

#include <Eigen/Core>
#include <span>

#include "credent/mixture/conditional.hpp"
#include "kernels/args/gather.hpp"

namespace credent {

/// Matrices side by side.
using ForeignRows = std::span<const kernels::Strided>;

/// Throws InvalidArgument unless all have the same.
[[nodiscard]] std::int64_t row_count(ForeignRows blocks);
[[nodiscard]] int column_count(ForeignRows blocks);

/// `count` rows from `first` on.
[[nodiscard]] kernels::Strided middle_rows(kernels::Strided block, std::int64_t first,
                                           std::int64_t count);

[[nodiscard]] Eigen::MatrixXd download(Context& context, ForeignRows blocks);

// The next two write float64 to device memory, in the order of the device's work. They give up and
// return false at a missing, infinite or huge cell; the functions of conditional.hpp treat those.

/// One value per row of inputs and outputs. On the CPU it also gives up for a kernel estimate,
/// which `log_density` serves faster.
[[nodiscard]] bool write_log_density(Context& context, const ConditionalMixture& model,
                                     ForeignRows rows, double* out);
/// The mean of each output at each row of inputs, one output after the other.
[[nodiscard]] bool write_means(Context& context, const ConditionalMixture& model,
                               ForeignRows inputs, double* out);

}  // namespace credent
