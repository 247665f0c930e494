#include "credent/world/relations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "credent/core/error.hpp"
#include "host/world/meaning/relation_graph.hpp"

namespace credent {

using meaning::RelationGraph;

struct RelationStore::State {
  std::vector<RelationType> declared;
  std::map<std::string, RelationGraph, std::less<>> graphs;
  /// Since the last update.
  std::vector<std::int64_t> touched;

  [[nodiscard]] const RelationGraph* graph(std::string_view type) const {
    const auto found = graphs.find(type);
    return found == graphs.end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::vector<RelatedEntity> related(std::string_view type, std::int64_t id,
                                                   bool as_subject) const {
    std::vector<RelatedEntity> entities;
    const RelationGraph* own = graph(type);
    if (own == nullptr) return entities;
    for (const std::int64_t other : own->neighbours(id, as_subject)) {
      const double p = as_subject ? own->probability(id, other) : own->probability(other, id);
      if (p > 0) entities.push_back({other, p});
    }
    return entities;
  }
};

namespace {

/// Keeps the parts of all wholes of a scene in proportion to its size.
constexpr int max_part_levels = 32;

void check_relation_type(const RelationType& type) {
  const auto require = [&](bool sound, std::string_view cause) {
    if (!sound) throw InvalidArgument(fmt::format("the relation \"{}\" {}", type.name, cause));
  };
  require(!type.name.empty(), "needs a name");
  require(type.distance >= 0 && std::isfinite(type.distance), "needs a distance of 0 or more");
  require(type.lifetime > 0, "needs a positive lifetime");
  require(!(type.symmetric && type.unique), "cannot be both symmetric and unique");
  require(type.name != part_of_relation || type.geometry != RelationGeometry::near ||
              (type.subject != type.object && !type.subject.empty() && !type.object.empty()),
          "needs different types as subject and object, or neighbours are parts of each other");
}

bool makes_cycle(const RelationStore& store, const SceneRelation& relation) {
  if (relation.type != part_of_relation || relation.probability <= 0.5) return false;
  std::set<std::int64_t> seen;
  for (std::optional<std::int64_t> whole = relation.object; whole && seen.insert(*whole).second;
       whole = store.whole(*whole)) {
    if (*whole == relation.subject) return true;
  }
  return false;
}

}  // namespace

RelationStore::RelationStore(std::vector<RelationType> types) : state_(std::make_unique<State>()) {
  state_->declared = types;
  for (RelationType& type : types) {
    type.unique = type.unique || type.name == part_of_relation;
    check_relation_type(type);
    if (!state_->graphs.try_emplace(type.name, type).second) {
      throw InvalidArgument(fmt::format("the relation \"{}\" is declared twice", type.name));
    }
  }
  const std::string part_of(part_of_relation);
  state_->graphs.try_emplace(part_of, RelationType{.name = part_of, .unique = true});
  if (std::ssize(state_->graphs) > max_relation_types) {
    throw InvalidArgument(fmt::format("there are over {} types of relation", max_relation_types));
  }
}

RelationStore::RelationStore(RelationStore&&) noexcept = default;
RelationStore& RelationStore::operator=(RelationStore&&) noexcept = default;
RelationStore::~RelationStore() = default;

void RelationStore::observe(const SceneRelation& relation) {
  if (relation.type.empty()) throw InvalidArgument("a relation needs the name of its type");
  if (!(relation.probability >= 0 && relation.probability <= 1)) {
    throw InvalidArgument("the probability of a relation must be from 0 to 1");
  }
  if (!std::isfinite(relation.time)) throw InvalidArgument("a relation needs a finite time");
  if (relation.subject == relation.object) {
    throw InvalidArgument("a relation needs two different entities");
  }
  if (makes_cycle(*this, relation)) {
    throw InvalidArgument(fmt::format(
        "{} cannot be a part of its own part {}; first report that relation with probability 0",
        relation.subject, relation.object));
  }
  if (state_->graph(relation.type) == nullptr && std::ssize(state_->graphs) >= max_relation_types) {
    throw InvalidArgument(fmt::format("there are already {} types of relation, which is the limit",
                                      max_relation_types));
  }
  state_->graphs.try_emplace(relation.type, RelationType{.name = relation.type})
      .first->second.report(relation.subject, relation.object, relation.probability, relation.time,
                            state_->touched);
}

void RelationStore::merge(std::int64_t from, std::int64_t into) {
  for (auto& [name, graph] : state_->graphs) {
    for (SceneRelation& report : graph.remove(from, state_->touched)) {
      (report.subject == from ? report.subject : report.object) = into;
      if (report.subject != report.object && !makes_cycle(*this, report)) observe(report);
    }
  }
}

std::vector<std::int64_t> RelationStore::update(const SceneView& scene, double time,
                                                std::span<const std::int64_t> changed) {
  std::vector<std::int64_t> touched = std::exchange(state_->touched, {});
  touched.insert(touched.end(), changed.begin(), changed.end());
  for (auto& [name, graph] : state_->graphs) graph.update(scene, time, changed, touched);
  meaning::sort_ids(touched);
  return touched;
}

double RelationStore::probability(std::string_view type, std::int64_t subject,
                                  std::int64_t object) const {
  const RelationGraph* graph = state_->graph(type);
  return graph == nullptr ? 0 : graph->probability(subject, object);
}

std::vector<SceneRelation> RelationStore::find(const RelationQuery& query) const {
  std::vector<SceneRelation> found;
  for (const auto& [name, graph] : state_->graphs) {
    if ((query.type.empty() || query.type == name) &&
        (query.network.empty() || query.network == graph.type().network)) {
      graph.find(query, found);
    }
  }
  return found;
}

std::vector<RelatedEntity> RelationStore::objects(std::string_view type,
                                                  std::int64_t subject) const {
  return state_->related(type, subject, true);
}

std::vector<RelatedEntity> RelationStore::subjects(std::string_view type,
                                                   std::int64_t object) const {
  return state_->related(type, object, false);
}

std::optional<std::int64_t> RelationStore::whole(std::int64_t part) const {
  for (const RelatedEntity& entity : objects(part_of_relation, part)) {
    if (entity.probability > 0.5) return entity.id;
  }
  return std::nullopt;
}

std::vector<RelatedEntity> RelationStore::parts(std::int64_t whole) const {
  std::vector<RelatedEntity> found = {{whole, 1}};
  std::size_t next = 0;
  for (int level = 0; level < max_part_levels; ++level) {
    for (const std::size_t end = found.size(); next < end; ++next) {
      const RelatedEntity outer = found[next];
      // A part has one whole, so only the outermost can be met twice.
      for (const RelatedEntity& part : subjects(part_of_relation, outer.id)) {
        if (part.probability > 0.5 && part.id != whole) {
          found.push_back({part.id, part.probability * outer.probability});
        }
      }
    }
  }
  found.erase(found.begin());
  std::sort(found.begin(), found.end(), [](auto a, auto b) { return a.id < b.id; });
  return found;
}

std::optional<Placement> RelationStore::assembly(const SceneView& scene, std::int64_t whole) const {
  std::optional<Placement> box = scene.placement(whole);
  for (const RelatedEntity& part : parts(whole)) {
    const std::optional<Placement> own = scene.placement(part.id);
    if (!own) continue;
    if (!box) box = own;
    const Eigen::Vector3d low =
        (box->position - box->size / 2).cwiseMin(own->position - own->size / 2);
    const Eigen::Vector3d high =
        (box->position + box->size / 2).cwiseMax(own->position + own->size / 2);
    box->position = (low + high) / 2;
    box->size = high - low;
    box->variance = box->variance.cwiseMax(own->variance);
    box->time = std::max(box->time, own->time);
  }
  return box;
}

std::int64_t RelationStore::size() const {
  std::int64_t size = 0;
  for (const auto& [name, graph] : state_->graphs) size += graph.size();
  return size;
}

std::string RelationStore::save() const {
  std::string bytes;
  StateWriter writer(bytes);
  writer.put_list(state_->touched).put_count(state_->graphs.size());
  for (const auto& [name, graph] : state_->graphs) graph.save(writer.put_text(name));
  return bytes;
}

void RelationStore::load(std::string_view state) {
  RelationStore loaded(state_->declared);
  StateReader reader(state);
  loaded.state_->touched = reader.get_list<std::int64_t>();
  for (std::size_t left = reader.get_count(); left > 0; --left) {
    const std::string name(reader.get_text());
    loaded.state_->graphs.try_emplace(name, RelationType{.name = name}).first->second.load(reader);
  }
  StateReader::require(reader.at_end());
  *this = std::move(loaded);
}

}  // namespace credent
