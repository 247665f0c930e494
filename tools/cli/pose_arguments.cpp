#include "tools/cli/pose_arguments.hpp"

#include <fmt/core.h>

#include <vector>

#include "credent/core/error.hpp"

namespace credent::cli {

std::array<double, 3> three_numbers(const std::string& text) {
  std::vector<std::string> words;
  parse_value(text, words);
  if (words.size() != 3) throw InvalidArgument("expected three numbers between commas");
  std::array<double, 3> numbers{};
  for (std::size_t i = 0; i < 3; ++i) parse_value(words[i], numbers[i]);
  return numbers;
}

void declare_three(Arguments& arguments, const std::string& usage,
                   const std::array<double*, 3>& values, const std::string& help) {
  const auto set = [values](const std::string& text) {
    const std::array<double, 3> numbers = three_numbers(text);
    for (std::size_t i = 0; i < 3; ++i) *values[i] = numbers[i];
  };
  arguments.add(usage, set, help, fmt::format("{},{},{}", *values[0], *values[1], *values[2]));
}

void declare_mount(Arguments& arguments, Pose& mount, bool& upside_down) {
  declare_three(arguments, "--mount X,Y,HEADING", {&mount.x, &mount.y, &mount.heading},
                "The laser's pose on the robot; CARMEN's poses are the laser's already");
  arguments.flag("--upside-down", upside_down, "Its angles run clockwise, seen from above");
}

}  // namespace credent::cli
