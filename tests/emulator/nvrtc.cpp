// NVRTC by the host's compiler, which sees only the headers that it is handed. Machine code is the
// address of a loaded library, and the one kind of kernel takes a `ProgramData`.

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "kernels/args/program.hpp"

struct EmulatedProgram {
  std::map<std::string, std::string> files;
  std::string log;
  void* library = nullptr;
};

namespace {

/// What NVRTC has built in.
constexpr const char* prelude = R"(#define __global__
#define __launch_bounds__(...)
struct dim3 { unsigned x, y, z; };
extern "C" {
const dim3* indices[3];
float fmaf(float, float, float), fmaxf(float, float), atan2f(float, float), powf(float, float);
float sqrtf(float), exp2f(float), asinf(float), acosf(float), atanf(float), sinhf(float);
float coshf(float), tanhf(float), erff(float);
double fma(double, double, double), fmax(double, double), sqrt(double);
}
#define threadIdx (*indices[0])
#define blockIdx (*indices[1])
#define blockDim (*indices[2])
)";

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
nvrtcResult nvrtcVersion(int* major, int* minor) {
  // No toolkit has this version, so no real built-ins are loaded.
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* capabilities) {
  *capabilities = 90;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int headers, const char* const* texts, const char* const* names) {
  *program = new EmulatedProgram{{{"program.cpp", std::string(prelude) + source}}};
  for (int i = 0; i < headers; ++i) (*program)->files[names[i]] = texts[i];
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int /*count*/,
                                const char* const* /*options*/) {
  namespace fs = std::filesystem;
  std::string name = "/tmp/credent-nvrtc-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return NVRTC_ERROR_COMPILATION;
  const fs::path folder = name;
  for (const auto& [file, text] : program->files) {
    fs::create_directories((folder / file).parent_path());
    std::ofstream(folder / file) << text;
  }
  // CREDENT_SANITIZED stops forced inlining, which would take several times as long to compile.
  const std::string command =
      "cd " + name +
      " && " CREDENT_HOST_COMPILER
      " -std=c++20 -O1 -ffp-contract=off"
      " -fno-math-errno -fno-semantic-interposition -fvisibility-inlines-hidden -nostdinc -I."
      " '-D__builtin_assume_aligned(p,n)=((long)(p)%(n)?(__builtin_trap(),nullptr):(void*)(p))'"
      " -DCREDENT_TARGET=gpu -DCREDENT_SANITIZED -fPIC -shared -nostdlib program.cpp -o program.so"
      " >log 2>&1";
  if (std::system(command.c_str()) == 0) {
    program->library = dlopen((folder / "program.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  std::ifstream log(folder / "log");
  program->log.assign(std::istreambuf_iterator<char>(log), {});
  fs::remove_all(folder);
  return program->library != nullptr ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
  *size = program->log.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  std::memcpy(log, program->log.c_str(), program->log.size() + 1);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram /*program*/, std::size_t* size) {
  *size = sizeof(void*);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  std::memcpy(image, &program->library, sizeof(void*));
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, std::size_t* size) {
  return nvrtcGetCUBINSize(program, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* image) { return nvrtcGetCUBIN(program, image); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  std::memcpy(module, image, sizeof(void*));
  auto* indices = static_cast<const dim3**>(dlsym(*module, "indices"));
  if (indices == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  indices[0] = &threadIdx;
  indices[1] = &blockIdx;
  indices[2] = &blockDim;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = static_cast<CUfunction>(dlsym(module, name));
  return *function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned /*shared_bytes*/, CUstream stream, void** parameters,
                        void** /*extra*/) {
  using credent::kernels::ProgramData;
  const cudaLaunchConfig_t config{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, stream};
  return static_cast<CUresult>(cudaLaunchKernelEx(&config,
                                                  reinterpret_cast<void (*)(ProgramData)>(function),
                                                  *static_cast<const ProgramData*>(parameters[0])));
}
// NOLINTEND(readability-identifier-naming)
