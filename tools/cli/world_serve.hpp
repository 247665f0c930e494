#pragma once

#include "tools/cli/session.hpp"

namespace credent::cli {

[[nodiscard]] std::unique_ptr<Command> world_serve_command();
[[nodiscard]] std::unique_ptr<Command> world_export_command();

}  // namespace credent::cli
