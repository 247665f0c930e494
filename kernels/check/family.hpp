#pragma once

// The definition of `family_entries`, which the file with a family's checks instantiates.

#include "kernels/check/entries.hpp"

namespace credent::kernels::check {

template <template <class> class Kernel, class T>
Entry entry_of(const Kernel<T>* /*unused*/) {
  using Own = Check<Kernel<T>>;
  return {std::string(Own::name) + (sizeof(T) == 4 ? " float32" : " float64"),
          Own::roundings * std::numeric_limits<T>::epsilon(), Own::run};
}

template <class... Args>
std::vector<Entry> entries_of(List<Args...> /*unused*/) {
  return {entry_of(static_cast<const Args*>(nullptr))...};
}

template <class Family>
std::vector<Entry> family_entries() {
  return entries_of(typename Family::Kernels{});
}

}  // namespace credent::kernels::check
