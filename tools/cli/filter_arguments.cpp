#include "tools/cli/filter_arguments.hpp"

namespace credent::cli {

void declare_filter_options(Arguments& arguments, FilterOptions& options) {
  arguments.section("Filters");
  arguments.choice("--method", options.method, words_of<FilterMethod>(),
                   "auto chooses by the system");
  arguments.option("--gate P", options.gate,
                   "Leave out a reading less likely than this, such as 0.001, to lie so far off");
  arguments.option("--alpha A", options.sigma_points.alpha, "ukf: spread of the sigma points");
  arguments.option("--beta B", options.sigma_points.beta, "ukf: weight of curvature");
  arguments.option("--kappa K", options.sigma_points.kappa, "ukf: further spread [0]");
  arguments.option("--components K", options.mixture.components,
                   "mixture: the most components of the belief");
  arguments.option("--tolerance E", options.mixture.tolerance,
                   "mixture: split a component that errs by more; 1 never splits");
}

}  // namespace credent::cli
