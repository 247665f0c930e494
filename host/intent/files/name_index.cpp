#include "host/intent/files/name_index.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace credent::network_file {

NameIndex::NameIndex(std::vector<std::pair<std::string_view, int>> names)
    : sorted_(std::move(names)) {
  std::sort(sorted_.begin(), sorted_.end());
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (const std::string& name : names) sorted_.emplace_back(name, sorted_.size());
  std::sort(sorted_.begin(), sorted_.end());
}

std::vector<int> NameIndex::find(const std::string& pattern) const {
  const auto first_from = [&](std::string_view name) {
    return std::lower_bound(sorted_.begin(), sorted_.end(), std::pair(name, 0));
  };
  std::vector<int> found;
  for (auto next = first_from(pattern); next != sorted_.end() && next->first == pattern; ++next) {
    found.push_back(next->second);
  }
  if (!found.empty() || !is_pattern(pattern)) return found;
  const std::string start = pattern.substr(0, pattern.find_first_of("*?[\\"));
  for (auto next = first_from(start); next != sorted_.end() && next->first.starts_with(start);
       ++next) {
    if (fnmatch(pattern.c_str(), std::string(next->first).c_str(), 0) == 0)
      found.push_back(next->second);
  }
  return found;
}

}  // namespace credent::network_file
