#include <fmt/core.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "credent/mixture/algebra.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/model_product.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

class Multiply final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("A", first_path_, "A model");
    arguments.files("B", other_paths_, "One or more with the same columns");
    arguments.option("--columns A,B", columns_, "Multiply only these marginals");
  }

  void run(Session& session) override {
    session.protect({first_path_});
    session.protect(other_paths_);
    InputFile first(first_path_);
    Model product = select_columns(load_density(first), columns_, first.name());
    double log_constant = 0;
    for (const std::string& path : other_paths_) {
      InputFile file(path);
      const Model other = select_columns(load_density(file), columns_, file.name());
      const std::vector<int> order =
          pair_columns(other.columns, file.name(), product.columns, first.name());
      check_size(product.mixture, other.mixture, file.name());
      ScaledMixture scaled =
          multiply(session.context(), product.mixture, other.mixture.marginal(order));
      product.mixture = std::move(scaled.mixture);
      log_constant += scaled.log_constant;
    }
    Report report{{{"columns", product.columns},
                   {"components", product.mixture.size()},
                   {"constant", std::exp(log_constant)},
                   {"log_constant", log_constant}},
                  align("<<", {{"components", std::to_string(product.mixture.size())},
                               {"constant", fmt::format("{:.9g}", std::exp(log_constant))},
                               {"log_constant", fmt::format("{:.9g}", log_constant)}})};
    product.mixture = thick_enough_to_write(session, product.mixture);
    write_model(session, report, product);
    session.finish(report);
  }

 private:
  /// A model file spends up to 25 bytes on a number.
  static void check_size(const GaussianMixture& f, const GaussianMixture& g,
                         const std::string& source) {
    const std::int64_t d = f.dimension();
    const std::int64_t most = max_model_bytes / (25 * (1 + d + d * d));
    if (std::int64_t{f.size()} * g.size() <= most) return;
    throw InvalidArgument(fmt::format(
        "{}: the product would have {} x {} components, but a model file holds {}; reduce the "
        "models first",
        source, f.size(), g.size(), most));
  }

  std::string first_path_;
  std::vector<std::string> other_paths_;
  std::vector<std::string> columns_;
};

}  // namespace

std::unique_ptr<Command> multiply_command() { return std::make_unique<Multiply>(); }

}  // namespace credent::cli
