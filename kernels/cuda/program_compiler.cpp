#include "kernels/cuda/program_compiler.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <set>
#include <sstream>
#include <type_traits>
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

std::ostream& operator<<(std::ostream& out, Operand operand) {
  switch (operand.space) {
    case Space::registers:
      return out << 'r' << operand.index;
    case Space::states:
      return out << 's' << operand.index;
    case Space::likelihood:
      return out << "likelihood";
    case Space::constants:
      return out << "constants[" << operand.index << ']';
    case Space::tables:
      return out << "data.tables[" << operand.index << ']';
    default:
      return out << "0.0F";
  }
}

void print(std::ostream& out, const Instruction& step, const Operand* arguments) {
  const int op = static_cast<int>(step.op);
  if (step.op == Op::log2_terms || step.op == Op::pick_term) {
    out << "  {\n    using S = Shape<" << step.dimension
        << ", true, false>;\n    Point<V, S> point;\n";
    for (int j = 0; j < step.dimension; ++j) {
      out << "    point.x[" << j << "] = " << arguments[step.first_argument + j] << ";\n";
    }
    out << "    " << step.result << " = over_terms<V>(Op(" << op << "), S{}, &" << step.table
        << ", " << step.count << ", point, " << step.b << ", " << step.c << ");\n  }\n";
    return;
  }
  out << "  " << step.result << " = ";
  if (step.op == Op::lookup) {
    out << "lookup<V>(&" << step.table << ", " << step.count << ", " << step.a;
  } else if (step.op < Op::copy) {
    out << "PackNoise<V>(*data.pass.key, item)."
        << (step.op == Op::normal_draw ? "normal(" : "uniform(") << step.count;
  } else {
    out << "operate<Op(" << op << "), V>(" << step.a << ", " << step.b << ", " << step.c;
  }
  out << ");\n";
}

}  // namespace

std::string program_source(const LaneCode& code) {
  std::set<int> read;
  std::set<int> written;
  bool weighs = false;
  const auto note = [&](Operand operand) {
    if (operand.space == Space::states && !written.contains(operand.index))
      read.insert(operand.index);
  };
  std::ostringstream body;
  body.imbue(std::locale::classic());
  for (const Instruction& step : std::span(code.instructions, code.count)) {
    for (const Operand operand : {step.a, step.b, step.c}) note(operand);
    for (int j = 0; j < step.dimension; ++j) note(code.arguments[step.first_argument + j]);
    if (step.result.space == Space::states) written.insert(step.result.index);
    weighs = weighs || step.result.space == Space::likelihood;
    print(body, step, code.arguments);
  }

  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "#include \"kernels/body/program.hpp\"\n"
      << "namespace credent::kernels::gpu {\n"
      << "extern \"C\" __global__ void __launch_bounds__(" << program_block_threads << ", 1) "
      << program_kernel_name << "(ProgramData data) {\n"
      << "  using V = Pack<1>;\n"
      << "  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;\n"
      << "  const std::int64_t item = data.pass.first + pack_item<V>(thread);\n"
      << "  const auto* constants = static_cast<const float*>(data.pass.constants);\n"
      << "  V likelihood;\n";
  for (int i = 0; i < code.registers; ++i) out << "  V r" << i << ";\n";
  for (const int j : read) {
    out << "  V s" << j << " = load_pack<V>(data.pass.states + " << j
        << " * data.pass.stride + item);\n";
  }
  for (const int j : written) {
    if (!read.contains(j)) out << "  V s" << j << ";\n";
  }
  out << body.str();
  for (const int j : written) {
    out << "  store_pack(s" << j << ", data.pass.states + " << j
        << " * data.pass.stride + item);\n";
  }
  if (weighs) out << "  store_pack(likelihood, data.pass.log_likelihoods + item);\n";
  out << "}\n}\n";
  return out.str();
}

std::string compile_program(const std::string& source, int capability) {
  static const Library nvrtc("nvrtc", CUDA_VERSION / 1000);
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

  const char* options[] = {architecture.c_str(), "--std=c++20", "--fmad=false",
                           "--device-as-default-execution-space", "-DCREDENT_TARGET=gpu"};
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
