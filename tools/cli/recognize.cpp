#include "credent/intent/recognize.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/plot/belief_plot.hpp"
#include "tools/cli/estimate_product.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/recognize_report.hpp"
#include "tools/cli/selection_arguments.hpp"
#include "tools/common/words.hpp"

namespace credent::cli {
namespace {

/// Also draws one node's beliefs.
class PlottedProduct final : public EstimateProduct {
 public:
  using EstimateProduct::EstimateProduct;

  /// Call it before the rows. Without `probabilities` the table has only the node's state.
  void draw(const Network& network, int node, bool probabilities) {
    name_ = network.name(node);
    states_ = network.domain(node).states;
    has_probabilities_ = probabilities;
  }

  [[nodiscard]] std::string picture() const { return plot_->document(); }

  void start(const std::vector<std::string>& columns) override {
    EstimateProduct::start(columns);
    if (states_.empty()) return;
    plot_.emplace(name_, columns[0], states_);
    state_column_ = std::ranges::find(columns, name_) - columns.begin();
    label_column_ = std::ranges::find(columns, "true_" + name_) - columns.begin();
  }

  void append(const Eigen::MatrixXd& rows) override {
    EstimateProduct::append(rows);
    std::vector<double> shares(states_.size());
    for (Eigen::Index i = 0; plot_ && i < rows.rows(); ++i) {
      for (Eigen::Index s = 0; s < std::ssize(shares); ++s) {
        const bool chosen = rows(i, state_column_) == static_cast<double>(s);
        shares[s] = has_probabilities_ ? rows(i, state_column_ + 1 + s) : chosen ? 1 : 0;
      }
      plot_->add(rows(i, 0), shares,
                 label_column_ < rows.cols() ? rows(i, label_column_) : std::nan(""));
    }
  }

 private:
  std::string name_;
  std::vector<std::string> states_;
  bool has_probabilities_ = false;
  std::optional<BeliefPlot> plot_;
  Eigen::Index state_column_ = 0;
  Eigen::Index label_column_ = 0;
};

class RecognizeCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("NETWORK", network_path_, "A network file");
    arguments.files("TABLE", table_paths_, "Measurements, a sequence in each; - is standard input");
    arguments.choice("--method", options_.method, words_of<RecognitionMethod>(),
                     "smooth and most-likely use later rows too");
    arguments.option("--watch A,B", watch_, "The nodes to report [the target]");
    arguments.option("--predict SECONDS", options_.predict, "Report the belief this far ahead [0]");
    arguments.option("--horizon SECONDS", options_.replay.horizon,
                     "Replay a row that comes up to this late, instead of leaving it out [0]");
    arguments.option("--plot FILE", plot_path_, "Draw the beliefs over time, as SVG");
    arguments.option("--components K", options_.filter.components,
                     "Gaussians for each state that a hidden continuous node carries along");
    arguments.option("--memory-limit SIZE", memory_limit_,
                     "Refuse a network whose tables need more [what is available]");
    declare_format_options(arguments, options_.format);
    arguments.option("--label COLUMN", options_.label, "True states, if not under the node's name");
    arguments.option("--sequence COLUMN", options_.sequence,
                     "Ids that tell people or trials apart [sequence]");
    arguments.option("--observe A,B", options_.observe,
                     "Inner nodes whose columns are measurements");
    arguments.option("--time COLUMN", options_.time, "The time column [time, t or timestamp]");
    declare_time_scale(arguments, options_.time_scale);
    declare_names(arguments, options_.names);
    selection_.declare(arguments);
  }

  void run(Session& session) override {
    OutputFile* picture = plot_path_.empty() ? nullptr : &session.by_product(plot_path_);
    session.protect({network_path_});
    session.protect(table_paths_);
    const Network network = read_network(network_path_);
    for (const std::string& name : watch_) options_.filter.watch.push_back(network.node(name));
    if (memory_limit_) options_.filter.memory_limit = memory_limit_->bytes;
    Report report;
    selection_.apply(session, network, options_, report);
    PlottedProduct product(session, report);
    TableRecognizer recognizer(session.context(), network, product, options_,
                               table_paths_.size() > 1);
    if (picture != nullptr) {
      const int node = recognizer.summary().scored_node;
      if (node < 0) throw InvalidArgument("--plot needs a watched node that is discrete");
      product.draw(network, node, options_.method != RecognitionMethod::most_likely);
    }
    for (const std::string& path : table_paths_) recognizer.add(product.open(path));
    if (picture != nullptr) picture->write(product.picture());
    report_recognition(network, recognizer.summary(), credent::word_for(options_.method), report);
    report_selection(network, recognizer.summary(), report);
    session.finish(report);
  }

 private:
  std::string network_path_;
  std::vector<std::string> table_paths_;
  std::vector<std::string> watch_;
  std::string plot_path_;
  std::optional<ByteCount> memory_limit_;
  RecognizeOptions options_;
  SelectionArguments selection_;
};

}  // namespace

std::unique_ptr<Command> recognize_command() { return std::make_unique<RecognizeCommand>(); }

}  // namespace credent::cli
