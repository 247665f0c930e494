// Draws as the thesis does: discrete nodes are boxes, continuous ones ellipses.

#include <fmt/core.h>

#include "host/intent/files/formats.hpp"

namespace credent::network_file {
namespace {

/// Graphviz reads "&amp;" and its like in any label.
std::string dot_label(std::string_view name) {
  std::string text;
  for (const char letter : name) text += letter == '&' ? "&amp;" : std::string(1, letter);
  return in_quotes(text);
}

}  // namespace

std::string write_graphviz(const Network& network) {
  std::string text = "digraph {\n";
  for (int node = 0; node < network.size(); ++node) {
    text += fmt::format("  n{} [label={}, shape={}{}];\n", node, dot_label(network.name(node)),
                        network.discrete(node) ? "box" : "ellipse",
                        node == network.target() ? ", style=bold" : "");
  }
  for (int index = 0; const Fragment& fragment : network.fragments()) {
    text += fmt::format("  subgraph cluster_{} {{ color=gray;", index++);
    for (int i = 0; i < fragment.count; ++i) text += fmt::format(" n{};", fragment.first + i);
    text += " }\n";
  }
  for (int node = 0; node < network.size(); ++node) {
    for (const Parent& parent : network.parents(node)) {
      text += fmt::format(
          "  n{} -> n{}{};\n", parent.node, node,
          parent.previous ? " [style=dashed, constraint=false, label=\"previous\"]" : "");
    }
  }
  return text + "}\n";
}

}  // namespace credent::network_file
