#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "credent/io/table.hpp"
#include "credent/reduce/optimal_sample.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// What `sample --optimal` does.
class OptimalSampling {
 public:
  void declare(Arguments& arguments);

  /// Throws InvalidArgument if its options were given without --optimal.
  [[nodiscard]] bool wanted() const;

  /// `path` is a model or a table of particles, and `table` has the columns to sample. Ends with
  /// `session.finish`.
  void run(Session& session, const std::string& path, std::optional<std::int64_t> rows,
           TableOptions table);

 private:
  bool optimal_ = false;
  std::optional<int> iterations_;
  std::string weight_;
  OptimalSampleOptions options_;
};

}  // namespace credent::cli
