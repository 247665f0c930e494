#pragma once

// A GPU faults on a load that is less aligned than the kernel promised, and a CPU rarely does. The
// build puts this before each of the plug-in's sources, so that every such promise is checked.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace credent::emulator {

[[noreturn, gnu::cold, gnu::noinline]] inline void misaligned() {
  std::fputs("emulated GPU: misaligned address\n", stderr);
  std::abort();
}

[[gnu::always_inline]] inline void* checked_alignment(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) misaligned();
  return const_cast<void*>(address);
}

}  // namespace credent::emulator

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
#define __builtin_assume_aligned(address, bytes) \
  credent::emulator::checked_alignment(address, bytes)
