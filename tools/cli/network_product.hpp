#pragma once

#include "credent/intent/network_file.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Writes the text of a network to the output, or into the report where both would go to standard
/// output.
void write_network_text(Session& session, Report& report, const std::string& text);

}  // namespace credent::cli
