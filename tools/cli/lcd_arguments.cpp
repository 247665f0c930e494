#include "tools/cli/lcd_arguments.hpp"

namespace credent::cli {

void declare_lcd_options(Arguments& arguments, LcdOptions& options) {
  arguments.section("Method lcd");
  arguments.choice("--regulariser", options.regulariser, words_of<Regulariser>(),
                   "What keeps the density smooth");
  arguments.option("--lambda L", options.lambda, "Weight of the regulariser [validated]");
  arguments.option("--b-max B", options.b_max,
                   "Widest kernel of the distance, in deviations of the data");
  arguments.flag("--refine", options.refine, "Then move weights, means and covariances");
  arguments.section("Method lcd with --given");
  arguments.choice("--loss", options.loss, words_of<LcdLoss>(),
                   "How the estimate is compared with the rows");
  arguments.choice("--mass", options.mass, words_of<MassConstraint>(),
                   "Where the kernels must hold a mass of one");
  arguments.option("--epsilon E", options.epsilon,
                   "The error that support-vector ignores [validated]");
  arguments.option("--neighbours N", options.neighbours,
                   "Size each kernel by this many others; 0 for equal kernels [10]");
  arguments.option("--free-means N", options.free_means,
                   "Movable kernels in the gaps between the inputs [5]");
}

}  // namespace credent::cli
