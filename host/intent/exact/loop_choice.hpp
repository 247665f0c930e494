#pragma once

// Chooses among the copies of a table of loops that are compiled once for each instruction set.

#include <string>

namespace credent::exact {

/// That of CREDENT_ISA if it runs here, and otherwise the widest.
[[nodiscard]] std::string host_instruction_set();

}  // namespace credent::exact

/// Defines `function`, which gives the `Type` that each instruction set's file defines as `table`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CREDENT_DECLARE_LOOPS(set, Type, table) \
  namespace credent::kernels::set {             \
  extern const Type table;                      \
  }
#if defined(__aarch64__)
#define CREDENT_CHOOSE_LOOPS(Type, function, table) \
  CREDENT_DECLARE_LOOPS(neon, Type, table)          \
  const Type& function() { return credent::kernels::neon::table; }
#else
#define CREDENT_CHOOSE_LOOPS(Type, function, table)                              \
  CREDENT_DECLARE_LOOPS(avx512, Type, table)                                     \
  CREDENT_DECLARE_LOOPS(avx2, Type, table)                                       \
  CREDENT_DECLARE_LOOPS(sse2, Type, table)                                       \
  const Type& function() {                                                       \
    static const std::string set = credent::exact::host_instruction_set();       \
    static const Type& loops = set == "avx512" ? credent::kernels::avx512::table \
                               : set == "avx2" ? credent::kernels::avx2::table   \
                                               : credent::kernels::sse2::table;  \
    return loops;                                                                \
  }
#endif
// NOLINTEND(bugprone-macro-parentheses)
