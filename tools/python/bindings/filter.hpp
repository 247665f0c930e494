#pragma once

#include "credent/filter/filter_table.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

/// Fills in `table.filter`, with a method other than `automatic`. `table.smooth` is set already.
void read_filter_options(Options& keywords, const System& system, FilterTableOptions& table);
void read_stream_options(Options& keywords, FilterTableOptions& options);

[[nodiscard]] nb::dict fields_of(const FilterSummary& summary);

}  // namespace credent::python
