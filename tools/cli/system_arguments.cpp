#include "tools/cli/system_arguments.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"

namespace credent::cli {

void SystemArguments::declare(Arguments& arguments) {
  arguments.file("SYSTEM", path_, "A system file");
  arguments.option("--set A=1,B=2", settings_, "Other values for the system's parameters");
}

System SystemArguments::load() const {
  Parameters overrides;
  for (const std::string& setting : settings_) {
    const std::size_t sign = setting.find('=');
    try {
      if (sign == std::string::npos) throw InvalidArgument("write it as NAME=VALUE");
      parse_value(setting.substr(sign + 1), overrides[setting.substr(0, sign)]);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("--set {}: {}", setting, error.what()));
    }
  }
  return load_system(path_, overrides);
}

}  // namespace credent::cli
