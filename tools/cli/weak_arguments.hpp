#pragma once

#include "credent/mixture/weak_options.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Numbers between commas. Throws InvalidArgument.
[[nodiscard]] Eigen::VectorXd parse_column(const std::string& text);

/// Declares --blur, --window-mean and --window-variance, in a section of their own.
void declare_weak_options(Arguments& arguments, WeakOptions& options);

/// Adds `blur`, `window_mean` and `window_variance` of resolved options to a report's fields.
void report_weak_options(const WeakOptions& options, Json& fields);

}  // namespace credent::cli
