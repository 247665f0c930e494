// This uses the driver's interface, since the runtime's loads modules only from CUDA 12.8 on.

#include "kernels/cuda/program_launch.hpp"

#include <cuda.h>

#include <map>
#include <mutex>
#include <string>

#include "kernels/cuda/library.hpp"
#include "kernels/cuda/program_compiler.hpp"

namespace credent::kernels::gpu {
namespace {

/// Numbers stay out of the source, so systems that differ only in those share a kernel. Modules
/// belong to the primary context, and last as long as it does.
CUfunction kernel_of(const Library& driver, const Stream& stream, const std::string& source) {
  static std::mutex mutex;
  static std::map<std::string, CUfunction> kernels;
  const std::lock_guard lock(mutex);
  CUfunction& kernel = kernels[source];
  if (kernel == nullptr) {
    std::string digits = stream.compute_capability();
    std::erase(digits, '.');
    const std::string image = compile_program(source, std::stoi(digits));
    CUmodule module = nullptr;
    CREDENT_CALL(driver, cuModuleLoadData, &module, image.c_str());
    CREDENT_CALL(driver, cuModuleGetFunction, &kernel, module, program_kernel_name);
  }
  return kernel;
}

}  // namespace

void launch_program(Stream& stream, const RunProgram<float>& program) {
  static const Library driver("cuda", 1, CUDA_ERROR_OUT_OF_MEMORY);
  CUfunction kernel = kernel_of(driver, stream, program_source(program.code));
  const auto blocks = static_cast<unsigned>(program.data.pass.count / program_block_particles);
  if (blocks == 0) return;
  ProgramData data = program.data;
  void* parameters[] = {&data};
  CREDENT_CALL(driver, cuLaunchKernel, kernel, blocks, 1, 1, program_block_threads, 1, 1, 0,
               stream.handle(), parameters, nullptr);
}

}  // namespace credent::kernels::gpu
