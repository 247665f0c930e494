#include <filesystem>
#include <optional>
#include <system_error>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "credent/plot/conditional_plot.hpp"
#include "credent/plot/track_plot.hpp"
#include "credent/track/paths_plot.hpp"
#include "tools/cli/given.hpp"

namespace credent::cli {
namespace {

/// A look into a pipe would take its first rows from the table reader.
bool is_model_file(const std::string& path) {
  std::error_code unreadable;
  return path != "-" && std::filesystem::is_regular_file(path, unreadable) &&
         InputFile(path).starts_like_json();
}

class Plot final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MODEL", model_path_, "A model file, or the result of credent filter or track");
    arguments.files("TABLE", paths_,
                    "Rows to draw under the density, and further models to draw over it; "
                    "or the truth behind tracks",
                    /*required=*/false);
    arguments.option("--columns A,B", table_.columns, "Draw only these columns");
    declare_given(arguments, given_);
    arguments.option("--title TEXT", options_.title, "A line above the picture");
    arguments.option("--max-columns N", options_.max_columns,
                     "The most columns to draw in pairs, or inputs");
    arguments.option("--max-points N", options_.max_points, "The most dots in a panel");
    arguments.option("--path A,B", path_states_, "Estimates: the states of the path [x,y]");
    declare_table_options(arguments, table_);
  }

  void run(Session& session) override {
    session.protect({model_path_});
    session.protect(paths_);
    InputFile first(model_path_);
    if (!first.starts_like_json()) return draw_track(session, first);
    const Model model = select_columns(load_model(first, given_), table_.columns, model_path_);
    options_.column_names = ordered_columns(model);
    options_.label = model_path_ == "-" ? "standard input" : model_path_;
    std::erase_if(paths_, [&](const std::string& path) {
      if (!is_model_file(path)) return false;
      options_.overlays.push_back({path, load_overlay(path, model)});
      return true;
    });
    std::optional<PointSet> data;
    if (!paths_.empty()) {
      table_.columns = model.columns;
      table_.by_position = true;
      Table table = load_table(session, paths_, table_);
      data = take_points(table, paths_[0]).marginal(inputs_first(model));
    }
    Report report{.fields = {{"columns", options_.column_names},
                             {"rows", data ? data->size() : 0},
                             {"models", 1 + options_.overlays.size()}}};
    const ConditionalMixture mixture = conditional(model);
    const std::string picture = data ? conditional_plot(session.context(), mixture, *data, options_)
                                     : conditional_plot(session.context(), mixture, options_);
    finish(session, report, picture);
  }

 private:
  static void finish(Session& session, Report& report, const std::string& picture) {
    if (session.embeds_product()) {
      report.fields["svg"] = picture;
    } else {
      session.product().write(picture);
    }
    session.finish(report);
  }

  /// With its columns in the order in which those of `main` are drawn.
  [[nodiscard]] GaussianMixture load_overlay(const std::string& path, const Model& main) const {
    const Model own = select_columns(load_model(path, main.given), table_.columns, path);
    if (own.given.size() != main.given.size()) {
      throw InvalidArgument(path + " has other inputs than " + options_.label +
                            "; name them all with --given");
    }
    return own.mixture.marginal(
        pair_columns(own.columns, path, options_.column_names, options_.label));
  }

  void draw_track(Session& session, InputFile& file) const {
    const Table table = load_table(session, file, {.format = table_.format, .keep_missing = true});
    if (given_.empty() && holds_objects(table.columns))
      return draw_paths(session, table, file.name());
    if (!paths_.empty() || !given_.empty()) {
      throw InvalidArgument(file.name() + ": is not a model, and estimates are drawn alone");
    }
    const TrackPlotOptions options{.title = options_.title,
                                   .states = table_.columns,
                                   .max_states = options_.max_columns,
                                   .path = path_states_};
    Report report{.fields = {{"columns", table.columns}, {"rows", table.values.rows()}}};
    finish(session, report, track_plot(table, file.name(), options));
  }

  void draw_paths(Session& session, const Table& table, const std::string& source) const {
    if (paths_.size() > 1) throw InvalidArgument("tracks are drawn over one table of the truth");
    ObjectTableOptions options{
        {.text = table_.format,
         .coordinates = path_states_.empty() ? table_.columns : path_states_}};
    const ObjectTable tracks = read_objects(table, source, options);
    ObjectTable truth;
    if (!paths_.empty()) {
      InputFile file(paths_[0]);
      options.truth = true;
      truth = read_objects(session.context(), file, options);
      for (const std::string& note : truth.notes) session.note(note);
    }
    Report report{.fields = {{"columns", tracks.columns}, {"rows", table.values.rows()}}};
    finish(session, report, paths_plot(tracks, truth, options_.title));
  }

  std::string model_path_;
  std::vector<std::string> path_states_;
  std::vector<std::string> paths_;
  std::vector<std::string> given_;
  TableOptions table_;
  DensityPlotOptions options_;
};

}  // namespace

std::unique_ptr<Command> plot_command() { return std::make_unique<Plot>(); }

}  // namespace credent::cli
