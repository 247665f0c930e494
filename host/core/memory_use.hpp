#pragma once

// What the operating system says about memory, in bytes.

#include <cstdint>
#include <filesystem>

namespace credent {

/// The least of the machine's available memory and the limits of this process's control groups, by
/// the files under `root`.
[[nodiscard]] std::int64_t offered_memory(const std::filesystem::path& root = "/");

/// What this process has resident, and the most that it has had.
[[nodiscard]] std::int64_t resident_memory();
[[nodiscard]] std::int64_t peak_memory();

}  // namespace credent
