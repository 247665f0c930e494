#pragma once

// From a program's instructions to machine code. None of it needs a GPU or its driver.

#include <span>
#include <string>

#include "kernels/args/program.hpp"

namespace credent::kernels::gpu {

inline constexpr const char* program_kernel_name = "run_program";
inline constexpr int program_block_threads = 128;
/// Each thread takes one pack.
inline constexpr int program_block_particles = 4 * program_block_threads;
static_assert(particle_tile % program_block_particles == 0);

inline constexpr int max_compiled_instructions = 10'000;

/// CUDA source of a kernel that takes a `ProgramData`. Only whole numbers go into it. Throws
/// DeviceError beyond `max_compiled_instructions`.
[[nodiscard]] std::string program_source(const LaneCode& code);

/// Machine code for that compute capability, such as 90, or PTX for one that NVRTC does not know.
/// Loads NVRTC on first use, and throws DeviceError without it.
[[nodiscard]] std::string compile_program(const std::string& source, int capability);

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

/// kernels/body/program.hpp and all that it includes. The build generates the definition.
[[nodiscard]] std::span<const EmbeddedHeader> program_headers();

}  // namespace credent::kernels::gpu
