#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/filter/equations/expression.hpp"
#include "host/filter/equations/parser.hpp"
#include "host/filter/system_file/document.hpp"

namespace credent::system_file {

using equations::Expression;
using equations::Graph;
using equations::Node;
using equations::Op;
using equations::Symbol;
using equations::Usage;

inline constexpr Usage constants_only{0, "this must be a constant"};

/// The names that a file has declared so far, and the graph of all its expressions.
class Scope {
 public:
  /// Knows t, dt and pi.
  Scope();

  [[nodiscard]] Graph& graph() { return *graph_; }
  [[nodiscard]] std::shared_ptr<const Graph> shared_graph() const { return graph_; }
  [[nodiscard]] Expression at(Node node) { return {graph_.get(), node}; }
  [[nodiscard]] bool knows(const std::string& name) const { return symbols_.contains(name); }

  /// Refuses what is no name or is taken. The symbol is `prefix` and then the name.
  void declare(const Entry& name, Symbol symbol, const std::string& prefix = "");

  [[nodiscard]] Symbol parse(const Entry& entry, const Usage& usage);
  [[nodiscard]] double number(const Entry& entry);
  [[nodiscard]] double positive(const Entry& entry);
  /// What all expressions since the last call mention.
  unsigned take_mentions();

 private:
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  equations::Symbols symbols_;
  unsigned mentions_ = 0;
};

/// The file that `entry` names, found from the system file's folder.
[[nodiscard]] std::string path_of(const Entry& entry);

/// Runs `work`, and blames `entry` for any InvalidArgument.
template <class Work>
auto blaming(const Entry& entry, const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    entry.fail(error.what());
  }
}

}  // namespace credent::system_file
