#pragma once

// A system's equations on particles. The CPU interprets the instructions, and a GPU compiles them.

#include "kernels/args/common.hpp"
#include "kernels/args/operations.hpp"
#include "kernels/args/particle_pass.hpp"

namespace credent::kernels {

/// The first three have a number for each particle, and the others one for all.
enum class Space : std::int32_t { registers, states, likelihood, constants, tables, none };

struct Operand {
  Space space = Space::none;
  std::int32_t index = 0;
};

/// The most dimensions of a program's Gaussian terms.
inline constexpr int max_term_dimension = 64;

/// result = op(a, b, c), where the result may be one of the operands. Beside the functions:
///
/// - `normal_draw` and `uniform_draw` give the particle's draw number `count`.
/// - `lookup` gives entry a of the `count` numbers from `table` on, or the nearest one.
/// - `log2_terms` gives log₂ of the sum of `count` full `Terms`, whose records start at `table`, at
///   the point whose coordinates are `dimension` of the program's arguments.
/// - `pick_term` gives the first of those terms at which their running sum exceeds c · 2^b.
struct Instruction {
  Op op = Op::copy;
  Operand result;
  Operand a;
  Operand b;
  Operand c;
  Operand table;
  std::int32_t count = 0;
  std::int32_t first_argument = 0;
  std::int32_t dimension = 0;
};

/// Unlike all other kernel arguments, this points to the host's memory.
struct LaneCode {
  const Instruction* instructions;
  int count;
  const Operand* arguments;
  int registers;
};

/// What a running program reaches. Its constants are float32.
struct ProgramData {
  ParticlePass pass;
  /// Aligned to 16 bytes.
  const float* tables;
};

/// A GPU compiles the code when it first meets it. A pass of no particles does only that.
template <class T>
struct RunProgram {
  LaneCode code;
  ProgramData data;
};

CREDENT_KERNEL_FAMILY(ProgramKernels, List<RunProgram<float>>);

}  // namespace credent::kernels
