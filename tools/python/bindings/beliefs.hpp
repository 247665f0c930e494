#pragma once

#include <string>

#include "credent/world/assessment.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

// From JSON text.
[[nodiscard]] Scheme scheme_from(const std::string& json);
[[nodiscard]] Task task_from(const std::string& json);
[[nodiscard]] Attributes attributes_from(const std::string& json, const Scheme& scheme);

/// Names and beliefs.
[[nodiscard]] nb::dict attributes_dict(const Attributes& attributes);
[[nodiscard]] nb::dict shares_dict(std::span<const LabelShare> shares);

}  // namespace credent::python
