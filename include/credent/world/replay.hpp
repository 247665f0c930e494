#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "credent/io/input_file.hpp"
#include "credent/world/world.hpp"

namespace credent {

/// Each may be empty. Lines count from 1.
struct ReplayListener {
  /// Before a record is applied, with its time.
  std::function<void(std::optional<double> time)> before = {};
  std::function<void(std::int64_t line, const WorldChanges& changes)> accepted = {};
  std::function<void(std::int64_t line, std::string_view cause)> rejected = {};
  /// When all that has arrived is applied, and reading may have to wait.
  std::function<void()> caught_up = {};
};

struct WorldReplaySummary {
  std::int64_t accepted = 0;
  std::int64_t rejected = 0;
};

/// Takes the saved state off the start of a log, if it has one. Throws InvalidArgument.
[[nodiscard]] std::optional<World> read_state_line(InputFile& log);

/// Applies the lines of a log as they arrive, until it ends or is interrupted. Blank lines are
/// skipped, and a bad one is rejected alone. Throws InvalidArgument only if `log` cannot be read,
/// has a line of over 64 MiB, or has no record in its first million lines.
/// `lines_before` were taken off it earlier.
WorldReplaySummary replay_log(World& world, InputFile& log, const ReplayListener& listener = {},
                              std::int64_t lines_before = 0);

}  // namespace credent
