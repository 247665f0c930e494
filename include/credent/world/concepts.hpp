#pragma once

// Prior knowledge: what kinds of things, and which particular things, there are (Belkin 3.4.3).
// docs/reference/knowledge.md is the manual.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/belief.hpp"
#include "credent/world/scheme.hpp"

namespace credent {

class StateReader;
class StateWriter;

inline constexpr int max_concepts = 200000;
/// Different attribute names, and hierarchies, over all concepts.
inline constexpr int max_concept_attributes = 256;
inline constexpr int max_hierarchies = 16;
inline constexpr std::size_t max_concept_id_bytes = 2048;

inline constexpr std::string_view default_hierarchy = "is_a";
/// Stands for everything that no concept describes. No concept may have this id.
inline constexpr std::string_view unknown_concept = "unknown";

enum class ConceptKind : std::uint8_t {
  /// A kind of thing, such as cups.
  general,
  /// One particular thing. Nothing lies below it.
  individual,
  /// The rest of its one parent: whatever is that, but none of its other children. Without a parent
  /// it describes the unknown. Every branch has a dummy; declare one to give it a prior or
  /// attributes.
  dummy
};

struct ConceptParent {
  std::string id;
  std::string hierarchy{default_hierarchy};

  bool operator==(const ConceptParent&) const = default;
};

/// How fast what is known of a thing goes stale. What is not given is inherited.
struct ConceptAging {
  /// Where this holds, such as "kitchen"; empty for everywhere else.
  std::string context;
  /// Seconds in which the belief that an unobserved thing is still there halves.
  std::optional<double> half_life;
  /// Scales the time over which attributes age: 0 for what never changes.
  std::optional<double> rate;

  bool operator==(const ConceptAging&) const = default;
};

struct Concept {
  /// A name, or the full IRI of what came from OWL.
  std::string id;
  /// For display, and a second name to find it by.
  std::string label;
  ConceptKind kind = ConceptKind::general;
  std::vector<ConceptParent> parents;
  /// How often it is met, at any scale. By default 1, and `MatchOptions::dummy_prior` for a dummy.
  std::optional<double> prior;
  /// How each attribute is distributed over things of this kind. Others are inherited.
  Attributes attributes;
  /// Symbolic knowledge, such as "holds liquids". It is inherited.
  std::vector<std::string> traits;
  std::vector<ConceptAging> aging;
  /// Set when it is added to a `ConceptBase`.
  std::string module;

  bool operator==(const Concept&) const = default;
};

/// Concepts that are loaded and unloaded together.
struct ConceptModule {
  std::string name;
  std::vector<Concept> concepts;

  bool operator==(const ConceptModule&) const = default;
};

/// Concepts in any number of is-a hierarchies, each free of cycles. A change that throws
/// InvalidArgument changes nothing. Const members may be called from several threads. Pointers and
/// references last until the next change.
///
/// A `name` is an id, or else the end of an IRI or a label that only one concept has.
class ConceptBase {
 public:
  /// The distributions of concepts are checked against `scheme`, and compared under it.
  explicit ConceptBase(Scheme scheme = {});
  ConceptBase(const ConceptBase& other);
  ConceptBase(ConceptBase&& other) noexcept;
  ConceptBase& operator=(const ConceptBase& other);
  ConceptBase& operator=(ConceptBase&& other) noexcept;
  ~ConceptBase();

  /// Adds a module, or replaces the one of that name. Parents are names, in it or already here.
  /// Throws for an id that is taken, a missing parent, a cycle, or beliefs of one attribute that
  /// cannot be compared.
  void load(ConceptModule module);
  /// Throws if there is no such module, or another one has children of its concepts.
  void unload(std::string_view module);
  /// Adds one concept to its `module`, or replaces the one with its id. Throws as `load` does.
  void add(Concept added);

  [[nodiscard]] const Scheme& scheme() const;
  /// In the order in which they were added.
  [[nodiscard]] const std::vector<Concept>& concepts() const;
  [[nodiscard]] bool empty() const { return concepts().empty(); }
  [[nodiscard]] std::vector<std::string> modules() const;
  /// The default one first, if it is used.
  [[nodiscard]] const std::vector<std::string>& hierarchies() const;
  /// Grows with every change: a match that was made at another revision is stale.
  [[nodiscard]] std::int64_t revision() const;

  /// Null if no concept, or more than one, has that name.
  [[nodiscard]] const Concept* find(std::string_view name) const;
  /// Throws InvalidArgument instead, naming the candidates.
  [[nodiscard]] const Concept& at(std::string_view name) const;

  /// Whether `name` is `ancestor` or lies below it; false if either is not found. Here and below,
  /// an empty `hierarchy` follows the links of all.
  [[nodiscard]] bool is_a(std::string_view name, std::string_view ancestor,
                          std::string_view hierarchy = {}) const;
  /// Ids, nearest first, without the concept itself. These and the next two throw as `at` does.
  [[nodiscard]] std::vector<std::string> ancestors(std::string_view name,
                                                   std::string_view hierarchy = {}) const;
  [[nodiscard]] std::vector<std::string> descendants(std::string_view name,
                                                     std::string_view hierarchy = {}) const;
  /// With each attribute that it lacks from the nearest ancestor that has it, and all their traits.
  [[nodiscard]] Concept inherited(std::string_view name) const;
  /// Each field from the nearest concept, going up, that gives it for `context` or for everywhere.
  /// Both are empty for a name that is not found.
  [[nodiscard]] ConceptAging aging(std::string_view name, std::string_view context = {}) const;

  /// The concepts and the revision, exactly. The scheme is not saved.
  void save(StateWriter& state) const;
  void load(StateReader& state);

  /// For the library's own use.
  class Graph;
  [[nodiscard]] const Graph& graph() const { return *graph_; }

 private:
  std::unique_ptr<Graph> graph_;
};

/// The modules of a YAML concept file, those that it includes first, or the one of an OWL file.
/// Throws InvalidArgument with the file, the place and the cause, and Error if OWL is to be read
/// and the RDF library is not installed.
[[nodiscard]] std::vector<ConceptModule> read_concepts(const std::string& path,
                                                       const Scheme& scheme = {});
/// The same for YAML or JSON text, which can name no other files. `name` is for messages.
[[nodiscard]] ConceptModule parse_concepts(std::string_view text, const Scheme& scheme = {},
                                           const std::string& name = "concepts");
/// Loads all that `read_concepts` gives, or nothing.
void load_concepts(ConceptBase& base, const std::string& path);
/// A YAML concept file that reads back as the same concepts, bit for bit.
[[nodiscard]] std::string format_concepts(const ConceptModule& module);

/// One concept as a JSON object: `id`, and the keys that it has in a concept file.
[[nodiscard]] Concept parse_concept(std::string_view json, const Scheme& scheme = {});
[[nodiscard]] std::string format_concept(const Concept& described);

}  // namespace credent
