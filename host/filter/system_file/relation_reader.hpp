#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/mixture/model.hpp"
#include "host/filter/relation.hpp"
#include "host/filter/system_file/scope.hpp"

namespace credent::system_file {

enum class Role { prior, transition, sensor };

/// Puts a relation together from the entries of a file.
class RelationReader {
 public:
  RelationReader(Scope& scope, Role role);

  /// The states or measured columns, in order.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Returns its position.
  int add_output(const std::string& name, Node equation);
  void add_to(int output, Node term);
  /// Gives one output normal noise of its own.
  void add_normal(int output, Node deviation);

  /// Reads `equations`, `model` and `noise`. A sensor's outputs come from there.
  void read(const Entry& entry);
  /// Reads one term or a list of them.
  void read_noise(const Entry& entry);
  /// The outputs that the entry's `on` lists, or else `otherwise`.
  [[nodiscard]] std::vector<int> outputs_on(const Entry& entry, std::vector<int> otherwise) const;
  /// An expression for each of `outputs`, from a list, a mapping by name, or one for all. A mapping
  /// may leave out what is zero unless it must be `complete`.
  [[nodiscard]] std::vector<Node> vector(const Entry& entry, const std::vector<int>& outputs,
                                         const Usage& usage, bool complete);

  [[nodiscard]] std::shared_ptr<const Relation> finish(int states, std::vector<bool> angles) const;

 private:
  struct Term {
    NoiseTerm noise;
    /// By columns, over `noise.outputs`.
    std::vector<Node> scale;
    std::vector<Node> inputs;
  };

  [[nodiscard]] std::vector<int> uncovered() const;
  [[nodiscard]] std::vector<std::string> names_of(const std::vector<int>& outputs) const;
  void add_term(const Entry& entry, Term term);

  Term read_term(const Entry& entry);
  Term read_normal(const Entry& entry, const std::vector<int>& outputs);
  Term read_uniform(const Entry& entry, const std::vector<int>& outputs);
  Term read_mixture(const Entry& entry, const std::vector<int>& outputs);
  /// `open` are the outputs that it may model, and empty if it brings its own.
  Term read_learned(const Entry& entry, const std::vector<int>& open);
  std::vector<int> bind_outputs(const Entry& entry, const std::vector<std::string>& modelled,
                                const std::vector<int>& open);

  /// The lower factor of the entry's deviation, variance, covariance or factor, over `outputs`
  /// sorted.
  std::vector<Node> read_spread(const Entry& entry, const std::vector<int>& outputs,
                                const Usage& usage);
  std::vector<Node> read_matrix(const Entry& entry, const std::vector<int>& outputs,
                                const Usage& usage, bool square);
  std::vector<Node> read_scale(const Entry& entry, const std::vector<int>& outputs);
  int add_column(const Entry& place, const std::string& name);

  Scope& scope_;
  Role role_;
  Usage usage_;
  std::vector<std::string> names_;
  std::vector<Node> equations_;
  std::vector<Term> terms_;
};

}  // namespace credent::system_file
