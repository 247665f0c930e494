#pragma once

#include <string>
#include <vector>

#include "credent/filter/system.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// The argument SYSTEM, and --set for its parameters.
class SystemArguments {
 public:
  void declare(Arguments& arguments);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] System load() const;

 private:
  std::string path_;
  std::vector<std::string> settings_;
};

}  // namespace credent::cli
