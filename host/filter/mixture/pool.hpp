#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace credent {

/// A list whose removed entries keep their memory for the next ones.
template <class Entry>
class Pool {
 public:
  Pool() = default;
  Pool(const Pool& other) : entries_(other.begin(), other.end()), size_(other.size_) {}
  Pool& operator=(const Pool& other) {
    if (this == &other) return *this;
    shorten(0);
    for (const Entry& entry : other) add() = entry;
    return *this;
  }
  ~Pool() = default;

  /// The new entry holds what an earlier one left. Others may move.
  Entry& add() {
    if (size_ == std::ssize(entries_)) entries_.emplace_back();
    return entries_[size_++];
  }
  void shorten(int size) { size_ = size; }
  /// Looks at the entries from `first` on, and keeps their order.
  template <class Predicate>
  void remove_if(const Predicate& unwanted, int first = 0) {
    int kept = first;
    for (int i = first; i < size_; ++i) {
      if (unwanted(entries_[i])) continue;
      if (i != kept) std::swap(entries_[kept], entries_[i]);
      ++kept;
    }
    size_ = kept;
  }
  void swap(Pool& other) noexcept {
    entries_.swap(other.entries_);
    std::swap(size_, other.size_);
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Entry& operator[](int i) { return entries_[i]; }
  const Entry& operator[](int i) const { return entries_[i]; }
  Entry* begin() { return entries_.data(); }
  Entry* end() { return begin() + size_; }
  [[nodiscard]] const Entry* begin() const { return entries_.data(); }
  [[nodiscard]] const Entry* end() const { return begin() + size_; }
  [[nodiscard]] std::span<Entry> from(int first) { return {begin() + first, end()}; }

 private:
  std::vector<Entry> entries_;
  int size_ = 0;
};

}  // namespace credent
