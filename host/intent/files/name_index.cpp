#include "host/intent/files/name_index.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace credent::network_file {

NameIndex::NameIndex(std::vector<std::pair<std::string_view, int>> names)
    : sorted_(std::move(names)) {
  index();
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (const std::string& name : names) sorted_.emplace_back(name, sorted_.size());
  index();
}

void NameIndex::index() {
  // A merge sort makes use of the runs in which names are counted out.
  std::stable_sort(sorted_.begin(), sorted_.end(), [](const auto& a, const auto& b) {
    const int order = a.first.compare(b.first);
    return order != 0 ? order < 0 : a.second < b.second;
  });
  firsts_ = NameTable(sorted_.size());
  for (int i = 0; i < std::ssize(sorted_); ++i) {
    firsts_.add(i, [this](int own) { return sorted_[own].first; });
  }
}

std::vector<int> NameIndex::find(const std::string& pattern) const {
  std::vector<int> found;
  const int first = firsts_.find(pattern, [this](int own) { return sorted_[own].first; });
  for (int i = first; i >= 0 && i < std::ssize(sorted_) && sorted_[i].first == pattern; ++i) {
    found.push_back(sorted_[i].second);
  }
  if (!found.empty() || !is_pattern(pattern)) return found;
  const std::string start = pattern.substr(0, pattern.find_first_of("*?[\\"));
  const bool takes_all = start.size() + 1 == pattern.size();
  for (auto next =
           std::lower_bound(sorted_.begin(), sorted_.end(), std::pair(std::string_view(start), 0));
       next != sorted_.end() && next->first.starts_with(start); ++next) {
    if (takes_all || fnmatch(pattern.c_str(), std::string(next->first).c_str(), 0) == 0)
      found.push_back(next->second);
  }
  return found;
}

}  // namespace credent::network_file
