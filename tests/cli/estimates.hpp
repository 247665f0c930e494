#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "tests/cli/program.hpp"

namespace credent::test {

/// One column of the estimates in a report.
inline std::vector<double> column(const Json& report, const std::string& name) {
  const Json& names = report["columns"];
  const auto position = std::find(names.begin(), names.end(), name) - names.begin();
  std::vector<double> cells;
  for (const Json& row : report["values"]) cells.push_back(row.at(position));
  return cells;
}

}  // namespace credent::test
