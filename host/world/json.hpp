#pragma once

// The JSON of the world model: a tree to read and a writer of text, both fast enough for a log.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace credent {

/// A value of a `JsonParser`'s last document. The `as_` members throw InvalidArgument, naming
/// `key`, where the value has another shape. Numbers are finite and text is valid UTF-8.
struct JsonValue {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  /// 0 or 1 for a boolean.
  double number = 0;
  std::string_view text;
  /// The name of this member, or of the nearest member around it.
  std::string_view key;
  /// An array's elements or an object's members, in order. An object's keys are distinct.
  std::span<const JsonValue> items;

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
  /// An object's member, or null.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;
  [[nodiscard]] const JsonValue& at(std::string_view name) const;

  [[nodiscard]] bool as_boolean() const;
  [[nodiscard]] double as_number() const;
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] std::string_view as_string() const;
  [[nodiscard]] std::span<const JsonValue> as_array() const;
  [[nodiscard]] std::span<const JsonValue> as_object() const;
  /// Requires an object with no other keys than these.
  void expect_keys(std::initializer_list<std::string_view> known) const;

  /// Throws InvalidArgument: "KEY": message.
  [[noreturn]] void fail(std::string_view message) const;
};

/// Keeps its memory between documents. Each thread needs its own.
class JsonParser {
 public:
  static constexpr int max_depth = 32;

  JsonParser();
  JsonParser(const JsonParser&) = delete;
  JsonParser& operator=(const JsonParser&) = delete;
  ~JsonParser();

  /// The result is valid until the next call. Throws InvalidArgument with the cause.
  [[nodiscard]] const JsonValue& parse(std::string_view text);

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

/// Appends compact JSON to a string, and places the commas. Numbers read back exactly; one that is
/// not finite becomes null.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& text) : text_(&text) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& value(double number);
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool truth) { return raw(truth ? "true" : "false"); }
  template <std::integral T>
  JsonWriter& value(T number) {
    return integer(static_cast<std::int64_t>(number));
  }
  /// An array.
  JsonWriter& value(std::span<const double> numbers);
  JsonWriter& value(const JsonValue& tree);
  JsonWriter& null() { return raw("null"); }
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  template <class T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

 private:
  JsonWriter& integer(std::int64_t number);
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  std::string* text_;
  bool needs_comma_ = false;
};

}  // namespace credent
