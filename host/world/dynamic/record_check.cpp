// The limits that a record must keep, whether it was read or built in C++.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

void check_probability(std::string_view key, std::optional<double> value) {
  if (value && !(*value >= 0 && *value <= 1)) {
    throw InvalidArgument(fmt::format("\"{}\": {} is not a probability from 0 to 1", key, *value));
  }
}

void check_name(std::string_view key, std::string_view name) {
  if (name.size() > max_name_bytes) {
    throw InvalidArgument(fmt::format("\"{}\" is longer than {} bytes", key, max_name_bytes));
  }
}

void check_coordinates(std::string_view name, const Belief& belief) {
  if (belief.dimension() < 1 || belief.dimension() > 3) {
    throw InvalidArgument(fmt::format("\"{}\" needs one to three coordinates", name));
  }
  const auto within = [](const auto& mean, const auto& covariance) {
    return mean.cwiseAbs().maxCoeff() <= max_coordinate &&
           covariance.diagonal().maxCoeff() <= max_coordinate * max_coordinate;
  };
  if (belief.kind() == BeliefKind::gaussian ? !within(belief.mean(0), belief.covariance(0))
                                            : !within(belief.mean(), belief.covariance())) {
    throw InvalidArgument(
        fmt::format("\"{}\" has a coordinate or deviation above {:g}", name, max_coordinate));
  }
}

void check_observation(const EntityObservation& observation) {
  const Attributes& attributes = observation.attributes;
  if (attributes.empty() && observation.entity.empty()) {
    throw InvalidArgument(R"(an observation needs an attribute, or an "entity")");
  }
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    check_name("attribute name", attributes[i].name);
    if (attributes[i].belief.blank() || (i > 0 && attributes[i - 1].name >= attributes[i].name)) {
      throw InvalidArgument("attributes must be sorted by name, distinct and not blank");
    }
  }
  check_name("entity", observation.entity.name);
  check_probability("confidence", observation.confidence);
  const Belief* position = find_attribute(attributes, position_attribute);
  if (position != nullptr) check_coordinates(position_attribute, *position);
  if (const Belief* velocity = find_attribute(attributes, velocity_attribute)) {
    check_coordinates(velocity_attribute, *velocity);
    if (position == nullptr || position->dimension() != velocity->dimension()) {
      throw InvalidArgument(R"("velocity" needs a "position" with as many coordinates)");
    }
  }
}

void check_scan(const ScanRecord& scan) {
  if (scan.detections.size() > max_scan_detections || scan.hidden.size() > max_hidden_regions) {
    throw InvalidArgument(fmt::format("a scan has at most {} detections and {} hidden regions",
                                      max_scan_detections, max_hidden_regions));
  }
  check_name("sensor", scan.sensor);
  check_probability("detection_probability", scan.detection_probability);
  check_probability("confidence", scan.confidence);
  if (scan.clutter && !(*scan.clutter >= 0 && *scan.clutter <= 1e30)) {
    throw InvalidArgument(R"("clutter" is a density, from 0 to 1e30)");
  }
  std::ranges::for_each(scan.detections, check_observation);
}

}  // namespace

void check_record(const WorldRecord& record) {
  const auto* scan = std::get_if<ScanRecord>(&record.content);
  if (!record.time && (scan != nullptr || std::holds_alternative<ClockRecord>(record.content))) {
    throw InvalidArgument(R"("time" is missing; give it in seconds)");
  }
  if (record.time && !(std::abs(*record.time) <= max_record_time)) {
    throw InvalidArgument(fmt::format(R"("time": {} is beyond {:g}; give it in seconds)",
                                      *record.time, max_record_time));
  }
  if (scan != nullptr) {
    check_scan(*scan);
  } else if (const auto* relation = std::get_if<RelationRecord>(&record.content)) {
    if (relation->type.empty()) throw InvalidArgument(R"("relation" is empty)");
    check_name("relation", relation->type);
    check_name("subject", relation->subject.name);
    check_name("object", relation->object.name);
    check_probability("probability", relation->probability);
  } else if (const auto* label = std::get_if<LabelRecord>(&record.content)) {
    if (!label->label && !label->type) throw InvalidArgument(R"(give a "label" or a "type")");
    check_name("entity", label->entity.name);
    check_name("label", label->label.value_or(""));
    check_name("type", label->type.value_or(""));
  } else if (const auto* context = std::get_if<ContextRecord>(&record.content)) {
    check_name("context", context->name);
  } else if (const auto* concepts = std::get_if<ConceptsRecord>(&record.content)) {
    check_name("module", concepts->module.name);
  } else if (const auto* upgrade = std::get_if<UpgradeRecord>(&record.content)) {
    if (upgrade->version < 1 || upgrade->version > world_version) {
      throw InvalidArgument(
          fmt::format(R"("upgrade": this credent knows the versions up to {})", world_version));
    }
  }
}

}  // namespace credent::dynamic
