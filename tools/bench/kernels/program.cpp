#include "kernels/args/program.hpp"

#include <cstdint>
#include <iterator>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// A random walk of one state and the squared residual of its sine, on as many particles as there
/// are rows.
template <>
struct Case<kernels::RunProgram> {
  static constexpr const char* name = "RunProgram";
  static std::int64_t items(const Problem& problem) {
    return kernels::padded(problem.rows, kernels::particle_tile);
  }
  template <class T>
  static kernels::RunProgram<T> args(Workload<T>& work) {
    using kernels::Op;
    using kernels::Space;
    static constexpr kernels::Operand x{Space::states, 0};
    static constexpr kernels::Operand r{Space::registers, 0};
    static constexpr kernels::Instruction code[] = {
        {Op::normal_draw, r},
        {Op::multiply_add, x, r, {Space::constants, 0}, x},
        {Op::sin, r, x},
        {Op::subtract, r, r, {Space::constants, 1}},
        {Op::multiply, {Space::likelihood}, r, r}};
    const std::int64_t count = kernels::padded(work.rows().count, kernels::particle_tile);
    const kernels::ParticlePass pass{
        const_cast<T*>(work.upload(Eigen::VectorXd::Zero(count))),
        count,
        work.allocate(count),
        0,
        count,
        reinterpret_cast<const kernels::NoiseKey*>(work.upload(Eigen::VectorXd::Zero(4))),
        work.upload(Eigen::VectorXd{{0.01, 0.5}})};
    return {{code, std::size(code), nullptr, 1}, {pass, nullptr}};
  }
};

template std::vector<KernelCase> family_cases<kernels::ProgramKernels>();

}  // namespace credent::bench
