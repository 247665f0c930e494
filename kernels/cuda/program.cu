#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/program_launch.hpp"

namespace credent::kernels::gpu {

template <class T>
struct Launcher<RunProgram<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const RunProgram<T>& program) {
    if constexpr (Fixed) launch_program(stream, program);
  }
};

CREDENT_LAUNCH_FAMILY(ProgramKernels);

}  // namespace credent::kernels::gpu
