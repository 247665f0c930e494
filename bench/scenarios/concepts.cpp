#include <fstream>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/world/concept_learning.hpp"
#include "credent/world/ontology.hpp"

namespace credent::bench {

nlohmann::json time_ontology(const std::vector<std::string>& paths) {
  OntologyCounts counts;
  const double seconds = best_seconds([&] { counts = read_ontology(paths[0]).counts; });
  return {{"seconds", seconds},
          {"triples", counts.triples},
          {"classes", counts.classes},
          {"subclass_edges", counts.subclass_edges}};
}

nlohmann::json time_matching(const std::vector<std::string>& words) {
  ConceptBase base;
  load_concepts(base, words[0]);
  const MatchOptions options = parse_match_options(words[2]);
  std::vector<Attributes> things;
  std::ifstream file(words[1]);
  for (std::string line; std::getline(file, line);)
    things.push_back({{"size", parse_belief(line)}});

  Context context({.device = DeviceChoice::cpu, .threads = 1});
  std::vector<std::string> ids(things.size());
  std::vector<double> probabilities(things.size());
  const double seconds = best_seconds([&] {
    for (std::size_t i = 0; i < things.size(); ++i) {
      Match found = match(context, base, things[i], options);
      ids[i] = std::move(found.id);
      probabilities[i] = found.probability;
    }
  });

  ConceptLearner learner;
  ConceptBase empty;
  for (std::size_t i = 0; i < things.size(); ++i) {
    learner.offer(static_cast<std::int64_t>(i), things[i], match(context, empty, things[i]));
  }
  const Stopwatch learning;
  learner.learn(context, empty);
  return {{"seconds", seconds / static_cast<double>(things.size())},
          {"learning_seconds", learning.seconds()},
          {"ids", ids},
          {"probabilities", probabilities}};
}

}  // namespace credent::bench
