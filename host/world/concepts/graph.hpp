#pragma once

// The concepts of a `ConceptBase` by position, with their links resolved.

#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "credent/world/concepts.hpp"

namespace credent {

class ConceptIndex;

class ConceptBase::Graph {
 public:
  /// Stands for the links of every hierarchy.
  static constexpr int all = -1;

  struct Link {
    int node;
    int hierarchy;
  };
  enum class Way { up, down };

  /// Checks the concepts, and turns the names of their parents into ids.
  Graph(Scheme scheme, std::vector<Concept> concepts, std::int64_t revision);
  ~Graph();

  /// For an id that is new. It takes no time in the number of concepts, and is all or nothing.
  void append(Concept added);

  [[nodiscard]] const Scheme& scheme() const { return scheme_; }
  [[nodiscard]] const std::vector<Concept>& concepts() const { return concepts_; }
  [[nodiscard]] int size() const { return static_cast<int>(concepts_.size()); }
  [[nodiscard]] const std::vector<std::string>& hierarchies() const { return hierarchies_; }
  [[nodiscard]] std::int64_t revision() const { return revision_; }
  /// One belief of each attribute, with which all the others can be compared.
  [[nodiscard]] const Attributes& samples() const { return samples_; }

  /// Negative unless exactly one concept has that name.
  [[nodiscard]] int find(std::string_view name) const;
  [[nodiscard]] int at(std::string_view name) const;
  /// `all` for an empty name, and for one that is not used a number that no link has.
  [[nodiscard]] int hierarchy(std::string_view name) const;
  /// The same, but the first for an empty name.
  [[nodiscard]] int searched_hierarchy(std::string_view name) const {
    return name.empty() ? 0 : hierarchy(name);
  }

  [[nodiscard]] std::span<const Link> links(int node, Way way) const {
    return way == Way::up ? parents_[node] : children_[node];
  }
  /// `node` and all that it leads to, nearest first.
  [[nodiscard]] std::vector<int> reach(int node, Way way, int hierarchy) const;
  /// Parents before their children.
  [[nodiscard]] std::vector<int> top_down() const;

  /// Made when first asked for.
  [[nodiscard]] const ConceptIndex& index(int hierarchy) const;

 private:
  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const {
      return std::hash<std::string_view>()(name);
    }
  };
  using Names = std::unordered_map<std::string, int, NameHash, std::equal_to<>>;

  void check(Concept& checked, Attributes& samples) const;
  void resolve_parents(Concept& child, std::vector<std::string>& hierarchies) const;
  void enter_names(int node);
  void link(int node);
  void link_all();

  Scheme scheme_;
  std::vector<Concept> concepts_;
  std::int64_t revision_;
  Names ids_;
  /// Labels and ends of IRIs; -1 where several concepts have one.
  Names short_names_;
  std::vector<std::string> hierarchies_;
  std::vector<std::vector<Link>> parents_;
  std::vector<std::vector<Link>> children_;
  Attributes samples_;

  mutable std::mutex index_mutex_;
  mutable std::map<int, std::unique_ptr<const ConceptIndex>> indices_;
};

using ConceptGraph = ConceptBase::Graph;

/// What follows the last '#' or '/' of an IRI; empty for another id.
[[nodiscard]] std::string_view end_of_iri(std::string_view id);

}  // namespace credent
