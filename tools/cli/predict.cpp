#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "credent/core/error.hpp"
#include "tools/cli/given.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/table_product.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

std::vector<double> parse_quantiles(const std::vector<std::string>& words) {
  if (words.empty()) return {0.05, 0.5, 0.95};
  std::vector<double> quantiles;
  if (words.size() == 1 && words[0] == "none") return quantiles;
  for (const std::string& word : words) {
    double probability = 0;
    try {
      parse_value(word, probability);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("--quantiles: {}", error.what()));
    }
    if (std::ranges::count(quantiles, probability) == 0) quantiles.push_back(probability);
  }
  return quantiles;
}

class Predict final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MODEL", model_path_, "A model file");
    arguments.files("TABLE", paths_, "Tables with the model's inputs");
    declare_given(arguments, given_);
    arguments.option("--columns A,B", table_.columns,
                     "The columns that stand for the model's inputs, in its order");
    arguments.option("--quantiles P,Q", quantiles_, "Probabilities, or none [0.05,0.5,0.95]");
    arguments.option("--modes N", options_.modes, "How many of the highest modes to give");
    declare_format_options(arguments, table_.format);
  }

  void run(Session& session) override {
    session.protect({model_path_});
    session.protect(paths_);
    const Model model = load_model(model_path_, given_);
    const ConditionalMixture mixture = conditional(model);
    options_.quantiles = parse_quantiles(quantiles_);
    options_.check();
    const double rows = guess_rows(paths_, std::max<std::size_t>(model.given.size(), 1));
    session.expect(evaluation_work(rows, model.mixture));

    Report report;
    TableProduct table(session, report, result_columns(model));
    read_inputs(session, paths_, model, model_path_, table_, [&](const RowChunk& chunk, auto) {
      const Eigen::MatrixXd& inputs = chunk.values;
      for (Eigen::Index first = 0; first < inputs.rows(); first += table.piece_rows()) {
        const Eigen::Index count = std::min(table.piece_rows(), inputs.rows() - first);
        table.append(
            results(session.context(), mixture, inputs.middleRows(first, count), table.rows()));
      }
    });
    report.fields["rows"] = table.rows();
    session.finish(report);
  }

 private:
  /// In the order of `result_columns`. `before` rows came before these.
  [[nodiscard]] Eigen::MatrixXd results(Context& context, const ConditionalMixture& mixture,
                                        const Eigen::MatrixXd& inputs, std::int64_t before) const {
    Eigen::MatrixXd piece = inputs;
    const auto append = [&](const Eigen::Ref<const Eigen::MatrixXd>& part) {
      piece.conservativeResize(Eigen::NoChange, piece.cols() + part.cols());
      piece.rightCols(part.cols()) = part;
    };
    for (const Prediction& output : predict(context, mixture, inputs, options_)) {
      if (const auto row = first_without_value(output.deviation)) refuse_far_row(before + *row + 1);
      append(output.mean);
      append(output.deviation);
      append(output.quantiles);
      append(output.modes);
    }
    return piece;
  }

  [[nodiscard]] std::vector<std::string> result_columns(const Model& model) const {
    const std::vector<std::string> names = ordered_columns(model);
    std::vector<std::string> columns(names.begin(), names.begin() + std::ssize(model.given));
    for (const std::string& output : std::span(names).subspan(model.given.size())) {
      columns.push_back(output + "_mean");
      columns.push_back(output + "_deviation");
      for (const double probability : options_.quantiles) {
        columns.push_back(fmt::format("{}_q{}", output, probability));
      }
      for (int mode = 1; mode <= options_.modes; ++mode) {
        columns.push_back(fmt::format("{}_mode{}", output, mode));
      }
    }
    return columns;
  }

  std::string model_path_;
  std::vector<std::string> paths_;
  std::vector<std::string> given_;
  std::vector<std::string> quantiles_;
  TableOptions table_;
  PredictOptions options_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace credent::cli
