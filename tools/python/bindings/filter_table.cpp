// Whole tables through a system: filtering and simulating.

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/simulate.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/feed.hpp"
#include "tools/python/bindings/filter.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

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
  PythonTable source(table);
  Collector sink(expected_rows);
  const double steps = expected_rows > 0 ? static_cast<double>(expected_rows) : unknown_length;
  Engine engine(filter_work(steps, system.dimension(), options.filter));
  const FilterSummary summary = engine.compute([&](Context& context) {
    return source.read(
        [&](auto& rows) { return filter_table(context, system, rows, sink, options); });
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
    // A piece stays in the cache, in which columns a power of two apart would collide.
    constexpr std::int64_t piece = 1000;
    Eigen::MatrixXd all(rows, std::ssize(simulator.columns()));
    io::prefer_huge_pages(all.data(), all.size());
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
