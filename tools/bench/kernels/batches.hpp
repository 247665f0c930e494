#pragma once

// Batches of equally large mixtures, in a workload's device memory.

#include <Eigen/Core>
#include <vector>

#include "kernels/args/mixtures.hpp"
#include "tools/bench/kernels/workload.hpp"

namespace credent::bench {

/// 0, step, 2 · step and so on, up to count · step.
inline const int* multiples(Workload<double>& work, int count, int step) {
  std::vector<int> values(count + 1);
  for (int i = 0; i <= count; ++i) values[i] = i * step;
  auto* target = reinterpret_cast<int*>(work.allocate(count + 1));
  work.device().copy_in(target, values.data(), values.size() * sizeof(int));
  return target;
}

inline kernels::MixturesOut empty_batch(Workload<double>& work, int mixtures, int size,
                                        int dimension) {
  const int components = mixtures * size;
  return {work.allocate(kernels::padded(components) * kernels::field_count(dimension, false)),
          multiples(work, mixtures, size), mixtures, components, dimension};
}

/// Mixtures that take the problem's components in turn.
inline kernels::MixturesIn filled_batch(Workload<double>& work, int mixtures, int size) {
  const GaussianMixture& source = work.mixture();
  const int components = mixtures * size;
  const int d = work.dimension();
  Eigen::MatrixXd fields(kernels::padded(components), kernels::field_count(d, false));
  for (int c = 0; c < fields.rows(); ++c) {
    const int k = c % source.size();
    fields(c, 0) = source.log_weights()[k];
    for (int i = 0; i < d; ++i) {
      fields(c, 1 + i) = source.means()(k, i);
      for (int j = 0; j <= i; ++j) {
        fields(c, 1 + d + kernels::triangle(i) + j) = source.covariance_factor(k)(i, j);
      }
    }
  }
  return {work.upload(fields), multiples(work, mixtures, size), mixtures, components, d};
}

}  // namespace credent::bench
