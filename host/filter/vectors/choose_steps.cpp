#include <cstdlib>
#include <string>

#include "host/filter/vectors/vector_steps.hpp"
#include "kernels/cpu/cpu_device.hpp"

#define CREDENT_DECLARE_STEPS(set)          \
  namespace credent::kernels::set {         \
  extern const vectors::Steps filter_steps; \
  }
#if defined(__aarch64__)
CREDENT_DECLARE_STEPS(neon)
#else
CREDENT_DECLARE_STEPS(avx512)
CREDENT_DECLARE_STEPS(avx2)
CREDENT_DECLARE_STEPS(sse2)
#endif
#undef CREDENT_DECLARE_STEPS

namespace credent::vectors {

const Steps& steps_for([[maybe_unused]] const char* instruction_set) {
#if defined(__aarch64__)
  return kernels::neon::filter_steps;
#else
  std::string name;
  for (const kernels::InstructionSet& set : kernels::instruction_sets()) {
    if (set.runs_here && (name.empty() || set.name == instruction_set)) name = set.name;
  }
  if (name == "avx512") return kernels::avx512::filter_steps;
  return name == "avx2" ? kernels::avx2::filter_steps : kernels::sse2::filter_steps;
#endif
}

const Steps& steps() {
  static const Steps& chosen = []() -> const Steps& {
    const char* name = std::getenv("CREDENT_ISA");
    return steps_for(name == nullptr ? "" : name);
  }();
  return chosen;
}

}  // namespace credent::vectors
