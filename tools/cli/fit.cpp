#include "credent/core/error.hpp"
#include "credent/learn/stream.hpp"
#include "host/mixture/checks.hpp"
#include "tools/cli/fit_report.hpp"
#include "tools/cli/fit_tables.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/job.hpp"
#include "tools/cli/lcd_arguments.hpp"
#include "tools/cli/model_product.hpp"
#include "tools/cli/prior_arguments.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

class Fit final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.files("TABLE", paths_, "Delimited text or .npy; several are read as one");
    arguments.option("--columns A,B", table_.columns,
                     "The columns to model [every other numeric one]");
    arguments.option("--given X,Y", table_.leading,
                     "Learn the density conditional on these inputs");
    arguments.choice("--method", options_.method, words_of<FitMethod>(), "The estimator");
    arguments.option("--components K", options_.components,
                     "Exactly this many; for lcd and kde, candidate centres [validated]");
    arguments.option("--max-components K", options_.max_components,
                     "The most that may be chosen [512; for kde, one per row]");
    arguments.option("--init MODEL", init_path_, "Start auto or em from this model");
    arguments.option("--iterations N", options_.iterations,
                     "Exactly this many EM passes; the most steps of --refine");
    arguments.choice("--covariance", options_.covariance, words_of<CovarianceForm>(),
                     "Diagonal evaluates faster but needs more components");
    declare_precision(arguments, options_.precision);
    declare_validation(arguments);
    declare_kernel_methods(arguments);
    prior_.declare(arguments);
    declare_table_options(arguments, table_);
    declare_large_data(arguments);
  }

  void prepare(CommonOptions& options) override { stream_.cluster = &join_job(options); }

  void run(Session& session) override {
    check_validation();
    session.protect(paths_);
    choose_checkpoint(session);
    if (memory_limit_) stream_.memory_limit = memory_limit_->bytes;
    table_.keep_missing = true;
    FitTables tables(session, *stream_.cluster, paths_, table_);
    const std::vector<std::string>& columns = tables.columns();
    check_columns(columns);
    options_.seed = session.options().seed;
    options_.column_names = columns;
    options_.given = static_cast<int>(table_.leading.size());
    if (!init_path_.empty()) {
      options_.init = load_mixture(init_path_, columns, options_.given, paths_[0]);
    }
    options_.prior = prior_.load(session, columns, options_.given, paths_[0]);
    if (!table_.group.empty()) options_.validation.scheme = ValidationScheme::groups;

    session.expect(
        fit_work(guess_rows(paths_, columns.size()) / stream_.cluster->size(), options_));
    const StreamResult result = fit(session.context(), tables, options_, stream_);
    if (stream_.cluster->rank() > 0) return;
    for (const std::string& note : result.fit.summary.notes) session.note(note);

    Report report =
        fit_report(tables.description(), options_, result, by_files(), stream_.cluster->size());
    const std::vector given(columns.begin(), columns.begin() + options_.given);
    write_model(session, report, {columns, given, result.fit.mixture});
    session.finish(report);
    remove_checkpoint(stream_.checkpoint);
  }

 private:
  void check_columns(const std::vector<std::string>& columns) const {
    try {
      check_dimension(std::ssize(columns));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(paths_[0] + ": " + error.what());
    }
    if (columns.size() == table_.leading.size()) {
      throw InvalidArgument(paths_[0] + ": every column is given, which leaves none to model");
    }
  }

  void choose_checkpoint(const Session& session) {
    if (no_checkpoint_ && !stream_.checkpoint.empty()) {
      throw InvalidArgument("--checkpoint and --no-checkpoint contradict each other");
    }
    if (no_checkpoint_ || !stream_.checkpoint.empty() || !session.writes_file()) return;
    stream_.checkpoint = session.options().output + ".checkpoint";
  }

  void declare_large_data(Arguments& arguments) {
    arguments.section("Large data");
    arguments.option("--memory-limit SIZE", memory_limit_,
                     "Peak memory, such as 1G; further rows go to TMPDIR [half of what is free]");
    arguments.option("--checkpoint FILE", stream_.checkpoint,
                     "Lets the same command resume after a kill [MODEL.checkpoint]");
    arguments.flag("--no-checkpoint", no_checkpoint_, "Neither write nor read one");
  }

  void declare_validation(Arguments& arguments) {
    ValidationOptions& validation = options_.validation;
    arguments.section("Validation");
    arguments.choice("--validation", validation.scheme, validation_schemes(),
                     "What is held out; auto takes blocks for dependent rows");
    arguments.option("--group COLUMN", table_.group, "Hold out together the rows of one label");
    arguments.option("--folds N", validation.folds, "More train on more rows and take longer");
    arguments.flag("--exhaustive", validation.exhaustive, "Drop no candidate early");
  }

  void declare_kernel_methods(Arguments& arguments) {
    arguments.section("Methods kde and lcd");
    arguments.option("--bandwidth H", options_.bandwidth,
                     "Kernel deviation, as a share of the data's [by rule]");
    arguments.choice("--bandwidth-rule", options_.bandwidth_rule, words_of<BandwidthRule>(),
                     "How the bandwidth is chosen");
    declare_lcd_options(arguments, options_.lcd);
  }

  /// On the command line, the scheme `groups` without a group column stands for files.
  [[nodiscard]] bool by_files() const {
    return options_.validation.scheme == ValidationScheme::groups && table_.group.empty();
  }

  void check_validation() const {
    if (!table_.group.empty() && options_.validation.scheme != ValidationScheme::automatic) {
      throw InvalidArgument("--group says what is held out; leave out --validation");
    }
    if (by_files() && paths_.size() < 2) {
      throw InvalidArgument("--validation files needs at least two tables");
    }
  }

  std::vector<std::string> paths_;
  std::string init_path_;
  TableOptions table_;
  PriorArguments prior_;
  FitOptions options_;
  StreamOptions stream_;
  std::optional<ByteCount> memory_limit_;
  bool no_checkpoint_ = false;
};

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<Fit>(); }

}  // namespace credent::cli
