// The linker's --wrap sends calls here, which works under the sanitizers too.

#include "tests/filter/allocations.hpp"

#include <cstddef>

namespace {
thread_local std::int64_t allocation_count = 0;
}

std::int64_t credent::test::allocations() { return allocation_count; }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t bytes);
void* __real__Znwm(std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) {
  ++allocation_count;
  return __real_malloc(bytes);
}

void* __wrap_calloc(std::size_t count, std::size_t bytes) {
  ++allocation_count;
  return __real_calloc(count, bytes);
}

void* __wrap__Znwm(std::size_t bytes) {
  ++allocation_count;
  return __real__Znwm(bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
