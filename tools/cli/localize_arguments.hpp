#pragma once

#include <string>

#include "credent/localize/localize_log.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// The options of `localize` that steer the estimate.
class LocalizeArguments {
 public:
  void declare(Arguments& arguments);

  /// Reads the model of the range errors, if one is named.
  [[nodiscard]] LocalizerOptions load(std::uint64_t seed) const;
  /// Empty without one.
  [[nodiscard]] const std::string& model_path() const { return model_path_; }
  [[nodiscard]] const LogRunOptions& run_options() const { return run_; }

 private:
  void declare_motion(Arguments& arguments);
  void declare_laser(Arguments& arguments);

  LocalizerOptions options_;
  LogRunOptions run_;
  std::string model_path_;
  bool no_search_ = false;
  bool no_hold_ = false;
};

}  // namespace credent::cli
