#pragma once

// The filter of one state by plain sums over a grid, and what tests need to set another beside it.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "credent/filter/mixture_filter.hpp"

namespace credent::test {

[[nodiscard]] double normal_density(double x, double mean, double deviation);

/// The density of an output `y` at the state `x`.
using GridLaw = std::function<double(double x, double y)>;

/// That of a model with one input and one output, by the textbook formula.
[[nodiscard]] GridLaw law_of(const GaussianMixture& joint);

class GridFilter {
 public:
  GridFilter(double lowest, double highest, int points, const std::function<double(double)>& prior);

  /// What leaves the grid is lost.
  void predict(const GridLaw& transition);
  /// Returns the log-likelihood.
  double update(const GridLaw& sensor, double measured);
  /// What lies outside the grid counts as one more cell.
  [[nodiscard]] double total_variation(Filter& filter) const;

 private:
  double step_;
  std::vector<double> points_;
  std::vector<double> density_;
};

[[nodiscard]] Context& one_thread();

/// A mixture filter with the system's initial values at every step.
struct MixtureRun {
  explicit MixtureRun(const std::string& text, const FilterOptions& options = {},
                      Context& context = one_thread());

  void predict() const { filter->predict(values); }
  const Innovation& update(const std::vector<double>& measured) const {
    return filter->update(0, measured, values);
  }

  System system;
  std::vector<double> values;
  std::unique_ptr<MixtureFilter> filter;
};

}  // namespace credent::test
