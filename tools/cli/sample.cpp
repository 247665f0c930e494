#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/mixture/evaluate.hpp"
#include "tools/cli/given.hpp"
#include "tools/cli/optimal_sampling.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {
namespace {

class Sample final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MODEL", path_, "A model file");
    arguments.files("TABLE", paths_, "The inputs to draw at", /*required=*/false);
    arguments.option("-n,--rows N", rows_, "How many rows to draw; with inputs, at each [1]");
    arguments.option("--columns A,B", columns_, "Draw only these columns");
    declare_given(arguments, given_);
    optimal_.declare(arguments);
    declare_format_options(arguments, table_.format);
  }

  void run(Session& session) override {
    const std::int64_t rows = rows_.value_or(paths_.empty() ? 0 : 1);
    session.protect({path_});
    session.protect(paths_);
    if (optimal_.wanted()) {
      if (!paths_.empty() || !given_.empty()) {
        throw InvalidArgument("--optimal takes one model or one table, and no inputs");
      }
      return optimal_.run(session, path_, rows_, {.columns = columns_, .format = table_.format});
    }
    const Model model = select_columns(load_model(path_, given_), columns_, path_);
    if (!model.given.empty() && paths_.empty()) {
      throw InvalidArgument(fmt::format("{}: the model is conditional on {}; add a table of inputs",
                                        path_, list_names(model.given)));
    }
    if (rows < 1) throw InvalidArgument("say how many rows to draw with -n N, from 1 up");
    Report report;
    TableProduct table(session, report, ordered_columns(model));
    if (paths_.empty()) {
      while (table.rows() < rows) {
        session.context().report("writing rows", static_cast<double>(table.rows()) / rows);
        table.append(sample(session.context(), model.mixture,
                            std::min(table.piece_rows(), rows - table.rows()),
                            {.seed = session.options().seed, .first = table.rows()}));
      }
    } else {
      const ConditionalMixture mixture = conditional(model);
      read_inputs(session, paths_, model, path_, table_, [&](const RowChunk& chunk, auto) {
        draw_at_inputs(session, mixture, chunk.values, rows, table);
      });
    }
    report.fields["rows"] = table.rows();
    session.finish(report);
  }

 private:
  static void draw_at_inputs(Session& session, const ConditionalMixture& mixture,
                             const Eigen::MatrixXd& inputs, std::int64_t each,
                             TableProduct& table) {
    if (each > std::numeric_limits<std::int64_t>::max() / 2 / inputs.rows()) {
      throw InvalidArgument("-n asks for more rows than can be counted");
    }
    const std::int64_t rows = each * inputs.rows();
    for (std::int64_t first = 0; first < rows; first += table.piece_rows()) {
      Eigen::MatrixXd piece(std::min(table.piece_rows(), rows - first),
                            mixture.joint().dimension());
      auto at = piece.leftCols(mixture.inputs());
      for (Eigen::Index i = 0; i < at.rows(); ++i) at.row(i) = inputs.row((first + i) / each);
      piece.rightCols(mixture.outputs()) = sample(
          session.context(), mixture, at, {.seed = session.options().seed, .first = table.rows()});
      if (const auto row = first_without_value(piece.rightCols(1))) {
        refuse_far_row((table.rows() + *row) / each + 1);
      }
      table.append(piece);
    }
  }

  std::string path_;
  std::vector<std::string> paths_;
  std::optional<std::int64_t> rows_;
  std::vector<std::string> columns_;
  std::vector<std::string> given_;
  TableOptions table_;
  OptimalSampling optimal_;
};

}  // namespace

std::unique_ptr<Command> sample_command() { return std::make_unique<Sample>(); }

}  // namespace credent::cli
