// Compiled once per instruction set, like each family's file.

#include "kernels/cpu/launch.hpp"

#include "kernels/args/all.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

template <class... Family>
void select_family(List<Family...> /*unused*/, int kernel, const void* args, Workers& workers) {
  ((in_family<Family>(kernel) ? launch_in<Family>(kernel, args, workers) : void()), ...);
}

}  // namespace

void launch(int kernel, const void* args, Workers& workers) {
  select_family(Families{}, kernel, args, workers);
}

}  // namespace credent::kernels::CREDENT_TARGET
