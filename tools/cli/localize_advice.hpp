#pragma once

#include <cstdint>
#include <optional>

#include "credent/localize/localize_log.hpp"
#include "credent/localize/localizer.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Watches a run, and names the likely cause of whatever went wrong at most of its scans.
class LocalizeAdvice {
 public:
  /// For each record, once the localizer has taken it.
  void add(const LogRecord& record, const Localization& estimate);
  void give(Session& session, const LocalizerCounts& counts, const LogRunSummary& run) const;

 private:
  std::optional<double> odometry_time_;
  std::int64_t far_from_odometry_ = 0;
  std::int64_t ambiguous_ = 0;
};

}  // namespace credent::cli
