#include <locale>
#include <set>
#include <sstream>

#include "credent/core/error.hpp"
#include "kernels/cuda/program_compiler.hpp"

namespace credent::kernels::gpu {
namespace {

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
  if (code.count > max_compiled_instructions) {
    throw DeviceError("the system's equations take over " +
                      std::to_string(max_compiled_instructions) +
                      " operations, too many to compile for a GPU; use --device cpu");
  }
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

}  // namespace credent::kernels::gpu
