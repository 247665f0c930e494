// Whole tables through a network: recognising, training and tuning.

#include <iterator>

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

std::vector<PythonTable> tables_in(const nb::list& given) {
  std::vector<PythonTable> tables;
  for (const nb::handle table : given) tables.emplace_back(table);
  return tables;
}

std::vector<Sequence> sequences_in(std::vector<PythonTable>& tables, Context& context,
                                   const Network& network, const TrainingTableOptions& options) {
  std::vector<Sequence> all;
  for (PythonTable& table : tables) {
    std::ranges::move(
        table.read([&](auto& rows) { return read_sequences(context, network, rows, options); }),
        std::back_inserter(all));
  }
  return all;
}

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
                           std::int64_t expected_rows, const nb::dict& given) {
  RecognizeOptions options;
  Options keywords(given);
  read_column_roles(keywords, options);
  keywords.read("method", options.method)
      .read("observe", options.observe)
      .read("predict", options.predict)
      .read("horizon", options.replay.horizon);
  options.filter = read_recognition(keywords, network, true);
  std::vector<PythonTable> tables = tables_in(given_tables);
  const bool several = given_tables.size() > 1;
  Collector sink(expected_rows);
  const RecognitionSummary summary = Engine().compute([&](Context& context) {
    TableRecognizer recognizer(context, network, sink, options, several);
    for (PythonTable& table : tables) table.read([&](auto& rows) { recognizer.add(rows); });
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
  std::vector<PythonTable> tables = tables_in(given_tables);
  const auto [trained, summary] = Engine().compute([&](Context& context) {
    return train(context, network, sequences_in(tables, context, network, roles), options);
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
  std::vector<PythonTable> tables = tables_in(given_tables);
  const SelectionTuning tuning = Engine().compute([&](Context& context) {
    std::vector<Sequence> sequences = sequences_in(tables, context, network, roles);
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
