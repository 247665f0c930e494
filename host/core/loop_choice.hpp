#pragma once

// Chooses among the copies of a table of loops that are compiled once for each instruction set.

#include "host/core/widest.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CREDENT_DECLARE_LOOPS(set, Type, table) \
  namespace credent::kernels::set {             \
  extern const Type table;                      \
  }
#if defined(__aarch64__)
#define CREDENT_DECLARE_ALL_LOOPS(Type, table) CREDENT_DECLARE_LOOPS(neon, Type, table)
#define CREDENT_LOOPS_OF(lanes, table) credent::kernels::neon::table
#else
#define CREDENT_DECLARE_ALL_LOOPS(Type, table) \
  CREDENT_DECLARE_LOOPS(avx512, Type, table)   \
  CREDENT_DECLARE_LOOPS(avx2, Type, table)     \
  CREDENT_DECLARE_LOOPS(sse2, Type, table)
/// The copy for registers of this many float64 lanes.
#define CREDENT_LOOPS_OF(lanes, table)              \
  ((lanes) == 8   ? credent::kernels::avx512::table \
   : (lanes) == 4 ? credent::kernels::avx2::table   \
                  : credent::kernels::sse2::table)
#endif

/// Defines `function`, which gives the widest copy of `table`, and never allocates.
#define CREDENT_CHOOSE_LOOPS(Type, function, table) \
  CREDENT_DECLARE_ALL_LOOPS(Type, table)            \
  const Type& function() { return CREDENT_LOOPS_OF(credent::widest_lanes(), table); }
// NOLINTEND(bugprone-macro-parentheses)
