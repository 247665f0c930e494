#include "host/intent/exact/loop_choice.hpp"

#include <cstdlib>

#include "host/intent/exact/point_loops.hpp"
#include "host/intent/exact/slice.hpp"
#include "kernels/cpu/cpu_device.hpp"

std::string credent::exact::host_instruction_set() {
  const char* chosen = std::getenv("CREDENT_ISA");
  std::string name;
  for (const kernels::InstructionSet& set : kernels::instruction_sets()) {
    if (set.runs_here && (name.empty() || (chosen != nullptr && set.name == chosen)))
      name = set.name;
  }
  return name;
}

CREDENT_CHOOSE_LOOPS(credent::exact::VectorLoops, credent::exact::vector_loops, exact_loops)
CREDENT_CHOOSE_LOOPS(credent::exact::PointLoops, credent::exact::point_loops, point_table)
