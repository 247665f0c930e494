#pragma once

#include "host/mixture/foreign_rows.hpp"
#include "tools/python/bindings/engine.hpp"

namespace credent::python {

/// The model and its summary from rows on the engine's device, or None if `fit_in_place` gives up.
[[nodiscard]] nb::object fit_foreign(Engine& engine, ForeignRows rows, const nb::dict& given);

}  // namespace credent::python
