#include "tools/cli/weak_arguments.hpp"

#include <string>
#include <vector>

namespace credent::cli {
namespace {

std::vector<double> listed(const Eigen::VectorXd& values) { return {values.begin(), values.end()}; }

}  // namespace

Eigen::VectorXd parse_column(const std::string& text) {
  std::vector<double> numbers;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = (text + ',').find(',', first);
    parse_value(text.substr(first, end - first), numbers.emplace_back());
    first = end + 1;
  }
  return Eigen::VectorXd::Map(numbers.data(), std::ssize(numbers));
}

void declare_weak_options(Arguments& arguments, WeakOptions& options) {
  const auto declare = [&](const std::string& usage, auto& value, const std::string& help) {
    arguments.add(
        usage, [&value](const std::string& text) { value = parse_column(text); }, help, "");
  };
  arguments.section("Weak distance (one number, or one for each column between commas)");
  declare("--blur VARIANCE", options.blur, "Finer shape is not seen [from the spread]");
  declare("--window-mean M", options.window_mean, "Where differences count most [the mean]");
  declare("--window-variance W", options.window_variance,
          "How far from there they count [4 x (covariance + blur)]");
}

void report_weak_options(const WeakOptions& options, Json& fields) {
  for (const auto& row : options.blur.rowwise()) fields["blur"].push_back(listed(row));
  fields["window_mean"] = listed(options.window_mean);
  for (const auto& row : options.window_variance.rowwise()) {
    fields["window_variance"].push_back(listed(row));
  }
}

}  // namespace credent::cli
