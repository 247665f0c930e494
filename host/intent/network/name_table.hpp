#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace credent {

/// A hash table of positions by name. It keeps no names: `name_of(position)` gives them.
class NameTable {
 public:
  /// For up to so many.
  explicit NameTable(std::size_t count = 0) : slots_(std::bit_ceil(count * 3 / 2 + 1)) {}

  /// The position of that name, or -1.
  template <class Names>
  [[nodiscard]] int find(std::string_view name, const Names& name_of) const {
    return slots_[slot_of(name, hash_of(name), name_of)].position;
  }

  /// Returns `position`, unless the table has an earlier one of its name.
  template <class Names>
  int add(int position, const Names& name_of) {
    const std::uint32_t hash = hash_of(name_of(position));
    Slot& slot = slots_[slot_of(name_of(position), hash, name_of)];
    if (slot.position < 0) slot = {hash, position};
    return slot.position;
  }

 private:
  struct Slot {
    /// It spares most comparisons of names, which lie far apart.
    std::uint32_t hash = 0;
    int position = -1;
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
  }

  template <class Names>
  [[nodiscard]] std::size_t slot_of(std::string_view name, std::uint32_t hash,
                                    const Names& name_of) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash & mask;
    while (slots_[slot].position >= 0 &&
           (slots_[slot].hash != hash || name_of(slots_[slot].position) != name)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  std::vector<Slot> slots_;
};

}  // namespace credent
