// Whole tables through a network: recognising, training and tuning.

#include <iterator>
#include <variant>

#include "credent/intent/recognize.hpp"
#include "credent/intent/selection_tuning.hpp"
#include "credent/intent/train.hpp"
#include "credent/intent/training_tables.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/feed.hpp"
#include "tools/python/bindings/module.hpp"
#include "tools/python/bindings/network.hpp"

namespace credent::python {
namespace {

/// Feeds and paths.
class NetworkTables {
 public:
  explicit NetworkTables(const nb::list& tables) {
    for (const nb::handle table : tables) {
      if (nb::hasattr(table, "names")) {
        tables_.emplace_back(std::in_place_type<PythonFeed>, table);
      } else {
        tables_.emplace_back(parsed<std::string>("the path", table));
      }
    }
  }

  /// Gives `take` a `RowFeed` or an `InputFile` for each. It needs no GIL.
  template <class Take>
  void read(const Take& take) {
    for (auto& table : tables_) {
      if (auto* feed = std::get_if<PythonFeed>(&table)) {
        take(*feed);
      } else {
        InputFile file(std::get<std::string>(table));
        take(file);
      }
    }
  }

  std::vector<Sequence> sequences(Context& context, const Network& network,
                                  const TrainingTableOptions& options) {
    std::vector<Sequence> all;
    read([&](auto& table) {
      std::ranges::move(read_sequences(context, network, table, options), std::back_inserter(all));
    });
    return all;
  }

 private:
  std::vector<std::variant<std::string, PythonFeed>> tables_;
};

template <class TableOptions>
void read_column_roles(Options& keywords, TableOptions& options) {
  keywords.read("names", options.names)
      .read("time", options.time)
      .read("time_scale", options.time_scale)
      .read("sequence", options.sequence)
      .read("label", options.label);
}

/// Accuracy, macro-F1, each state's F1 and the confusion matrix.
nb::object score_fields(const LabelScores& scores) {
  Eigen::VectorXd f1(scores.states());
  Eigen::MatrixXd confusion(scores.states(), scores.states());
  for (int label = 0; label < scores.states(); ++label) {
    f1[label] = scores.f1(label);
    for (int other = 0; other < scores.states(); ++other) {
      confusion(label, other) = static_cast<double>(scores.count(label, other));
    }
  }
  return nb::make_tuple(scores.accuracy(), scores.macro_f1(), f1, confusion);
}

/// Gives the columns, their values, the words of those that have any, the notes and the summary.
nb::tuple recognize_tables(const Network& network, const nb::list& given_tables,
                           const nb::dict& given) {
  RecognizeOptions options;
  Options keywords(given);
  read_column_roles(keywords, options);
  keywords.read("method", options.method)
      .read("observe", options.observe)
      .read("predict", options.predict)
      .read("horizon", options.replay.horizon);
  options.filter = read_recognition(keywords, network, true);
  NetworkTables tables(given_tables);
  const bool several = given_tables.size() > 1;
  Collector sink(0);
  const RecognitionSummary summary = Engine().compute([&](Context& context) {
    TableRecognizer recognizer(context, network, sink, options, several);
    tables.read([&](auto& table) { recognizer.add(table); });
    return recognizer.summary();
  });
  nb::dict words;
  for (const auto& [column, own] : sink.words) words[nb::int_(column)] = own;
  return nb::make_tuple(
      sink.columns, adopt(sink.take()), words, sink.notes,
      Fields()
          .set("watched", watched_nodes(network, options.filter))
          .set("log_likelihood", summary.log_likelihood)
          .set("approximate", summary.approximate || summary.selection.approximate)
          .set("scores", summary.scores ? score_fields(*summary.scores) : nb::none())
          .set("selection", selection_fields(summary.selection_plan, summary.selection))
          .set("warnings", summary.warnings())
          .done());
}

nb::tuple train_network(const Network& network, const nb::list& given_tables,
                        const nb::dict& given) {
  TrainOptions options;
  std::vector<std::string> notes;
  TrainingTableOptions roles;
  roles.note = [&](const std::string& note) { notes.push_back(note); };
  Options keywords(given);
  read_column_roles(keywords, roles);
  keywords.read("pseudo_count", options.pseudo_count)
      .read("iterations", options.iterations)
      .read("tolerance", options.tolerance)
      .read("starts", options.starts)
      .read("variance_floor", options.variance_floor)
      .read("seed", options.seed)
      .finish();
  NetworkTables tables(given_tables);
  const auto [trained, summary] = Engine().compute([&](Context& context) {
    return train(context, network, tables.sequences(context, network, roles), options);
  });
  notes.insert(notes.end(), summary.notes.begin(), summary.notes.end());
  return nb::make_tuple(trained,
                        Fields()
                            .set("log_likelihood", summary.log_likelihood)
                            .set("history", summary.history)
                            .set("iterations", summary.iterations)
                            .set("stop_reason", std::string(to_string(summary.stop_reason)))
                            .set("slices", summary.slices)
                            .set("inferred", summary.inferred)
                            .set("notes", notes)
                            .set("seconds", summary.seconds)
                            .done());
}

/// Gives the keywords that were chosen, and the trials.
nb::tuple tune_on_tables(const Network& network, const nb::list& given_tables, nb::handle tolerance,
                         const nb::dict& given) {
  RecognizeOptions options;
  TrainingTableOptions roles;
  Options keywords(given);
  read_column_roles(keywords, roles);
  keywords.read("observe", options.observe);
  options.filter = read_recognition(keywords, network, true);
  const auto most = parsed<double>("tolerance", tolerance);
  NetworkTables tables(given_tables);
  const SelectionTuning tuning = Engine().compute([&](Context& context) {
    std::vector<Sequence> sequences = tables.sequences(context, network, roles);
    blank_inferred(network, options, sequences);
    return tune_selection(context, network, sequences, options.filter, most);
  });
  nb::list trials;
  for (const BudgetTrial& one : tuning.trials) {
    trials.append(nb::make_tuple(one.budget, one.situations, one.work, one.disagreement));
  }
  return nb::make_tuple(Fields()
                            .set("select", word_for(tuning.options.mode))
                            .set("situations", word_for(tuning.options.situations))
                            .set("budget", tuning.options.budget)
                            .done(),
                        trials);
}

}  // namespace

void bind_network_tables(nb::module_& module) {
  module.def("recognize", recognize_tables);
  module.def("train", train_network);
  module.def("tune_selection", tune_on_tables, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace credent::python
