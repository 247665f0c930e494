#include "host/serve/queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace credent {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

[[noreturn]] void refuse_parameter(std::string_view name, std::string_view cause) {
  throw InvalidArgument(fmt::format("the parameter \"{}\" {}", name, cause));
}

}  // namespace

std::optional<std::int64_t> parse_count(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : parse_whole_text<std::int64_t>(text);
}

EntityReference entity_named(const std::string& text) {
  if (text.size() > 2 && text.front() == '"' && text.back() == '"') {
    return {0, text.substr(1, text.size() - 2)};
  }
  const std::int64_t id = parse_count(text).value_or(0);
  return {id, id == 0 ? text : ""};
}

std::vector<SceneRelation> NamedRelationQuery::answer(const World& world) const {
  const auto id_of = [&](const EntityReference& end) -> std::optional<std::int64_t> {
    if (end.empty()) return std::nullopt;
    if (end.id != 0) return end.id;
    const Scene found = world.scene({.time = time, .entity = end, .tentative = true});
    return found.representatives.empty() ? 0 : found.representatives.front().id;
  };
  RelationQuery query = filter;
  query.subject = id_of(subject);
  query.object = id_of(object);
  query.entity = id_of(entity);
  return world.relations(query, time);
}

std::string QueryParameters::text(std::string_view name) {
  if (fields_.count(name) > 1) refuse_parameter(name, "is given twice");
  const auto found = fields_.find(name);
  return found == fields_.end() ? "" : std::move(fields_.extract(found).mapped());
}

std::vector<std::string> QueryParameters::list(std::string_view name) {
  const std::string all = text(name);
  std::vector<std::string> words;
  for (std::size_t start = 0, end = 0; start < all.size(); start = end + 1) {
    end = std::min(all.find(',', start), all.size());
    words.push_back(all.substr(start, end - start));
  }
  return words;
}

std::optional<double> QueryParameters::number(std::string_view name) {
  const std::string given = text(name);
  if (given.empty()) return std::nullopt;
  const std::optional<double> value = parse_whole_text<double>(given);
  if (!value || !(std::abs(*value) <= max_record_time)) {
    refuse_parameter(name, "must be a number of at most 1e11");
  }
  return value;
}

std::optional<std::int64_t> QueryParameters::count(std::string_view name) {
  const std::string given = text(name);
  if (given.empty()) return std::nullopt;
  const std::optional<std::int64_t> value = parse_count(given);
  if (!value) refuse_parameter(name, "must be a whole number, from 0 up");
  return value;
}

bool QueryParameters::flag(std::string_view name) {
  if (!fields_.contains(name)) return false;
  const std::string given = ascii_lower_case(text(name));
  if (given.empty() || given == "true" || given == "1") return true;
  if (given != "false" && given != "0") {
    refuse_parameter(name, "must be true or false");
  }
  return false;
}

SceneQuery QueryParameters::scene_query() {
  SceneQuery query{.time = number("time"),
                   .entity = entity_named(text("entity")),
                   .label = text("label"),
                   .type = text("type"),
                   .place = text("place"),
                   .relation = text("relation"),
                   .subject = entity_named(text("subject")),
                   .object = entity_named(text("object")),
                   .attributes = list("attributes"),
                   .task = text("task"),
                   .tentative = flag("tentative"),
                   .after = count("after").value_or(0)};
  query.limit = count("limit").value_or(query.limit);
  if (const auto level = count("level")) query.level = std::min<std::int64_t>(*level, 1 << 20);
  if (const std::string region = text("region"); !region.empty()) {
    try {
      query.region = parse_region(region);
    } catch (const InvalidArgument& error) {
      refuse_parameter("region", std::string("is unsound: ") + error.what());
    }
  }
  return query;
}

NamedRelationQuery QueryParameters::relation_query() {
  RelationQuery filter{.type = text("type"), .network = text("network")};
  filter.min_probability = number("min_probability").value_or(filter.min_probability);
  return {filter, entity_named(text("subject")), entity_named(text("object")),
          entity_named(text("entity")), number("time")};
}

void QueryParameters::expect_no_more() const {
  if (!fields_.empty()) refuse_parameter(fields_.begin()->first, "is unknown; see /openapi.json");
}

}  // namespace credent
