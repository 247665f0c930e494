#pragma once

// The parameters of a request's address, as the world's queries.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/world.hpp"
#include "host/serve/http.hpp"

namespace credent {

/// A `RelationQuery` whose ends may also be names.
struct NamedRelationQuery {
  RelationQuery filter;
  EntityReference subject;
  EntityReference object;
  EntityReference entity;
  std::optional<double> time;

  [[nodiscard]] std::vector<SceneRelation> answer(const World& world) const;
};

/// Each member takes its parameter out, and throws InvalidArgument for a malformed one.
class QueryParameters {
 public:
  explicit QueryParameters(HttpFields fields) : fields_(std::move(fields)) {}

  /// Empty if absent.
  [[nodiscard]] std::string text(std::string_view name);
  /// Between commas.
  [[nodiscard]] std::vector<std::string> list(std::string_view name);
  [[nodiscard]] std::optional<double> number(std::string_view name);
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view name);
  /// True also without a value.
  [[nodiscard]] bool flag(std::string_view name);
  [[nodiscard]] SceneQuery scene_query();
  [[nodiscard]] NamedRelationQuery relation_query();

  /// Throws for one that nobody took, since a misspelt filter would pass for an answer.
  void expect_no_more() const;

 private:
  HttpFields fields_;
};

/// A whole number from 0 up; nothing for other text.
[[nodiscard]] std::optional<std::int64_t> parse_count(std::string_view text);
/// Digits are an id, and other text is a name, as is anything between double quotes.
[[nodiscard]] EntityReference entity_named(const std::string& text);

}  // namespace credent
