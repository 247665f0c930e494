#include "kernels/args/limits.hpp"

#include <cmath>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {
namespace {

/// Exact in float32, and below 1 / 8.
Vector small_rates(std::int64_t count) {
  Vector values(padded(count));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i % 31 + 1) / 256;
  return values;
}

}  // namespace

template <class T>
struct Check<MultiplyAdds<T>> {
  static constexpr const char* name = "multiply-adds";
  static constexpr int steps = 3;
  static constexpr int roundings = 2 * steps + limit_chains;

  static void run(Trial& trial, const Size& size) {
    if (size.dimension > 1) return;
    const Vector in = small_rates(size.rows);
    std::vector<Expected> expected;
    for (const double rate : in) {
      const double total =
          (limit_chains * rate + triangle(limit_chains - 1)) * std::pow(1 + rate, steps);
      expected.push_back({total, total});
    }
    T* out = trial.output<T>(in.size());
    trial.device().run(MultiplyAdds<T>{trial.upload<T>(in), std::ssize(in), steps, out});
    trial.expect(trial.results(out, in.size()), expected);
  }
};

template <class T>
struct Check<MemoryPass<T>> {
  static constexpr const char* name = "memory pass";
  static constexpr int roundings = 1;

  static void run(Trial& trial, const Size& size) {
    if (size.dimension > 1) return;
    const Vector in = small_rates(size.rows);
    std::vector<Expected> expected;
    for (const double value : in) expected.push_back({3 * value, 1});
    T* out = trial.output<T>(in.size());
    const T* values = trial.upload<T>(in);
    trial.device().copy_within(out, values, in.size() * sizeof(T));
    trial.device().run(MemoryPass<T>{values, std::ssize(in), out});
    trial.expect(trial.results(out, in.size()), expected);
  }
};

template std::vector<Entry> family_entries<LimitKernels>();

}  // namespace credent::kernels::check
