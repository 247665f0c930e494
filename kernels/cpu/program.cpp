// The interpreter. Each instruction runs over a block of particles, which pays for its dispatch.

#include "kernels/body/program.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

/// Blocks are as long as leaves their registers in this much of the first-level cache.
constexpr int register_floats = 6144;
constexpr int shortest_block = 256;

using Group = Floats<4>;

/// Where the operands of one block lie.
class Block {
 public:
  Block(const RunProgram<float>& program, float* registers, std::int64_t first, int size)
      : program_(program),
        first_(first),
        size_(size),
        starts_{registers, program.data.pass.states + first,
                program.data.pass.log_likelihoods == nullptr
                    ? nullptr
                    : program.data.pass.log_likelihoods + first,
                static_cast<const float*>(program.data.pass.constants), program.data.tables},
        steps_{size, program.data.pass.stride, 0, 1, 1} {}

  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] int size() const { return size_; }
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
  int size_;
  const float* starts_[5];
  std::int64_t steps_[5];
};

bool is_shared(Operand operand) { return operand.space >= Space::constants; }

class Reader {
 public:
  CREDENT_FN Reader(const Block& block, Operand operand)
      : numbers_(block.address(operand)), shared_(is_shared(operand)) {}

  CREDENT_FN Group operator[](int i) const {
    return shared_ ? Group(*numbers_) : Group::load(numbers_ + i);
  }

 private:
  const float* numbers_;
  bool shared_;
};

/// The same for a number that is known to be shared, which then stays in a register.
struct SharedReader {
  Floats<1> number;

  CREDENT_FN Group operator[](int /*i*/) const {
    Group all;
    CREDENT_UNROLL
    for (auto& part : all.part) part = number.part[0];
    return all;
  }
};

struct OwnReader {
  const float* numbers;

  CREDENT_FN Group operator[](int i) const { return Group::load(numbers + i); }
};

template <Op op, class A, class B, class C>
CREDENT_FN void apply(const Block& block, const Instruction& instruction, A a, B b, C c) {
  float* result = block.target(instruction.result);
  for (int i = 0, size = block.size(); i < size; i += Group::size) {
    operate<op>(a[i], b[i], c[i]).store(result + i);
  }
}

template <Op op>
void run_function(const Block& block, const Instruction& instruction) {
  apply<op>(block, instruction, Reader(block, instruction.a),
            Reader(block, op >= Op::add ? instruction.b : instruction.a),
            Reader(block, op >= Op::select ? instruction.c : instruction.a));
}

/// Arithmetic is bound by its loads and stores, so it has a loop for each kind of operands.
template <Op op, class... Readers>
CREDENT_FN void run_arithmetic(const Block& block, const Instruction& instruction,
                               Readers... known) {
  constexpr int count = sizeof...(Readers);
  if constexpr (count == 3) {
    apply<op>(block, instruction, known...);
  } else if constexpr (count == 2 && op < Op::select) {
    apply<op>(block, instruction, known..., SharedReader{0.0F});
  } else {
    const Operand next = count == 0 ? instruction.a : count == 1 ? instruction.b : instruction.c;
    const float* numbers = block.address(next);
    if (is_shared(next))
      return run_arithmetic<op>(block, instruction, known..., SharedReader{*numbers});
    run_arithmetic<op>(block, instruction, known..., OwnReader{numbers});
  }
}

void run_uniform(const Block& block, const Instruction& instruction) {
  using V = Pack<2>;
  const NoiseKey key = *block.program().data.pass.key;
  const std::int64_t first = block.first();
  const auto draw = static_cast<std::uint32_t>(instruction.count);
  float* result = block.target(instruction.result);
  for (int n = 0, count = block.size() / V::size; n < count; ++n) {
    const std::int64_t item = pack_item<V>(n);
    store_pack(PackNoise<V>(key, first + item).uniform(draw), result + item);
  }
}

/// What `PackNoise::normal` gives. Two short loops take less of the instruction cache than one that
/// hides the latency of both.
void run_normal(const Block& block, const Instruction& instruction) {
  using V = Pack<1>;
  run_uniform(block, instruction);
  float* result = block.target(instruction.result);
  for (int n = 0, count = block.size() / V::size; n < count; ++n) {
    float* item = result + pack_item<V>(n);
    V pack = load_pack<V>(item);
    Floats<2> even;
    Floats<2> odd;
    CREDENT_UNROLL
    for (int p = 0; p < V::parts; ++p) (p % 2 == 0 ? even : odd).part[p / 2] = pack.part[p];
    box_muller(even, odd);
    CREDENT_UNROLL
    for (int p = 0; p < V::parts; ++p) pack.part[p] = (p % 2 == 0 ? even : odd).part[p / 2];
    store_pack(pack, item);
  }
}

void run_lookup(const Block& block, const Instruction& instruction) {
  const Reader position(block, instruction.a);
  const float* table = block.address(instruction.table);
  float* result = block.target(instruction.result);
  for (int i = 0; i < block.size(); i += Group::size) {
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
    for (int i = 0; i < block.size(); i += Group::size) {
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
  if constexpr ((op >= Op::add && op <= Op::divide) || op >= Op::multiply_add) {
    return run_arithmetic<op>;
  } else if constexpr (op >= Op::copy) {
    return run_function<op>;
  } else if constexpr (op == Op::normal_draw || op == Op::uniform_draw) {
    return op == Op::normal_draw ? run_normal : run_uniform;
  } else {
    return op == Op::lookup ? run_lookup : run_terms;
  }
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
    const int count = program.code.registers;
    int size = particle_tile;
    while (size > shortest_block && size * count > register_floats) size /= 2;
    const auto work = [&](std::int64_t begin, std::int64_t end, double*) {
      alignas(64) float stack[register_floats];
      float* registers = size * count <= register_floats
                             ? stack
                             : static_cast<float*>(workers.scratch(sizeof(float) * size * count));
      for (std::int64_t i = begin * particle_tile; i < end * particle_tile; i += size) {
        interpret(std::make_integer_sequence<int, operation_count>{},
                  Block(program, registers, program.data.pass.first + i, size));
      }
    };
    workers.for_each(program.data.pass.count / particle_tile, particle_chunk / particle_tile,
                     task_of(work));
  }
};

template void launch_in<ProgramKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
