// The interpreter. Each instruction runs over a block of particles, which pays for its dispatch.

#include "kernels/body/program.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

/// A few dozen registers of this many particles fit the first-level cache.
constexpr int block_size = 256;

using Group = Floats<4>;

/// Where the operands of one block lie.
class Block {
 public:
  Block(const RunProgram<float>& program, float* registers, std::int64_t first)
      : program_(program),
        first_(first),
        starts_{registers, program.data.pass.states + first,
                program.data.pass.log_likelihoods == nullptr
                    ? nullptr
                    : program.data.pass.log_likelihoods + first,
                static_cast<const float*>(program.data.pass.constants), program.data.tables},
        steps_{block_size, program.data.pass.stride, 0, 1, 1} {}

  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] const RunProgram<float>& program() const { return program_; }

  [[nodiscard]] const float* address(Operand operand) const {
    const auto space = static_cast<int>(operand.space);
    return starts_[space] + operand.index * steps_[space];
  }
  [[nodiscard]] float* target(Operand operand) const {
    return const_cast<float*>(address(operand));
  }

 private:
  const RunProgram<float>& program_;
  std::int64_t first_;
  const float* starts_[5];
  std::int64_t steps_[5];
};

class Reader {
 public:
  CREDENT_FN Reader(const Block& block, Operand operand)
      : numbers_(block.address(operand)), shared_(operand.space >= Space::constants) {}

  CREDENT_FN Group operator[](int i) const {
    return shared_ ? Group(*numbers_) : Group::load(numbers_ + i);
  }

 private:
  const float* numbers_;
  bool shared_;
};

template <Op op>
void run_function(const Block& block, const Instruction& instruction) {
  const Reader a(block, instruction.a);
  const Reader b(block, op >= Op::add ? instruction.b : instruction.a);
  const Reader c(block, op >= Op::select ? instruction.c : instruction.a);
  float* result = block.target(instruction.result);
  for (int i = 0; i < block_size; i += Group::size) operate<op>(a[i], b[i], c[i]).store(result + i);
}

template <Op op>
void run_draw(const Block& block, const Instruction& instruction) {
  // As many generators in flight as the registers hold.
  using V = Pack<CREDENT_VECTOR_BYTES == 64 ? 4 : 2>;
  float* result = block.target(instruction.result);
  for (int n = 0; n < block_size / V::size; ++n) {
    const std::int64_t item = pack_item<V>(n);
    const PackNoise<V> noise(*block.program().data.pass.key, block.first() + item);
    store_pack(
        op == Op::normal_draw ? noise.normal(instruction.count) : noise.uniform(instruction.count),
        result + item);
  }
}

void run_lookup(const Block& block, const Instruction& instruction) {
  const Reader position(block, instruction.a);
  const float* table = block.address(instruction.table);
  float* result = block.target(instruction.result);
  for (int i = 0; i < block_size; i += Group::size) {
    lookup(table, instruction.count, position[i]).store(result + i);
  }
}

void run_terms(const Block& block, const Instruction& instruction) {
  const Operand* arguments = block.program().code.arguments + instruction.first_argument;
  const bool picks = instruction.op == Op::pick_term;
  const Reader b(block, picks ? instruction.b : arguments[0]);
  const Reader c(block, picks ? instruction.c : arguments[0]);
  const float* records = block.address(instruction.table);
  float* result = block.target(instruction.result);
  with_shape<false, max_term_dimension>(instruction.dimension, [&](auto shape) {
    for (int i = 0; i < block_size; i += Group::size) {
      Point<Group, decltype(shape)> point;
      for (int j = 0; j < shape.dimension(); ++j) point.x[j] = Reader(block, arguments[j])[i];
      over_terms(instruction.op, shape, records, instruction.count, point, b[i], c[i])
          .store(result + i);
    }
  });
}

using Handler = void (*)(const Block&, const Instruction&);

template <Op op>
constexpr Handler handler_of() {
  if constexpr (op >= Op::copy) return run_function<op>;
  if constexpr (op == Op::normal_draw || op == Op::uniform_draw) return run_draw<op>;
  return op == Op::lookup ? run_lookup : run_terms;
}

template <int... Ops>
void interpret(std::integer_sequence<int, Ops...> /*unused*/, const Block& block) {
  static constexpr Handler handlers[] = {handler_of<static_cast<Op>(Ops)>()...};
  const LaneCode code = block.program().code;
  for (int i = 0; i < code.count; ++i) {
    handlers[static_cast<int>(code.instructions[i].op)](block, code.instructions[i]);
  }
}

}  // namespace

template <>
struct Launcher<RunProgram<float>> {
  static void run(const RunProgram<float>& program, Workers& workers) {
    const auto work = [&](std::int64_t begin, std::int64_t end, double*) {
      auto* registers =
          static_cast<float*>(workers.scratch(sizeof(float) * block_size * program.code.registers));
      for (std::int64_t i = begin; i < end; ++i) {
        interpret(std::make_integer_sequence<int, operation_count>{},
                  Block(program, registers, program.data.pass.first + i * block_size));
      }
    };
    workers.for_each(program.data.pass.count / block_size, particle_chunk / block_size,
                     task_of(work));
  }
};

template void launch_in<ProgramKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
