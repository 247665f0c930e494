// A C++ model's CUDA kernels, inside the emulated plug-in and exported under the model's name.

#include "kernels/model/on_gpu.cu"  // NOLINT(bugprone-suspicious-include)

extern "C" [[gnu::visibility("default")]] int CREDENT_MODEL_NAME(void* stream, const void* launch) {
  return credent::kernels::gpu::CREDENT_MODEL_NAME::enqueue(stream, launch);
}
