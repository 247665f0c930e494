#pragma once

// The relations of one type.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "credent/world/relations.hpp"
#include "host/world/meaning/geometry.hpp"

namespace credent::meaning {

/// Members that change relations append their ends to `touched`.
class RelationGraph {
 public:
  using Ids = std::vector<std::int64_t>;

  explicit RelationGraph(RelationType type);

  [[nodiscard]] const RelationType& type() const { return type_; }

  void report(std::int64_t subject, std::int64_t object, double probability, double time,
              Ids& touched);
  /// Removes all relations of an entity, and returns those that were reported.
  std::vector<SceneRelation> remove(std::int64_t id, Ids& touched);
  void update(const SceneView& scene, double time, std::span<const std::int64_t> changed,
              Ids& touched);

  [[nodiscard]] double probability(std::int64_t subject, std::int64_t object) const;
  /// The other ends of an entity's relations, ascending.
  [[nodiscard]] Ids neighbours(std::int64_t id, bool as_subject) const;
  /// Appends those that match, apart from the query's type and network.
  void find(const RelationQuery& query, std::vector<SceneRelation>& found) const;
  [[nodiscard]] std::int64_t size() const { return std::ssize(links_); }

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  using Pair = std::pair<std::int64_t, std::int64_t>;
  struct Claim {
    double probability = 0;
    double time = 0;
  };
  struct Link {
    std::optional<Claim> reported;
    std::optional<Claim> derived;
  };
  struct Verdict {
    Claim claim;
    bool derived = false;
  };

  /// Every change of a link goes through here, which keeps the indexes.
  void set(Pair pair, const Link& link, Ids& touched);
  [[nodiscard]] Link link(Pair pair) const;
  [[nodiscard]] std::vector<std::pair<Pair, Link>> links_from(std::int64_t subject) const;
  [[nodiscard]] Verdict verdict(Pair pair) const;
  void derive(std::int64_t subject, double time, Ids& touched);

  RelationType type_;
  std::optional<RelationDeriver> deriver_;
  /// By subject and object. A symmetric report has the lower id as its subject.
  std::map<Pair, Link> links_;
  /// The same by object and subject.
  std::set<Pair> incoming_;
  /// The reports by time, if they have a lifetime.
  std::set<std::pair<double, Pair>> by_age_;
};

}  // namespace credent::meaning
