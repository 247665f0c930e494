#pragma once

#include "credent/filter/filter_table.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

void read_filter_options(Options& keywords, FilterOptions& options);
void read_stream_options(Options& keywords, FilterTableOptions& options);

[[nodiscard]] nb::dict fields_of(const FilterSummary& summary);

}  // namespace credent::python
