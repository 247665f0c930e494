#pragma once

// A YAML file as a tree whose entries know their place, and so can say what is wrong with them.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace credent::system_file {

inline constexpr std::size_t max_file_bytes = 1 << 20;

struct Source {
  std::string path;
  std::string text;
  /// The longest text that `read_document` takes.
  std::size_t max_bytes = max_file_bytes;
};

/// Members throw InvalidArgument, with file, line and column, where the entry has another shape.
struct Entry {
  enum class Kind { empty, scalar, list, mapping };

  const Source* source = nullptr;
  /// In the source's text.
  std::size_t offset = 0;
  Kind kind = Kind::empty;
  std::string text;
  /// A mapping's keys are distinct scalars, and match its `items`.
  std::vector<Entry> keys;
  std::vector<Entry> items;

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
  [[nodiscard]] int size() const { return static_cast<int>(items.size()); }

  [[noreturn]] void fail(std::string_view message) const;
  /// The same at a byte of `text`.
  [[noreturn]] void fail_within(std::size_t byte, std::string_view message) const;

  /// `what` completes "expected ...".
  [[nodiscard]] const std::string& scalar(std::string_view what) const;
  /// The items of a list. Anything else but an empty entry counts as a list of one.
  [[nodiscard]] std::span<const Entry> each() const;
  /// Requires a mapping, or an empty entry.
  void expect_mapping(std::string_view what) const;
  /// Requires a mapping with no other keys than these.
  void expect_keys(std::initializer_list<std::string_view> known) const;

  /// The value of a key, or null.
  [[nodiscard]] const Entry* find(std::string_view key) const;
  [[nodiscard]] const Entry& at(std::string_view key) const;
  /// The position of this scalar in `names`, which are those of `what`.
  [[nodiscard]] int position_in(std::span<const std::string> names, std::string_view what) const;
};

/// Without a byte-order mark, and with line ends, no-break spaces and minus signs as in ASCII.
[[nodiscard]] std::string plain_text(std::string_view text, std::size_t max_bytes = max_file_bytes);

/// The one document of `source`, which must outlive it, with its aliases expanded.
[[nodiscard]] Entry read_document(const Source& source);

}  // namespace credent::system_file
