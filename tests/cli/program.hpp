#pragma once

#include <sys/types.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/io/scratch.hpp"

namespace credent::test {

using Json = nlohmann::json;

struct Outcome {
  /// The exit status, or minus the signal that ended the process.
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the program of this build through the shell, in a folder that holds:
/// - normal.json: the standard normal density over x and y;
/// - shifted.json: the same around x = 2, with its columns in the order y, x;
/// - data.csv: 60 rows of x and y, in two clusters around x = -5 and x = 5.
class Program : public InScratchFolder {
 protected:
  void SetUp() override;

  /// Starts "credent `arguments`", which may hold redirections, after the shell commands `before`
  /// and through the command `launcher`.
  static pid_t start(const std::string& arguments, const std::string& before = "",
                     const std::string& launcher = "");
  static Outcome finish(pid_t process);
  static Outcome run(const std::string& arguments, const std::string& before = "");

  /// The JSON object of a run that must succeed.
  static Json json(const std::string& arguments, const std::string& before = "");
  /// The message of a run that must end with status 2 and print nothing.
  static std::string refusal(const std::string& arguments);

  /// Whether a file comes to have this many lines.
  static bool grows_to(const std::string& path, int lines);

  /// Rows of x and y as in data.csv. `extra` gives what follows them in each line.
  static std::string clusters(int rows,
                              const std::function<std::string(int, double, double)>& extra = {});
};

}  // namespace credent::test
