#include "kernels/cuda/program_compiler.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <vector>

#include "kernels/cuda/library.hpp"

namespace credent::kernels::gpu {
namespace {

/// NVRTC has no standard library. This is as much of one as the bodies use.
constexpr const char* standard_library = R"(#pragma once
namespace std {
using uint8_t = unsigned char;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
template <bool, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <bool, class A> struct enable_if {};
template <class A> struct enable_if<true, A> { using type = A; };
template <bool C, class A> using enable_if_t = typename enable_if<C, A>::type;
template <class A, class B> inline constexpr bool is_same_v = false;
template <class A> inline constexpr bool is_same_v<A, A> = true;
template <class A> A&& declval();
}
)";

/// NVRTC opens its built-ins by name, and in CUDA 13.0 does not look beside itself. Opened from
/// here first, they are found where NVRTC was. If that fails, its own log says so later.
Library load_nvrtc() {
  Library nvrtc("nvrtc", CUDA_VERSION / 1000, NVRTC_ERROR_OUT_OF_MEMORY);
  int major = 0;
  int minor = 0;
  CREDENT_CALL(nvrtc, nvrtcVersion, &major, &minor);
  const std::string version = std::to_string(major) + "." + std::to_string(minor);
  dlopen(("libnvrtc-builtins.so." + version).c_str(), RTLD_NOW | RTLD_LOCAL);
  return nvrtc;
}

}  // namespace

std::string compile_program(const std::string& source, int capability) {
  static const Library nvrtc = load_nvrtc();
  int count = 0;
  CREDENT_CALL(nvrtc, nvrtcGetNumSupportedArchs, &count);
  std::vector<int> known(count);
  CREDENT_CALL(nvrtc, nvrtcGetSupportedArchs, known.data());
  // They ascend. A card runs the PTX of any older one.
  const auto later = std::upper_bound(known.begin() + 1, known.end(), capability);
  const bool exact = *std::prev(later) == capability;
  const std::string architecture = std::string("--gpu-architecture=") +
                                   (exact ? "sm_" : "compute_") + std::to_string(*std::prev(later));

  std::vector<const char*> names{"cstdint", "cmath", "type_traits", "utility"};
  std::vector<const char*> texts{standard_library};
  texts.resize(names.size(), "#include <cstdint>\n");
  for (const EmbeddedHeader& header : program_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  CREDENT_CALL(nvrtc, nvrtcCreateProgram, &program, source.c_str(), "program.cu",
               static_cast<int>(names.size()), texts.data(), names.data());
  const std::unique_ptr<nvrtcProgram, nvrtcResult (*)(nvrtcProgram*)> owner(
      &program, CREDENT_FIND(nvrtc, nvrtcDestroyProgram));

  const char* options[] = {architecture.c_str(),
                           "--std=c++20",
                           "--fmad=false",
                           "--device-as-default-execution-space",
                           "--disable-warnings",
                           "-DCREDENT_TARGET=gpu",
                           "-D__builtin_memcpy=memcpy"};
  std::size_t size = 0;
  if (CREDENT_FIND(nvrtc, nvrtcCompileProgram)(program, std::size(options), options) !=
      NVRTC_SUCCESS) {
    CREDENT_CALL(nvrtc, nvrtcGetProgramLogSize, program, &size);
    std::vector<char> log(size + 1);
    CREDENT_CALL(nvrtc, nvrtcGetProgramLog, program, log.data());
    throw DeviceError("NVRTC could not compile the system for the GPU; try --device cpu\n" +
                      std::string(log.data()).substr(0, 2000));
  }
  std::string image;
  if (exact) {
    CREDENT_CALL(nvrtc, nvrtcGetCUBINSize, program, &size);
    image.resize(size);
    CREDENT_CALL(nvrtc, nvrtcGetCUBIN, program, image.data());
  } else {
    CREDENT_CALL(nvrtc, nvrtcGetPTXSize, program, &size);
    image.resize(size);
    CREDENT_CALL(nvrtc, nvrtcGetPTX, program, image.data());
  }
  return image;
}

}  // namespace credent::kernels::gpu
