#pragma once

#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>

#include "credent/world/concept_learning.hpp"
#include "host/world/belief/formats.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {

inline std::string concept_example(const std::string& name) {
  return std::string(CREDENT_EXAMPLES) + "/concepts/" + name;
}

/// Empty unless the real data sets are there.
inline std::string world_data(const std::string& name) {
  const char* folder = std::getenv("CREDENT_DATA");
  const std::string path = std::string(folder == nullptr ? "none" : folder) + "/world/" + name;
  return std::filesystem::exists(path) ? path : "";
}

inline Context& concept_context() {
  static Context context({.device = DeviceChoice::cpu, .threads = 1});
  return context;
}

inline ConceptBase kitchen_concepts() {
  ConceptBase base;
  load_concepts(base, concept_example("kitchen.yaml"));
  return base;
}

/// From what a concept file has under `concepts`.
inline ConceptBase concepts_of(const std::string& yaml) {
  ConceptBase base;
  base.load(parse_concepts("concepts: " + yaml));
  return base;
}

inline Attributes thing(const std::string& json) {
  return read_attributes(JsonParser().parse(json));
}

inline Match matched(const ConceptBase& base, const std::string& json,
                     const MatchOptions& options = {}, std::string_view within = {}) {
  return match(concept_context(), base, thing(json), options, within);
}

inline Belief size_belief(const Eigen::Vector3d& mean, const Eigen::Vector3d& deviation) {
  return Belief::gaussian(mean, Eigen::MatrixXd(deviation.cwiseAbs2().asDiagonal()));
}

/// An object whose sides vary by 5% around `typical`, measured with this noise.
inline Attributes measured_size(std::mt19937_64& random, const Eigen::Vector3d& typical,
                                double noise) {
  std::normal_distribution<double> normal;
  Eigen::Vector3d size = typical;
  for (double& side : size) {
    side *= 1 + 0.05 * normal(random);
    side += noise * normal(random);
  }
  return {{"size", size_belief(size, Eigen::Vector3d::Constant(noise))}};
}

}  // namespace credent::test
