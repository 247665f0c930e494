// Whole tables through a system: filtering and simulating.

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/simulate.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/filter.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

/// Reads the `Feed` of credent/_feed.py.
class PythonFeed final : public RowFeed {
 public:
  explicit PythonFeed(nb::handle feed)
      : feed_(feed), names_(nb::cast<std::vector<std::string>>(feed.attr("names"))) {}

  [[nodiscard]] std::string name() const override { return "the table"; }
  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] double fraction() const override { return fraction_; }
  void select(FeedSelection selection) override { columns_ = std::move(selection.columns); }

  std::optional<Eigen::MatrixXd> next() override {
    const WithGil gil;
    nb::list wanted;
    for (const FeedColumn& column : columns_) {
      wanted.append(nb::make_tuple(column.position, bool(column.code), column.dates));
    }
    const nb::object piece = call_python(nb::getattr(feed_, "next"), wanted);
    if (piece.is_none()) return std::nullopt;
    Eigen::MatrixXd rows = Blocks(nb::cast<nb::list>(piece[0])).matrix();
    // A column of ids holds places among its labels.
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (!columns_[j].code) continue;
      std::vector<double> codes;
      for (const nb::handle label : piece[1][j]) {
        codes.push_back(label.is_none() ? NAN : columns_[j].code(nb::str(label).c_str()));
      }
      for (double& cell : rows.col(j)) cell = codes.at(static_cast<std::size_t>(cell));
    }
    fraction_ = nb::cast<double>(piece[2]);
    return rows;
  }

 private:
  nb::handle feed_;
  std::vector<std::string> names_;
  std::vector<FeedColumn> columns_;
  double fraction_ = 0;
};

class Collector final : public EstimateSink {
 public:
  explicit Collector(Eigen::Index expected_rows) : expected_rows_(expected_rows) {}

  void start(const std::vector<std::string>& names) override {
    columns = names;
    values_.resize(expected_rows_, std::ssize(names));
  }
  void append(const Eigen::MatrixXd& rows) override {
    if (rows_ + rows.rows() > values_.rows()) {
      values_.conservativeResize(2 * rows_ + rows.rows(), Eigen::NoChange);
    }
    values_.middleRows(std::exchange(rows_, rows_ + rows.rows()), rows.rows()) = rows;
  }
  void note(const std::string& message) override { notes.push_back(message); }

  [[nodiscard]] Eigen::MatrixXd take() {
    values_.conservativeResize(rows_, Eigen::NoChange);
    return std::move(values_);
  }

  std::vector<std::string> columns;
  std::vector<std::string> notes;

 private:
  Eigen::Index expected_rows_;
  Eigen::Index rows_ = 0;
  Eigen::MatrixXd values_;
};

/// `table` is a feed or a path. Gives the columns, values, method, notes and summary.
nb::tuple filter_whole(const System& system, nb::handle table, std::int64_t expected_rows,
                       const nb::dict& given) {
  FilterTableOptions options;
  Options keywords(given);
  keywords.read("smooth", options.smooth)
      .read("covariances", options.covariances)
      .read("names", options.names);
  read_filter_options(keywords, options.filter);
  read_stream_options(keywords, options);
  keywords.finish();
  std::optional<PythonFeed> feed;
  std::string path;
  if (nb::hasattr(table, "names")) {
    feed.emplace(table);
  } else {
    parse("the path", table, path);
  }
  Collector sink(expected_rows);
  const FilterSummary summary = Engine().compute([&](Context& context) {
    if (feed) return filter_table(context, system, *feed, sink, options);
    InputFile file(path);
    return filter_table(context, system, file, sink, options);
  });
  return nb::make_tuple(sink.columns, adopt(sink.take()), word_for(method_of(system, options)),
                        sink.notes, fields_of(summary));
}

/// Gives the columns, values and labels. `blocks` hold the given columns, if there are any.
nb::tuple simulate(const System& system, nb::handle steps, std::vector<std::string> columns,
                   const nb::list& blocks, nb::handle seed) {
  const Table given{.columns = std::move(columns), .values = Blocks(blocks).matrix()};
  const auto rows = parsed<std::int64_t>("steps", steps);
  if (rows < 0) throw InvalidArgument("the number of steps cannot be negative");
  Simulator simulator(system, {.seed = parsed<std::uint64_t>("seed", seed)});
  Eigen::MatrixXd values = Engine().compute([&](Context& context) {
    if (!given.columns.empty()) return simulator.next(given);
    constexpr std::int64_t piece = 1 << 12;
    Eigen::MatrixXd all(rows, std::ssize(simulator.columns()));
    for (std::int64_t first = 0; first < rows; first += piece) {
      context.report("simulating", static_cast<double>(first) / static_cast<double>(rows));
      const std::int64_t count = std::min(piece, rows - first);
      all.middleRows(first, count) = simulator.next(count);
    }
    return all;
  });
  return nb::make_tuple(simulator.columns(), adopt(std::move(values)), simulator.labels());
}

}  // namespace

void bind_filter_table(nb::module_& module) {
  module.def("filter_table", filter_whole);
  module.def("simulate", simulate);
}

}  // namespace credent::python
