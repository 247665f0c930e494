#include "kernels/args/program.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {
namespace {

/// In the order of `Op`, from `copy` on.
Vector functions_of(double a, double b, double c) {
  const auto truth = [](bool fact) { return fact ? 1.0 : 0.0; };
  // clang-format off
  return {a, -a, std::abs(a), std::floor(a), std::remainder(a, 2 * std::numbers::pi), std::sqrt(a),
          std::exp(a), std::log(a), std::sin(a), std::cos(a), std::tan(a), std::asin(a),
          std::acos(a), std::atan(a), std::sinh(a), std::cosh(a), std::tanh(a), std::erf(a),
          a + b, a - b, a * b, a / b, std::atan2(a, b), std::pow(a, b), std::min(a, b),
          std::max(a, b), truth(a < b), truth(a <= b), truth(a == b), a != 0 ? b : c, a * b + c,
          a * b - c, c - a * b};
  // clang-format on
}

}  // namespace

/// One program with every function, a lookup, and terms of two dimensions. States 0 and 1 are its
/// operands, and each result becomes a further state.
template <>
struct Check<RunProgram<float>> {
  static constexpr const char* name = "RunProgram";
  static constexpr double roundings = 16;
  static constexpr int functions = operation_count - first_function;
  static constexpr int term_count = 11;

  static std::vector<Instruction> instructions() {
    const Operand a{Space::states, 0};
    const Operand b{Space::states, 1};
    const Operand c{Space::constants, 0};
    const Operand table{Space::tables, 0};
    const Operand total{Space::registers, 0};
    std::vector<Instruction> code;
    const auto result = [&] { return Operand{Space::states, 2 + static_cast<int>(code.size())}; };
    for (int op = first_function; op < operation_count; ++op) {
      code.push_back({static_cast<Op>(op), result(), a, b, c});
    }
    code.push_back({.op = Op::lookup, .result = result(), .a = a, .table = table, .count = 4});
    const Instruction pick{Op::pick_term, result(), {}, total, c, table, term_count, 0, 2};
    code.push_back({Op::log2_terms, total, {}, {}, {}, table, term_count, 0, 2});
    code.push_back(pick);
    code.push_back({Op::copy, {Space::likelihood}, total});
    return code;
  }

  static void run(Trial& trial, const Size& size) {
    if (size.dimension != 2 || size.diagonal) return;
    const std::int64_t count =
        std::min<std::int64_t>(padded(size.rows, particle_tile), 5 * particle_tile);
    const std::int64_t states = 2 + functions + 2;
    Vector values(states * count);
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] = i % 50 == 0 ? 0 : i % 2 == 0 ? trial.uniform(-1, 1) : trial.uniform(-7, 7);
      values[count + i] = i % 7 == 0 ? values[i] + (i % 50 == 0) : trial.uniform(-3, 3);
    }
    // Terms 2^(s − (a − μ)² / 4 − (a + b)² / 4), as s, the mean, the factor and padding.
    Vector records;
    for (int k = 0; k < term_count; ++k) {
      const double mean = trial.uniform(-5, 5);
      records.insert(records.end(), {trial.uniform(-2, 0), mean, -mean, 0.5, 0.5, 0.5, 0, 0});
    }
    const double c = trial.uniform(0.2, 0.8);

    const std::vector<Instruction> code = instructions();
    const Operand arguments[] = {{Space::states, 0}, {Space::states, 1}};
    const ParticlePass pass{
        trial.upload<float>(values), count, trial.output<float>(count), 0, count, nullptr,
        trial.upload<float>({c})};
    trial.device().run(RunProgram<float>{{code.data(), static_cast<int>(code.size()), arguments, 1},
                                         {pass, trial.upload<float>(records)}});
    std::vector<float> results(values.size());
    trial.device().copy_out(results.data(), pass.states, results.size() * sizeof(float));
    const Vector totals = trial.results(pass.log_likelihoods, count);

    for (std::int64_t i = 0; i < count; ++i) {
      const auto result = [&](int k) { return results[(2 + k) * count + i]; };
      const double a = results[i];
      const double b = results[count + i];
      const Vector expected = functions_of(a, b, c);
      for (int k = 0; k < functions; ++k) {
        // The tangent magnifies the error of its angle by 1 + tan².
        const double size_of = std::abs(expected[k]);
        const double scale = 1 + (first_function + k == int(Op::tan) ? size_of * size_of : size_of);
        trial.require(std::isnan(result(k)) == std::isnan(expected[k]));
        if (!std::isnan(expected[k])) trial.expect(result(k), {expected[k], scale});
      }
      trial.require(result(functions) == records[static_cast<int>(std::clamp(a, 0.0, 3.0))]);

      Vector sums{0};
      for (int k = 0; k < term_count; ++k) {
        const double gap = a - records[8 * k + 1];
        sums.push_back(sums.back() +
                       std::exp2(records[8 * k] - (gap * gap + (a + b) * (a + b)) / 4));
      }
      trial.expect(totals[i], {std::log2(sums.back()), 4 + std::abs(std::log2(sums.back()))});
      const auto picked =
          static_cast<std::size_t>(std::clamp<float>(result(functions + 1), 0, term_count - 1));
      trial.require(sums[picked] < (c + 1e-4) * sums.back() &&
                    sums[picked + 1] > (c - 1e-4) * sums.back());
    }
  }
};

template std::vector<Entry> family_entries<ProgramKernels>();

}  // namespace credent::kernels::check
