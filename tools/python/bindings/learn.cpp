// Fitting densities.

#include "tools/python/bindings/learn.hpp"

#include <utility>

#include "credent/io/column_names.hpp"
#include "credent/learn/partial_fit.hpp"
#include "credent/mixture/model_columns.hpp"
#include "host/learn/stream/foreign_fit.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

/// From a tuple of the blocks, the weights or None, and the groups or None.
RowChunk chunk_of(nb::handle item) {
  RowChunk chunk{Blocks(nb::cast<nb::list>(item[0])).matrix()};
  if (!item[1].is_none()) parse("sample_weight", item[1], chunk.weights);
  if (!item[2].is_none()) {
    const Numbers labels(item[2], "groups");
    chunk.groups.assign(labels.span().begin(), labels.span().end());
  }
  return chunk;
}

class IteratedRows final : public RowSource {
 public:
  explicit IteratedRows(nb::handle iterator) : iterator_(iterator) {}

  std::optional<RowChunk> next() override {
    const WithGil gil;
    const nb::object item = nb::steal(enter_python([&] { return PyIter_Next(iterator_.ptr()); }));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return item.is_valid() ? std::optional(chunk_of(item)) : std::nullopt;
  }

 private:
  nb::handle iterator_;
};

void read_lcd(Options& keywords, LcdOptions& lcd) {
  keywords.read("regulariser", lcd.regulariser)
      .read("lambda_", lcd.lambda)
      .read("b_max", lcd.b_max)
      .read("refine", lcd.refine)
      .read("loss", lcd.loss)
      .read("mass", lcd.mass)
      .read("epsilon", lcd.epsilon)
      .read("neighbours", lcd.neighbours)
      .read("free_means", lcd.free_means);
}

std::optional<GaussianMixture> read_mixture(Options& keywords, const char* name,
                                            const FitOptions& options) {
  const nb::handle given = keywords.take(name);
  if (!given) return std::nullopt;
  return mixture_over(nb::cast<const HeldModel&>(given).model(), name, options.column_names,
                      options.given, "the data");
}

void read_prior(Options& keywords, FitOptions& options) {
  double trust = 0;
  std::vector<std::string> columns;
  Eigen::MatrixXd ranges;
  keywords.read("known_means", options.prior.known_means)
      .read("prior_trust", trust)
      .read("prior_columns", columns)
      .read("prior_ranges", ranges);
  std::optional<GaussianMixture> mixture = read_mixture(keywords, "prior_model", options);
  if (!mixture) return;
  PriorModel model{std::move(*mixture), {}, trust};
  for (const int column : match_columns(options.column_names, columns, "prior_region")) {
    const Eigen::Index row = std::ssize(model.region);
    model.region.push_back({column, ranges(row, 0), ranges(row, 1)});
  }
  options.prior.model = std::move(model);
}

std::pair<FitOptions, StreamOptions> fit_options(const nb::dict& given) {
  FitOptions options;
  StreamOptions stream;
  Options keywords(given);
  keywords.read("columns", options.column_names)
      .read("given", options.given)
      .read("method", options.method)
      .read("components", options.components)
      .read("max_components", options.max_components)
      .read("iterations", options.iterations)
      .read("covariance", options.covariance)
      .read("bandwidth", options.bandwidth)
      .read("bandwidth_rule", options.bandwidth_rule)
      .read("validation", options.validation.scheme)
      .read("folds", options.validation.folds)
      .read("exhaustive", options.validation.exhaustive)
      .read("precision", options.precision)
      .read("seed", options.seed)
      .read("memory_limit", stream.memory_limit)
      .read("checkpoint", stream.checkpoint);
  options.init = read_mixture(keywords, "init", options);
  read_lcd(keywords, options.lcd);
  read_prior(keywords, options);
  keywords.finish();
  return {std::move(options), std::move(stream)};
}

nb::tuple model_and_summary(StreamResult result, const FitOptions& options) {
  const FitSummary& summary = result.fit.summary;
  nb::list candidates;
  for (const CandidateReport& one : summary.candidates) {
    candidates.append(nb::make_tuple(one.name, one.size, one.score, one.behind_best.difference,
                                     one.behind_best.standard_error, one.folds, one.seconds,
                                     std::string(to_string(one.fate))));
  }
  const bool validated = summary.validation != ValidationScheme::automatic;
  const nb::dict fields = Fields()
                              .set("rows", result.stream.rows)
                              .set("incomplete_rows", result.stream.incomplete_rows)
                              .set("sample_rows", result.stream.sample_rows)
                              .set("spilled_rows", result.stream.spilled_rows)
                              .set("training_nll", summary.training_nll)
                              .set("iterations", summary.iterations)
                              .set("stop_reason", std::string(to_string(summary.stop_reason)))
                              .set("precision", word_for(summary.precision))
                              .set("validation", validated ? word_for(summary.validation) : "none")
                              .set("seconds", summary.seconds)
                              .set("notes", summary.notes)
                              .set("candidates", candidates)
                              .done();
  const std::vector<std::string>& names = options.column_names;
  return nb::make_tuple(
      HeldModel(
          {names, {names.begin(), names.begin() + options.given}, std::move(result.fit.mixture)}),
      fields);
}

/// The first chunk has `known` rows, and `more` says whether others may follow.
nb::tuple fit_chunks(const nb::iterator& chunks, double known, bool more, const nb::dict& given) {
  const auto options = fit_options(given);
  IteratedRows rows(chunks);
  const Workload work = fit_work(known + (more ? unknown_length : 0), options.first);
  StreamResult result = Engine(work).compute(
      [&](Context& context) { return fit(context, rows, options.first, options.second); });
  remove_checkpoint(options.second.checkpoint);
  return model_and_summary(std::move(result), options.first);
}

/// `state` has the fields of a `FitMemory`. Returns the model, its summary and the next state.
nb::tuple fit_batch(nb::handle batch, const nb::dict& state, const nb::dict& given) {
  const FitOptions options = fit_options(given).first;
  const RowChunk chunk = chunk_of(batch);
  FitMemory memory;
  Options fields(state);
  memory.mixture = read_mixture(fields, "mixture", options);
  fields.read("nll", memory.nll)
      .read("seen", memory.seen)
      .read("total_weight", memory.total_weight)
      .read("chosen_at", memory.chosen_at)
      .read("rows", memory.rows)
      .read("weights", memory.weights)
      .read("halvings", memory.halvings);
  const Workload work =
      fit_work(static_cast<double>(memory.rows.rows() + chunk.values.rows()), options);
  StreamResult result = Engine(work).compute(
      [&](Context& context) { return partial_fit(context, memory, chunk, options); });
  return nb::make_tuple(model_and_summary(std::move(result), options),
                        Fields()
                            .set("nll", memory.nll)
                            .set("seen", memory.seen)
                            .set("total_weight", memory.total_weight)
                            .set("chosen_at", memory.chosen_at)
                            .set("rows", memory.rows)
                            .set("weights", memory.weights)
                            .set("halvings", memory.halvings)
                            .done());
}

}  // namespace

nb::object fit_foreign(Engine& engine, ForeignRows rows, const nb::dict& given) {
  const auto options = fit_options(given);
  std::optional<StreamResult> result;
  engine.run([&](Context& context) {
    result = fit_in_place(context, rows, options.first, options.second);
  });
  if (!result) return nb::none();
  return model_and_summary(std::move(*result), options.first);
}

void bind_learn(nb::module_& module) {
  module.def("fit", fit_chunks);
  module.def("partial_fit", fit_batch);
}

}  // namespace credent::python
