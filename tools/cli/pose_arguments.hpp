#pragma once

#include <array>
#include <string>

#include "credent/localize/scan.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// Written between commas. Throws InvalidArgument.
[[nodiscard]] std::array<double, 3> three_numbers(const std::string& text);

/// An option that sets three numbers at once.
void declare_three(Arguments& arguments, const std::string& usage,
                   const std::array<double*, 3>& values, const std::string& help);

/// How the laser sits on the robot.
void declare_mount(Arguments& arguments, Pose& mount, bool& upside_down);

}  // namespace credent::cli
