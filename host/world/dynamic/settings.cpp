#include "host/world/dynamic/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>
#include <type_traits>

#include "credent/intent/network_file.hpp"
#include "credent/io/input_file.hpp"
#include "credent/localize/map_file.hpp"
#include "host/filter/system_file/document.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/formats.hpp"
#include "host/world/dynamic/record_reader.hpp"
#include "host/world/dynamic/region_json.hpp"

namespace credent {
namespace dynamic {
namespace {

using system_file::Entry;

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr double max_drift = 1e6;

/// Leaves `value` as it is without the key.
template <class T>
void take_number(const Entry& mapping, std::string_view key, T& value, double least, double most) {
  const Entry* entry = mapping.find(key);
  if (entry == nullptr) return;
  const std::string& text = entry->scalar("a number");
  double number = endless;
  const char* end = text.data() + text.size();
  const bool read = text == ".inf" || text == "never" || text == "forever" ||
                    (!text.empty() && std::from_chars(text.data(), end, number).ptr == end);
  if (!read || !(number >= least && number <= most) ||
      (std::is_integral_v<T> && number != std::floor(number))) {
    entry->fail(fmt::format("{} is a {}number from {:g} to {:g}", key,
                            std::is_integral_v<T> ? "whole " : "", least, most));
  }
  value = static_cast<T>(number);
}

void take_text(const Entry& mapping, std::string_view key, std::string& value) {
  if (const Entry* entry = mapping.find(key)) value = entry->scalar("a name");
}

bool truth_of(const Entry& entry) {
  std::string word = entry.scalar("true or false");
  for (char& letter : word) letter = static_cast<char>(std::tolower(std::uint8_t(letter)));
  if (word != "true" && word != "false" && word != "yes" && word != "no") {
    entry.fail("expected true or false");
  }
  return word == "true" || word == "yes";
}

std::string path_beside(const Entry& entry) {
  return (std::filesystem::path(entry.source->path).parent_path() / entry.scalar("a file"))
      .string();
}

void read_existence(const Entry& entry, ExistenceSettings& existence) {
  entry.expect_keys({"creation", "reconfirmation", "deletion", "half_life", "moving_half_life",
                     "tentative_half_life", "max_representatives"});
  take_number(entry, "creation", existence.creation, 1e-6, 0.998);
  existence.reconfirmation = std::min(existence.reconfirmation, existence.creation / 1.2);
  take_number(entry, "reconfirmation", existence.reconfirmation, 1e-7, 0.998);
  existence.deletion = std::min(existence.deletion, existence.reconfirmation / 2);
  take_number(entry, "deletion", existence.deletion, 1e-9, 0.998);
  if (existence.deletion > existence.reconfirmation ||
      existence.reconfirmation > existence.creation) {
    entry.fail("the thresholds must not fall from deletion over reconfirmation to creation");
  }
  take_number(entry, "half_life", existence.half_life, 1e-3, endless);
  existence.moving_half_life = std::min(existence.moving_half_life, existence.half_life);
  take_number(entry, "moving_half_life", existence.moving_half_life, 1e-3, endless);
  take_number(entry, "tentative_half_life", existence.tentative_half_life, 1e-3, endless);
  take_number(entry, "max_representatives", existence.max_representatives, 1, 1e9);
}

SensorSettings read_sensor(const Entry& entry, SensorSettings sensor) {
  entry.expect_keys({"detection_probability", "clutter", "confidence"});
  take_number(entry, "detection_probability", sensor.detection_probability, 0, 1);
  take_number(entry, "clutter", sensor.clutter, 0, 1e30);
  take_number(entry, "confidence", sensor.confidence, 0, 1);
  return sensor;
}

void read_sensors(const Entry& entry, Settings& settings) {
  entry.expect_mapping("sensors by name");
  if (const Entry* any = entry.find("default")) settings.any_sensor = read_sensor(*any, {});
  for (int i = 0; i < entry.size(); ++i) {
    settings.sensors[entry.keys[i].text] = read_sensor(entry.items[i], settings.any_sensor);
  }
}

/// A position ages by the motion model, which is the same on all axes.
MotionRule default_motion_rule(const Scheme& scheme) {
  MotionRule rule;
  const std::vector<double>& noise = scheme[position_attribute].process_noise;
  if (!noise.empty()) rule.model.drift = std::min(std::ranges::max(noise), max_drift);
  return rule;
}

MotionRule read_motion_rule(const Entry& entry, const Scheme& scheme) {
  entry.expect_keys({"type", "mobile", "slow_trails", "speed", "acceleration", "drift",
                     "start_rate", "stop_rate", "horizon"});
  MotionRule rule = default_motion_rule(scheme);
  MotionModel& model = rule.model;
  take_text(entry, "type", rule.type);
  const Entry* mobile = entry.find("mobile");
  if (mobile != nullptr && truth_of(*mobile)) model = model.as_mobile();
  const Entry* slow_trails = entry.find("slow_trails");
  model.slow_trails = slow_trails != nullptr && truth_of(*slow_trails);
  take_number(entry, "speed", model.speed, 1e-6, 1e6);
  model.acceleration *= model.speed;
  take_number(entry, "acceleration", model.acceleration, 1e-6, 1e7);
  take_number(entry, "drift", model.drift, 0, max_drift);
  take_number(entry, "start_rate", model.start_rate, 0, 10);
  take_number(entry, "stop_rate", model.stop_rate, 0, 1e3);
  take_number(entry, "horizon", model.horizon, 1e-3, 1e4);
  return rule;
}

AgingRule read_aging_rule(const Entry& entry, const Topology& topology) {
  entry.expect_keys({"type", "context", "place", "half_life"});
  AgingRule rule;
  take_text(entry, "type", rule.type);
  take_text(entry, "context", rule.context);
  take_text(entry, "place", rule.place);
  if (!rule.place.empty() && std::ranges::count(topology.places, rule.place, &Place::name) == 0) {
    entry.at("place").fail("there is no such place under \"places\"");
  }
  static_cast<void>(entry.at("half_life"));
  take_number(entry, "half_life", rule.half_life, 1e-3, endless);
  return rule;
}

void read_places(const Entry& entry, Topology& topology) {
  entry.expect_mapping("places by name");
  for (int i = 0; i < entry.size(); ++i) {
    const Entry& item = entry.items[i];
    if (entry.keys[i].text == "elsewhere") {
      item.expect_keys({"prior"});
      take_number(item, "prior", topology.elsewhere, 0, 1e6);
      continue;
    }
    item.expect_keys({"region", "prior"});
    const Entry& region = item.at("region");
    read_as_json(region, region, [&](const JsonValue& value) {
      topology.places.push_back({entry.keys[i].text, read_region(value), entry_json(region)});
    });
    take_number(item, "prior", topology.places.back().prior, 0, 1e6);
  }
}

void read_map_entry(const Entry& entry, Topology& topology, bool files) {
  const bool plain = entry.is(Entry::Kind::scalar);
  if (!plain) {
    entry.expect_keys({"file", "occupied", "unknown"});
    take_number(entry, "occupied", topology.occupied, 0, 1e6);
    take_number(entry, "unknown", topology.unknown, 0, 1e6);
  }
  if (files) topology.map = load_map(path_beside(plain ? entry : entry.at("file")));
}

void read_dynamics(const Entry& root, Settings& settings) {
  if (const Entry* entry = root.find("existence")) read_existence(*entry, settings.existence);
  if (const Entry* entry = root.find("association")) {
    entry->expect_keys({"birth_density", "remembered", "recognition"});
    take_number(*entry, "birth_density", settings.association.birth_density, 1e-30, 1e30);
    take_number(*entry, "remembered", settings.association.remembered, 0, 1e5);
    take_number(*entry, "recognition", settings.association.recognition, 0.5, 1);
  }
  if (const Entry* entry = root.find("history")) {
    entry->expect_keys({"seconds", "megabytes", "interval"});
    take_number(*entry, "seconds", settings.history.seconds, 0, endless);
    take_number(*entry, "megabytes", settings.history.megabytes, 0, 1e5);
    take_number(*entry, "interval", settings.history.interval, 0, 1e9);
  }
  take_number(root, "max_gap", settings.max_gap, 1e-3, endless);
  take_number(root, "update_interval", settings.update_interval, 0, endless);
  if (const Entry* entry = root.find("sensors")) read_sensors(*entry, settings);
  if (const Entry* entry = root.find("aging")) {
    for (const Entry& rule : entry->each()) {
      settings.aging.push_back(read_aging_rule(rule, settings.topology));
    }
  }
  if (const Entry* entry = root.find("motion")) {
    for (const Entry& rule : entry->each()) {
      settings.motion.push_back(read_motion_rule(rule, settings.scheme));
    }
  }
}

void read_knowledge(const Entry& root, Settings& settings, bool files) {
  if (const Entry* entry = root.find("scheme")) settings.scheme = read_scheme(*entry);
  if (const Entry* entry = root.find("tasks")) {
    entry->expect_mapping("tasks by name");
    for (int i = 0; i < entry->size(); ++i) {
      settings.tasks[entry->keys[i].text] = read_task(entry->items[i]);
    }
  }
  if (const Entry* entry = root.find("matching")) settings.matching = read_match_options(*entry);
  if (const Entry* entry = root.find("learning")) {
    settings.learns = !entry->is(Entry::Kind::scalar) || truth_of(*entry);
    if (!entry->is(Entry::Kind::scalar)) settings.learning = read_learning_options(*entry);
  }
  if (const Entry* entry = root.find("places")) read_places(*entry, settings.topology);
  if (const Entry* entry = root.find("map")) read_map_entry(*entry, settings.topology, files);
  if (const Entry* entry = root.find("concepts"); entry != nullptr && files) {
    settings.concepts = read_concepts(*entry, settings.scheme);
  }
}

}  // namespace

Settings read_settings(const WorldConfig& config, bool files) {
  Settings settings;
  settings.text = system_file::plain_text(config.text);
  std::string network_file = config.intention_file;
  if (settings.text.find_first_not_of(" \t\n") != std::string::npos) {
    const system_file::Source source{config.path, settings.text};
    const Entry root = system_file::read_document(source);
    root.expect_keys({"existence", "association", "history", "max_gap", "update_interval",
                      "sensors", "aging", "motion", "places", "map", "scheme", "tasks", "concepts",
                      "matching", "learning", "relations", "situations", "intentions"});
    read_knowledge(root, settings, files);
    read_dynamics(root, settings);
    settings.rules = parse_scene_rules(settings.text, config.path);
    const Entry* intentions = root.find("intentions");
    const Entry* network = intentions != nullptr ? intentions->find("network") : nullptr;
    if (network != nullptr && network_file.empty()) network_file = path_beside(*network);
  }
  settings.motion.push_back(default_motion_rule(settings.scheme));
  if (!files) return settings;
  for (const std::string& path : config.concept_files) {
    std::ranges::move(read_concepts(path, settings.scheme), std::back_inserter(settings.concepts));
  }
  if (!network_file.empty()) settings.network = format_network(read_network(network_file));
  return settings;
}

}  // namespace dynamic

WorldConfig load_world_config(const std::string& path) {
  InputFile file(path);
  WorldConfig config{.path = file.name()};
  // One byte too many is enough for the reader to refuse it.
  file.read(system_file::max_file_bytes + 1, config.text);
  return config;
}

}  // namespace credent
