#include "kernels/check/entries.hpp"

#include "kernels/args/all.hpp"

namespace credent::kernels::check {
namespace {

template <class... Family>
std::vector<Entry> joined_entries(List<Family...> /*unused*/) {
  std::vector<Entry> all;
  for (const std::vector<Entry>& own : {family_entries<Family>()...}) {
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace

KernelCheck Entry::verdict(Device& device, const std::vector<Size>& sizes) const {
  Trial trial(device);
  for (const Size& size : sizes) {
    run(trial, size);
    trial.clear();
  }
  return {name, trial.error(), tolerance, trial.error() <= tolerance, trial.digest()};
}

std::vector<Entry> kernel_entries() { return joined_entries(Families{}); }

}  // namespace credent::kernels::check
