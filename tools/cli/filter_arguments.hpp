#pragma once

#include "credent/filter/filter.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// Declares --method and the options of each filter, in sections of their own.
void declare_filter_options(Arguments& arguments, FilterOptions& options);

}  // namespace credent::cli
