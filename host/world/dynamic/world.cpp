#include "credent/world/world.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "credent/intent/network_file.hpp"
#include "host/core/base64.hpp"
#include "host/world/concepts/formats.hpp"
#include "host/world/dynamic/queries.hpp"
#include "host/world/dynamic/record_reader.hpp"

namespace credent {
namespace {

constexpr std::string_view world_state_format = "credent-world-state";

std::uint32_t state_checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void check_state_version(std::int64_t version) {
  if (version >= 1 && version <= world_version) return;
  throw InvalidArgument(fmt::format("this is {} version {}, and this credent reads up to {}",
                                    world_state_format, version, world_version));
}

std::uint32_t version_in(std::string_view state) {
  if (!state.starts_with(world_state_format)) {
    throw InvalidArgument("this is no saved state of a world model");
  }
  const auto version = StateReader(state.substr(world_state_format.size())).get<std::uint32_t>();
  check_state_version(version);
  return version;
}

std::string state_line_start(std::uint32_t version) {
  return fmt::format(R"({{"format":"{}","version":{},"state":")", world_state_format, version);
}

/// Spares the JSON parser a line that is still as `state_line` wrote it.
std::optional<std::string> state_as_written(std::string_view line) {
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  for (std::uint32_t version = 1; version <= world_version; ++version) {
    const std::string start = state_line_start(version);
    if (line.size() < start.size() + 2 || !line.starts_with(start) || !line.ends_with("\"}"))
      continue;
    return decode_base64(line.substr(start.size(), line.size() - start.size() - 2));
  }
  return std::nullopt;
}

/// A network is kept as it was written out again, and programs may round that differently.
bool same_network(const std::string& one, const std::string& other) {
  if (one.empty() || other.empty()) return one == other;
  const std::string first = format_network(parse_network(one));
  const std::string second = format_network(parse_network(other));
  const char* a = first.c_str();
  const char* b = second.c_str();
  while (*a != '\0' && *b != '\0') {
    double x = 0;
    double y = 0;
    const char* after_x = std::from_chars(a, first.data() + first.size(), x).ptr;
    const char* after_y = std::from_chars(b, second.data() + second.size(), y).ptr;
    if (after_x > a && after_y > b && std::abs(x - y) <= 1e-12 * std::abs(x) + 1e-15) {
      a = after_x;
      b = after_y;
    } else if (*a++ != *b++) {
      return false;
    }
  }
  return *a == *b;
}

}  // namespace

struct World::Parts : dynamic::DynamicModel {
  using DynamicModel::DynamicModel;
};

World::World(const WorldConfig& config)
    : parts_(std::make_unique<Parts>(dynamic::read_settings(config, true))) {}
World::World(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

WorldRecord World::parse(std::string_view line) const {
  return dynamic::parse_record(line, parts_->settings().scheme);
}

const WorldChanges& World::apply(const WorldRecord& record) { return parts_->apply(record); }

int World::version() const { return parts_->version(); }

WorldStatus World::status() const { return parts_->status(); }

Scene World::scene(const SceneQuery& query) const { return query_scene(*parts_, query); }

std::optional<Representative> World::find(const EntityReference& entity,
                                          std::optional<double> time) const {
  if (entity.empty()) return std::nullopt;
  Scene found = scene({.time = time, .entity = entity});
  if (found.representatives.empty()) return std::nullopt;
  return std::move(found.representatives.front());
}

std::vector<SceneRelation> World::relations(const RelationQuery& query,
                                            std::optional<double> time) const {
  return query_relations(*parts_, query, time);
}

std::vector<SceneSituation> World::situations(std::optional<double> time) const {
  return query_situations(*parts_, time);
}

GroupAssessment World::assess(const SceneQuery& query, int requests, const Task* task) const {
  return query_assessment(*parts_, query, requests, task);
}

std::string World::concepts_json() const {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const Concept& each : parts_->knowledge().concepts().concepts()) write_json(json, each);
  json.end_array();
  return text;
}

std::string World::places_json() const {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const dynamic::Place& place : parts_->settings().topology.places) {
    json.begin_object().field("name", place.name).key("region").raw(place.region_json).end_object();
  }
  json.end_array();
  return text;
}

const IntentionBridge* World::intentions() const { return parts_->meaning().bridge(); }

double World::clock_offset() const { return parts_->clock().offset(); }

void World::set_clock_offset(double seconds) { parts_->set_clock_offset(seconds); }

std::string World::save() const {
  const dynamic::Settings& settings = parts_->settings();
  std::string bytes(world_state_format);
  bytes.reserve(parts_->history().bytes() + 512 * parts_->population().size() + (1 << 16));
  StateWriter state(bytes);
  state.put<std::uint32_t>(version()).put_text(settings.text).put_text(settings.network);
  settings.topology.save_map(state);
  parts_->save(state);
  state.put(state_checksum(bytes));
  return bytes;
}

bool World::same_as(const World& other) const {
  const auto without_network = [](const Parts& parts) {
    std::string bytes;
    StateWriter state(bytes);
    parts.settings().topology.save_map(state.put_text(parts.settings().text));
    parts.save(state);
    return bytes;
  };
  return without_network(*parts_) == without_network(*other.parts_) &&
         same_network(parts_->settings().network, other.parts_->settings().network);
}

World World::load(std::string_view state) {
  const std::uint32_t version = version_in(state);
  StateReader reader(state.substr(world_state_format.size() + sizeof version));
  const std::size_t checked = state.size() - sizeof(std::uint32_t);
  StateReader::require(StateReader(state.substr(checked)).get<std::uint32_t>() ==
                       state_checksum(state.substr(0, checked)));
  dynamic::Settings settings = dynamic::read_settings({std::string(reader.get_text())}, false);
  settings.network = reader.get_text();
  settings.topology.load_map(reader);
  auto parts = std::make_unique<Parts>(std::move(settings), version);
  parts->load(reader);
  static_cast<void>(reader.get<std::uint32_t>());
  StateReader::require(reader.at_end());
  return World(std::move(parts));
}

std::string state_line(std::string_view state) {
  std::string line = state_line_start(version_in(state));
  line.reserve(line.size() + state.size() / 3 * 4 + 8);  // with the line's end, which callers add
  append_base64(line, state);
  line += "\"}";
  return line;
}

bool is_state_line(std::string_view line) {
  const std::string_view start = line.substr(0, std::min<std::size_t>(line.find('\n'), 64));
  const std::size_t key = start.find(R"("format")");
  return key < 8 && start.find(world_state_format, key) != std::string_view::npos;
}

World load_state_line(std::string_view line) {
  if (const std::optional<std::string> state = state_as_written(line)) return World::load(*state);
  JsonParser parser;
  const JsonValue& root = parser.parse(line);
  if (root.at("format").as_string() != world_state_format) {
    throw InvalidArgument("this is no saved state of a world model");
  }
  check_state_version(root.at("version").as_integer());
  const std::optional<std::string> state = decode_base64(root.at("state").as_string());
  StateReader::require(state.has_value());
  return World::load(*state);
}

}  // namespace credent
