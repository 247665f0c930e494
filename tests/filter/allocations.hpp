#pragma once

#include <cstdint>

namespace credent::test {

/// Calls so far, on this thread, of malloc and operator new from the test and credent's libraries.
/// The program links `credent_allocation_counter`.
[[nodiscard]] std::int64_t allocations();

}  // namespace credent::test
