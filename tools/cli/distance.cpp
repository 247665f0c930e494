#include "credent/mixture/distance.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/probe_arguments.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/weak_arguments.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

struct Side {
  std::vector<std::string> columns;
  Distribution distribution;
  bool weighted = false;
};

class Distance final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("A", first_path_, "A model, or a table of point masses");
    arguments.file("B", second_path_, "Another");
    arguments.choice("--metric", options_.metric, words_of<Metric>(),
                     "Only lcd and wsd take tables");
    arguments.option("--b-max B", options_.b_max,
                     "Widest kernel of lcd, in the data's units [10 x the spread]");
    arguments.option("--samples N", options_.samples, "Draws, where kl and tv need them");
    arguments.option("--columns A,B", table_.columns, "Compare only these columns");
    declare_weak_options(arguments, options_.weak);
    probes_.declare(arguments);
    declare_table_options(arguments, table_);
  }

  void run(Session& session) override {
    session.protect({first_path_, second_path_});
    if (first_path_ == "-" && second_path_ == "-") {
      throw InvalidArgument("standard input can be only one of A and B");
    }
    InputFile first(first_path_);
    InputFile second(second_path_);
    // A model is read before a table, because it says which columns to take.
    const bool swapped = !first.starts_like_json() && second.starts_like_json();
    InputFile& leading_file = swapped ? second : first;
    InputFile& other_file = swapped ? first : second;
    const Side leading = load(session, leading_file, nullptr);
    Side other = load(session, other_file, &leading);
    if (!table_.weight.empty() && !leading.weighted && !other.weighted) {
      throw InvalidArgument(fmt::format("no table has the weight column \"{}\"", table_.weight));
    }
    const std::vector<int> order =
        pair_columns(other.columns, other_file.name(), leading.columns, leading_file.name());
    std::visit([&](auto& side) { side = side.marginal(order); }, other.distribution);

    options_.probes = probes_.options(session, leading.columns, leading_file.name());
    options_.seed = session.options().seed;
    session.expect(distance_work(leading.distribution, other.distribution, options_));
    session.finish(report(distance(session.context(), (swapped ? other : leading).distribution,
                                   (swapped ? leading : other).distribution, options_)));
  }

 private:
  [[nodiscard]] Side load(Session& session, InputFile& file, const Side* leading) const {
    if (file.starts_like_json()) {
      Model model = select_columns(load_density(file), table_.columns, file.name());
      return {std::move(model.columns), std::move(model.mixture)};
    }
    TableOptions options = table_;
    options.optional_weight = true;
    if (leading != nullptr && std::holds_alternative<GaussianMixture>(leading->distribution)) {
      options.columns = leading->columns;
      options.by_position = true;
      if (options.weight.empty() && !find_column(options.columns, "weight", file.name())) {
        options.weight = "weight";
      }
    }
    Table table = load_table(session, file, options);
    const bool weighted = table.weights.size() > 0;
    if (weighted && table_.weight.empty()) {
      session.note(file.name() + ": column \"weight\" gives the masses of the points");
    }
    return {table.columns, take_points(table, file.name()), weighted};
  }

  [[nodiscard]] Report report(const DistanceResult& result) const {
    Json fields = {{"metric", word_for(options_.metric)},
                   {"distance", result.distance},
                   {"normalised", result.normalised}};
    if (result.standard_error > 0) fields["standard_error"] = result.standard_error;
    if (result.b_max) fields["b_max"] = *result.b_max;
    std::vector<std::vector<std::string>> lines;
    for (const auto& field : fields.items()) {
      const Json& value = field.value();
      lines.push_back({field.key(), value.is_string()
                                        ? value.get<std::string>()
                                        : fmt::format("{:.9g}", value.get<double>())});
    }
    if (!result.weak.empty()) report_weak_options(result.weak, fields);
    return {fields, align("<<", lines)};
  }

  std::string first_path_;
  std::string second_path_;
  TableOptions table_;
  DistanceOptions options_;
  ProbeArguments probes_;
};

}  // namespace

std::unique_ptr<Command> distance_command() { return std::make_unique<Distance>(); }

}  // namespace credent::cli
