#pragma once

// The exact state of the world model's parts, as bytes.

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {

template <class T>
concept StateScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Appends to a string.
class StateWriter {
 public:
  explicit StateWriter(std::string& bytes) : bytes_(&bytes) {}

  template <StateScalar T>
  StateWriter& put(T value) {
    bytes_->append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
  /// As one `put` after the other, but faster.
  template <StateScalar... T>
  StateWriter& put_all(T... values) {
    char bytes[(sizeof(T) + ...)];
    char* end = bytes;
    ((std::memcpy(end, &values, sizeof values), end += sizeof values), ...);
    bytes_->append(bytes, sizeof bytes);
    return *this;
  }
  StateWriter& put_count(std::size_t count) { return put(static_cast<std::uint32_t>(count)); }
  StateWriter& put_text(std::string_view text) {
    put_count(text.size()).bytes_->append(text);
    return *this;
  }
  /// Scalars that lie side by side, as in a std::vector or an Eigen matrix, with their count.
  template <class List>
  StateWriter& put_list(const List& list) {
    static_assert(StateScalar<std::remove_cvref_t<decltype(*list.data())>>);
    const auto count = static_cast<std::size_t>(list.size());
    put_count(count).bytes_->append(reinterpret_cast<const char*>(list.data()),
                                    count * sizeof(*list.data()));
    return *this;
  }

 private:
  std::string* bytes_;
};

/// Takes values in the order in which they were put. Throws InvalidArgument past the end.
class StateReader {
 public:
  explicit StateReader(std::string_view bytes) : bytes_(bytes) {}

  template <StateScalar T>
  [[nodiscard]] T get() {
    const std::string_view bytes = take(sizeof(T));
    if constexpr (std::is_same_v<T, bool>) require(bytes[0] == 0 || bytes[0] == 1);
    T value{};
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  template <StateScalar T>
  StateReader& get(T& value) {
    value = get<T>();
    return *this;
  }
  /// Of items that take at least a byte each.
  [[nodiscard]] std::size_t get_count() {
    const std::size_t count = get<std::uint32_t>();
    require(count <= bytes_.size());
    return count;
  }
  [[nodiscard]] std::string_view get_text() { return take(get_count()); }
  template <StateScalar T>
  [[nodiscard]] std::vector<T> get_list() {
    const std::string_view bytes = take(get_count() * sizeof(T));
    std::vector<T> list(bytes.size() / sizeof(T));
    if (!list.empty()) std::memcpy(list.data(), bytes.data(), bytes.size());
    return list;
  }

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }
  static void require(bool sound) {
    if (!sound) throw InvalidArgument("the saved state of the world model is damaged");
  }

 private:
  std::string_view take(std::size_t count) {
    require(count <= bytes_.size());
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  std::string_view bytes_;
};

}  // namespace credent
