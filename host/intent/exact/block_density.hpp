#pragma once

#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "host/intent/exact/point_loops.hpp"

namespace credent::exact {

/// Weighted Gaussians, in the form in which `PointLoops` evaluate them at a block of points.
class BlockDensity {
 public:
  /// They are over so many leading numbers of their mixtures. `diagonal` tells that none of those
  /// numbers are correlated.
  explicit BlockDensity(int dimension = 0, bool diagonal = false)
      : dimension_(dimension), diagonal_(diagonal) {}

  /// Appends the components of `mixture`, with `log_weight` added to theirs.
  void add(const GaussianMixture& mixture, double log_weight = 0);

  [[nodiscard]] int size() const { return size_; }

  /// Writes a line for each component: ln of its weight times its density. `scratch` has room for a
  /// line for each dimension.
  void log_terms(const double* points, int count, double* scratch, double* terms) const {
    point_loops().log_terms(records_.data(), size_, dimension_, diagonal_, points, count, scratch,
                            terms);
  }

 private:
  int dimension_;
  bool diagonal_;
  int size_ = 0;
  std::vector<double> records_;
};

}  // namespace credent::exact
