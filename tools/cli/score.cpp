#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "credent/core/error.hpp"
#include "tools/cli/given.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/table_product.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

/// A weighted mean of independent values. The wide type takes weights of any scale.
class RunningMean {
 public:
  void add(long double value, long double weight) {
    if (weight == 0) return;
    if (weight_ == 0) origin_ = value;
    const long double term = weight * (value - origin_);
    weight_ += weight;
    sum_ += term;
    squared_weights_ += weight * weight;
    products_ += weight * term;
    squares_ += term * term;
  }

  /// Not a number without any weight.
  [[nodiscard]] double mean() const { return static_cast<double>(origin_ + sum_ / weight_); }
  /// Not a number if all weight lies on one value.
  [[nodiscard]] double standard_error() const {
    const long double shift = sum_ / weight_;
    const long double scatter = squares_ - shift * (2 * products_ - shift * squared_weights_);
    return static_cast<double>(
        std::sqrt(std::abs(scatter) / (weight_ * weight_ - squared_weights_)));
  }

 private:
  /// The first value, from which the others are measured.
  long double origin_ = 0;
  long double weight_ = 0;
  long double sum_ = 0;
  long double squared_weights_ = 0;
  long double products_ = 0;
  long double squares_ = 0;
};

/// The scores of all chunks so far.
class Tally {
 public:
  Tally(Context& context, const Model& model, Precision precision)
      : context_(context),
        mixture_(conditional(model)),
        order_(inputs_first(model)),
        names_(ordered_columns(model)),
        precision_(precision),
        covered_(mixture_.inputs() > 0 ? mixture_.outputs() : 0) {}

  /// Returns the number and the log-density of each row that has a weight and an output.
  Eigen::MatrixXd add(const RowChunk& chunk, std::int64_t before) {
    const auto weight = [&](Eigen::Index i) {
      return chunk.weights.size() > 0 ? chunk.weights[i] : 1;
    };
    std::vector<Eigen::Index> kept;
    for (Eigen::Index i = 0; i < chunk.values.rows(); ++i) {
      const auto is_missing = [&](int j) { return std::isnan(chunk.values(i, j)); };
      if (std::isnan(weight(i)) ||
          std::all_of(order_.begin() + mixture_.inputs(), order_.end(), is_missing)) {
        ++skipped_;
        continue;
      }
      kept.push_back(i);
      incomplete_ += std::ranges::any_of(order_, is_missing) ? 1 : 0;
    }
    rows_ += std::ssize(kept);
    const Eigen::MatrixXd values = chunk.values(kept, order_);
    Eigen::MatrixXd result(kept.size(), 2);
    result.col(1) = log_density(context_, mixture_, values, precision_);
    const Eigen::MatrixXd below =
        covered_.empty() ? Eigen::MatrixXd() : cumulative(context_, mixture_, values);
    for (Eigen::Index i = 0; i < result.rows(); ++i) {
      if (std::isnan(result(i, 1))) refuse_far_row(before + kept[i] + 1);
      result(i, 0) = static_cast<double>(before + kept[i] + 1);
      nll_.add(-result(i, 1), weight(kept[i]));
      for (Eigen::Index j = 0; j < below.cols(); ++j) {
        if (std::isnan(below(i, j))) continue;
        for (std::size_t p = 0; p < intervals.size(); ++p) {
          covered_[j][p].add(is_covered(below(i, j), intervals[p] / 100.0) ? 1 : 0,
                             weight(kept[i]));
        }
      }
    }
    return result;
  }

  /// `source` names the tables.
  void finish(Session& session, const std::string& source, Report& report) const {
    const std::string needed = mixture_.inputs() > 0 ? "an output" : "a value";
    if (rows_ == 0)
      throw InvalidArgument(fmt::format("{}: no row has {} to score", source, needed));
    if (std::isnan(nll_.mean())) throw InvalidArgument(source + ": every row has weight 0");
    if (skipped_ > 0) {
      session.note(
          fmt::format("skipped {} without {} or a weight", count_of(skipped_, "row"), needed));
    }
    if (incomplete_ > 0) {
      session.note(
          fmt::format("missing cells are marginalised in {}", count_of(incomplete_, "row")));
    }
    const double error = nll_.standard_error();
    report.fields.update({{"rows", rows_},
                          {"mean_nll", nll_.mean()},
                          {"standard_error", error},
                          {"skipped_rows", skipped_},
                          {"incomplete_rows", incomplete_}});
    report.text = fmt::format("mean NLL {:.7g}{} nats per row, over {}\n", nll_.mean(),
                              std::isfinite(error) ? fmt::format(" +- {:.3g}", error) : "",
                              count_of(rows_, "row"));
    if (!covered_.empty()) report_coverage(report);
  }

 private:
  /// In percent.
  static constexpr std::array intervals{50, 90};

  void report_coverage(Report& report) const {
    std::array<RunningMean, intervals.size()> overall;
    for (std::size_t j = 0; j < covered_.size(); ++j) {
      const std::string& name = names_[mixture_.inputs() + j];
      Json output = {{"name", name}};
      for (std::size_t p = 0; p < intervals.size(); ++p) {
        const double share = covered_[j][p].mean();
        const std::string field = fmt::format("coverage_{}", intervals[p]);
        output[field] = share;
        if (std::isnan(share)) continue;
        overall[p].add(share, 1);
        report.fields[field] = overall[p].mean();
        report.text += fmt::format("{}: the central {}% interval covers {:.1f}%\n", printable(name),
                                   intervals[p], 100 * share);
      }
      report.fields["outputs"].push_back(output);
    }
  }

  Context& context_;
  ConditionalMixture mixture_;
  std::vector<int> order_;
  std::vector<std::string> names_;
  Precision precision_;
  RunningMean nll_;
  /// For each output, if the model has inputs.
  std::vector<std::array<RunningMean, intervals.size()>> covered_;
  std::int64_t rows_ = 0;
  std::int64_t skipped_ = 0;
  std::int64_t incomplete_ = 0;
};

class Score final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MODEL", model_path_, "A model file");
    arguments.files("TABLE", paths_, "Tables with the model's columns");
    arguments.option("--columns A,B", table_.columns,
                     "The columns that stand for the model's, in its order");
    declare_given(arguments, given_);
    arguments.flag("--per-row", per_row_, "Write each row's log-density, as CSV");
    declare_precision(arguments, precision_);
    declare_table_options(arguments, table_);
  }

  void run(Session& session) override {
    session.protect({model_path_});
    session.protect(paths_);
    const Model model = load_model(model_path_, given_);
    session.expect(evaluation_work(guess_rows(paths_, model.columns.size()), model.mixture));
    Tally tally(session.context(), model, precision_);
    Report report;
    std::optional<TableProduct> table;
    if (per_row_) table.emplace(session, report, std::vector<std::string>{"row", "log_density"});
    read_columns(session, paths_, model.columns, table_,
                 [&](const RowChunk& chunk, std::int64_t before) {
                   const Eigen::MatrixXd scores = tally.add(chunk, before);
                   if (table && scores.rows() > 0) table->append(scores);
                 });
    tally.finish(session, paths_[0], report);
    session.finish(report);
  }

 private:
  std::string model_path_;
  std::vector<std::string> paths_;
  std::vector<std::string> given_;
  TableOptions table_;
  Precision precision_ = Precision::automatic;
  bool per_row_ = false;
};

}  // namespace

std::unique_ptr<Command> score_command() { return std::make_unique<Score>(); }

}  // namespace credent::cli
