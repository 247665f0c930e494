#pragma once

// Dictionaries, lists, strings and numbers, from what writes JSON and to JSON text. All needs the
// GIL.

#include <nanobind/nanobind.h>

#include <concepts>
#include <span>
#include <string_view>
#include <vector>

namespace credent::python {

namespace nb = nanobind;

/// While one lives, making many objects does not set off one collection after another.
class PausedCollector {
 public:
  PausedCollector() = default;
  PausedCollector(const PausedCollector&) = delete;
  PausedCollector& operator=(const PausedCollector&) = delete;
  ~PausedCollector() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// A string that is mostly the very object of the last call with that text, and so has its hash.
[[nodiscard]] nb::object shared_text(std::string_view text);

/// Has the members of `JsonWriter`, and builds what `json.loads` would make of its text.
class ValueWriter {
 public:
  ValueWriter& begin_object() { return open(nb::dict()); }
  ValueWriter& end_object() { return close(); }
  ValueWriter& begin_array() { return open(nb::list()); }
  ValueWriter& end_array() { return close(); }
  ValueWriter& key(std::string_view name);

  ValueWriter& value(double number);
  ValueWriter& value(std::string_view text) { return add(shared_text(text)); }
  ValueWriter& value(bool truth) { return add(nb::bool_(truth)); }
  template <std::integral T>
  ValueWriter& value(T number) {
    return add(nb::int_(number));
  }
  ValueWriter& value(std::span<const double> numbers);
  ValueWriter& null() { return add(nb::none()); }

  template <class T>
  ValueWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  [[nodiscard]] nb::object done() const { return whole_; }

 private:
  ValueWriter& add(nb::handle item);
  ValueWriter& open(nb::handle container);
  ValueWriter& close();

  PausedCollector paused_;
  nb::object whole_;
  /// `whole_` owns them.
  std::vector<nb::handle> open_;
  nb::object key_;
};

/// The JSON of built-in values and of what has `tolist`; None for anything else, or unsound.
[[nodiscard]] nb::object plain_json(nb::handle value);

}  // namespace credent::python
