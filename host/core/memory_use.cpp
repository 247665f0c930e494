#include "host/core/memory_use.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace credent {
namespace {

/// The entry `key` of a file such as /proc/meminfo, in bytes.
std::optional<std::int64_t> listed_bytes(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return 1024 * std::stoll(line.substr(key.size()));
  }
  return std::nullopt;
}

}  // namespace

std::int64_t offered_memory(const std::filesystem::path& root) {
  std::int64_t offered = listed_bytes(root / "proc/meminfo", "MemAvailable:")
                             .value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Lines are "0::/path" in version 2, and "4:memory:/path" in version 1.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::/");
    if (!unified && line.find(":memory:/") == std::string::npos) continue;
    const std::filesystem::path top = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (std::filesystem::path group = line.substr(line.find('/') + 1);;
         group = group.parent_path()) {
      std::ifstream file(top / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::int64_t limit = 0; file >> limit) offered = std::min(offered, limit);
      if (group.empty()) break;
    }
  }
  return offered;
}

std::int64_t resident_memory() { return listed_bytes("/proc/self/status", "VmRSS:").value_or(0); }
std::int64_t peak_memory() { return listed_bytes("/proc/self/status", "VmHWM:").value_or(0); }

}  // namespace credent
