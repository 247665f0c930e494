#pragma once

// Evidence on the nodes of a network, from the command line and from JSON.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "credent/intent/inference.hpp"

namespace credent::cli {

class Findings {
 public:
  /// `network` must outlive this.
  explicit Findings(const Network& network) : network_(network) {}

  /// NODE=STATE, NODE=X,Y or NODE~L,M. Throws InvalidArgument for that, as for a second finding on
  /// one node.
  void add_word(const std::string& word);
  /// An object with `hard`, which gives nodes a state or numbers, and `soft`.
  void add_file(const std::string& path);

  /// Sets `observed` and `evidence`.
  void declare(InferenceOptions& options) const;
  void enter(Inference& inference) const;
  /// Whether the node has a state, or all its numbers.
  [[nodiscard]] bool settles(int node) const;
  /// The columns of a continuous node that have no value.
  [[nodiscard]] std::vector<std::string> hidden_columns(int node) const;

 private:
  struct Finding {
    std::optional<int> state;
    bool soft = false;
    /// Likelihoods if `soft`. Otherwise NaN is missing.
    std::vector<double> numbers = {};
  };

  void add(int node, Finding finding);

  const Network& network_;
  std::map<int, Finding> findings_;
};

}  // namespace credent::cli
