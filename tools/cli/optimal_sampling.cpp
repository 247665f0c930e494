#include "tools/cli/optimal_sampling.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/table_product.hpp"
#include "tools/cli/weak_arguments.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

struct SamplingSource {
  std::vector<std::string> columns;
  Distribution distribution;
};

SamplingSource load_source(Session& session, const std::string& path, TableOptions options) {
  InputFile file(path);
  if (file.starts_like_json()) {
    if (!options.weight.empty()) throw InvalidArgument("--weight belongs to a table, not a model");
    Model model = select_columns(load_density(file), options.columns, file.name());
    return {std::move(model.columns), std::move(model.mixture)};
  }
  options.optional_weight =
      options.weight.empty() && !find_column(options.columns, "weight", file.name());
  if (options.optional_weight) options.weight = "weight";
  Table table = load_table(session, file, options);
  if (options.optional_weight && table.weights.size() > 0) {
    session.note(file.name() + ": column \"weight\" gives the masses of the points");
  }
  return {table.columns, take_points(table, file.name())};
}

void note_shortfalls(Session& session, const OptimalSample& result,
                     const OptimalSampleOptions& options) {
  const Eigen::Index count = result.points.size();
  if (!result.exact_covariance) {
    session.note(
        fmt::format("{} points are too few for the covariance; they keep the mean and {} principal "
                    "axes",
                    count, count - 1));
  }
  if (options.max_error && result.summary.error > options.max_error) {
    session.note(fmt::format("{} points reach an error of {:.3g}, not {}; allow more with -n",
                             count, result.summary.error.value_or(1), *options.max_error));
  } else if (!options.max_error && count < options.points) {
    session.note(fmt::format("only {} rows have weight, so they are kept as they are", count));
  }
}

}  // namespace

void OptimalSampling::declare(Arguments& arguments) {
  arguments.section("Optimal sampling");
  arguments.flag("--optimal", optimal_,
                 "Place weighted points, with exact mean and covariance; MODEL may be a table");
  arguments.flag("--equal-weights", options_.equal_weights, "Give all points one weight");
  arguments.option("--max-error E", options_.max_error,
                   "The fewest points, up to -n [2048], within this normalised weak distance");
  arguments.option("--iterations N", iterations_,
                   fmt::format("Steps of the optimiser [{}]", options_.iterations));
  arguments.option("--weight COLUMN", weight_, "The masses of a table's rows [weight]");
  declare_weak_options(arguments, options_.weak);
}

bool OptimalSampling::wanted() const {
  if (!optimal_ && (options_.equal_weights || options_.max_error || iterations_ ||
                    !weight_.empty() || !options_.weak.empty())) {
    throw InvalidArgument("the options of optimal sampling and the weak distance need --optimal");
  }
  return optimal_;
}

void OptimalSampling::run(Session& session, const std::string& path,
                          std::optional<std::int64_t> rows, TableOptions table) {
  if (rows ? *rows < 1 || *rows > max_optimal_points : !options_.max_error) {
    throw InvalidArgument(fmt::format(
        "--optimal needs -n N, from 1 to {}, or a bound with --max-error", max_optimal_points));
  }
  if (rows) options_.points = static_cast<int>(*rows);
  options_.iterations = iterations_.value_or(options_.iterations);
  options_.seed = session.options().seed;
  table.weight = weight_;
  SamplingSource source = load_source(session, path, std::move(table));
  session.expect(sampling_work(source.distribution, options_));
  session.context().report("placing points", 0);
  const OptimalSample result = optimal_sample(session.context(), source.distribution, options_);
  note_shortfalls(session, result, options_);

  std::string weight = "weight";
  while (find_column(source.columns, weight, path)) weight.insert(0, "point_");
  if (weight != "weight") session.note("the masses of the points are in the column " + weight);
  source.columns.push_back(weight);
  Eigen::MatrixXd values(result.points.size(), source.columns.size());
  values << result.points.points(), result.points.weights();
  Report report;
  TableProduct(session, report, source.columns).append(values);
  report.fields["rows"] = values.rows();
  report.fields["error"] = result.summary.error.value_or(1);
  report.fields["iterations"] = result.summary.iterations;
  report.fields["stop_reason"] = to_string(result.summary.stop_reason);
  report.fields["seconds"] = result.summary.seconds;
  report_weak_options(result.summary.weak, report.fields);
  session.finish(report);
}

}  // namespace credent::cli
