// Libraries that the program must refuse to use as its plug-in. The build picks the fault.

#include "kernels/args/all.hpp"
#include "kernels/cuda/plugin.hpp"

namespace credent::kernels {

#if defined(CREDENT_OF_OTHER_VERSION)
constexpr Plugin faulty{.version = plugin_version + 1, .kernel_hash = plugin_kernel_hash};
#else
constexpr Plugin faulty{.version = plugin_version, .kernel_hash = plugin_kernel_hash + 1};
#endif

#if !defined(CREDENT_WITHOUT_ENTRY)
const Plugin* credent_plugin() { return &faulty; }
#endif

}  // namespace credent::kernels
