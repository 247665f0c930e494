#pragma once

#include <string>

#include "host/world/answers.hpp"
#include "tools/python/bindings/options.hpp"
#include "tools/python/bindings/plain_values.hpp"

namespace credent::python {

// From JSON text.
[[nodiscard]] Scheme scheme_from(const std::string& json);
[[nodiscard]] Task task_from(const std::string& json);
[[nodiscard]] Attributes attributes_from(const std::string& json, const Scheme& scheme);

/// Names and beliefs, each in an instance of `wrapper`, which is the package's `Belief`.
[[nodiscard]] nb::dict attributes_dict(Attributes attributes, nb::handle wrapper);
[[nodiscard]] nb::dict shares_dict(std::span<const LabelShare> shares);

/// An event or answer as plain values.
template <class T>
[[nodiscard]] nb::object values_of(const T& item) {
  ValueWriter writer;
  write_item(writer, item);
  return writer.done();
}

}  // namespace credent::python
