#pragma once

#include <optional>
#include <string>
#include <vector>

#include "credent/mixture/probe_options.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// --probes, --probe-count and --probe-model.
class ProbeArguments {
 public:
  void declare(Arguments& arguments);

  /// Nothing if none of the three was given. The probes take the `columns` of the file `source`.
  [[nodiscard]] std::optional<ProbeOptions> options(Session& session,
                                                    const std::vector<std::string>& columns,
                                                    const std::string& source) const;

 private:
  std::optional<ProbeFamily> family_;
  std::optional<int> count_;
  std::string model_path_;
};

}  // namespace credent::cli
