#pragma once

// Networks in files. docs/reference/networks.md describes the formats.

#include <string>

#include "credent/intent/network.hpp"

namespace credent {

/// Reads YAML, BIF, XMLBIF or Hugin's .net, told apart by content, plain or compressed; "-" is
/// standard input. Throws InvalidArgument with the file, the line or node, and the cause.
[[nodiscard]] Network read_network(const std::string& path);

/// As `read_network`, from text. `source` names it in messages, and model files that it mentions
/// are looked for beside `source`.
[[nodiscard]] Network parse_network(const std::string& text, const std::string& source = "network");

enum class NetworkFormat {
  /// Holds every network, and needs no other file.
  yaml,
  /// Holds discrete networks without arcs across slices.
  bif,
  /// A drawing of the graph, for `dot`.
  graphviz,
};

/// Throws InvalidArgument, naming a node, if the format cannot hold the network.
[[nodiscard]] std::string format_network(const Network& network,
                                         NetworkFormat format = NetworkFormat::yaml);

/// By the extension: .bif; .dot or .gv; otherwise YAML.
[[nodiscard]] NetworkFormat network_format_of(const std::string& path);

}  // namespace credent
