// The hidden Markov models of data/intent/baselines.json, whose figures are hmmlearn's.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "credent/intent/label_scores.hpp"
#include "credent/intent/network_smoother.hpp"
#include "credent/io/table.hpp"
#include "credent/kernels/context.hpp"
#include "tests/intent/random_dynamic.hpp"

namespace credent::test {
namespace {

std::vector<double> flattened(const nlohmann::json& rows) {
  std::vector<double> entries;
  for (const auto& row : rows) entries.insert(entries.end(), row.begin(), row.end());
  return entries;
}

Network baseline_network(const nlohmann::json& model) {
  std::vector<std::string> states;
  std::vector<NodeDensity> densities;
  const auto d = static_cast<int>(model["mean"][0].size());
  for (std::size_t s = 0; s < model["prior"].size(); ++s) {
    states.push_back(std::to_string(s));
    const std::vector<double> mean = model["mean"][s];
    densities.push_back({{Eigen::VectorXd::Ones(1),
                          Eigen::MatrixXd::Map(mean.data(), 1, d),
                          {Eigen::MatrixXd::Map(flattened(model["cov"][s]).data(), d, d)}}});
  }
  NetworkBuilder builder;
  builder.add_discrete("label", states, {{0, true}}, flattened(model["transition"]),
                       model["prior"]);
  builder.add_continuous("sensors", d, {{0}}, densities);
  if (model.contains("antenna")) {
    builder.add_discrete("antenna", states, {{0}}, flattened(model["antenna"]));
  }
  return builder.build();
}

/// Rows of the label and then the sensors.
std::vector<Sequence> test_sequences(Context& context, const std::filesystem::path& folder,
                                     const std::string& name) {
  if (name.starts_with("occupancy")) {
    TableOptions options{{"Occupancy", "Temperature", "Humidity", "Light", "CO2"}};
    if (name == "occupancy_no_light_diag") options.columns.erase(options.columns.begin() + 3);
    return {read_table(context, {folder / "occupancy/datatest.txt"}, options).values};
  }
  std::vector<Sequence> sequences;
  for (const auto& file : std::filesystem::directory_iterator(folder / "rfid_room1")) {
    if (std::stoi(file.path().filename().string().substr(3, 2)) % 3 != 0) continue;
    const TableOptions options{{"x8", "x1", "x2", "x3", "x5", "x4"}};
    Sequence& rows = sequences.emplace_back(read_table(context, {file.path()}, options).values);
    rows.col(0).array() -= 1;
    rows.col(5).array() -= 1;
  }
  return sequences;
}

class HmmBaselines : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, HmmBaselines,
                         testing::Values("rfid_room1_diag", "rfid_room1_full",
                                         "occupancy_4sensors_diag", "occupancy_no_light_diag"));

TEST_P(HmmBaselines, AreReproduced) {
  const char* data = std::getenv("CREDENT_DATA");
  const std::filesystem::path folder =
      std::filesystem::path(data != nullptr ? data : "") / "intent";
  if (!std::filesystem::exists(folder / "baselines.json")) GTEST_SKIP() << "no intention data";
  const nlohmann::json baseline =
      nlohmann::json::parse(std::ifstream(folder / "baselines.json"))[GetParam()];
  Context context;
  const Network network = baseline_network(baseline["model"]);
  NetworkFilter filter(context, network);
  NetworkSmoother smoother(context, network);
  std::map<std::string, LabelScores> scores;
  for (const char* name : {"filter", "smoother", "viterbi"}) {
    scores.emplace(name, LabelScores(network.domain(0).size()));
  }
  double online = 0;
  double offline = 0;
  for (Sequence& rows : test_sequences(context, folder, GetParam())) {
    const Eigen::VectorXi labels = rows.col(0).cast<int>();
    rows.col(0).setConstant(std::numeric_limits<double>::quiet_NaN());
    const SequenceBeliefs smoothed = smoother.smooth(rows);
    const StatePath path = smoother.most_likely(rows);
    offline += smoothed.log_likelihood;
    filter.restart();
    for (int t = 0; t < rows.rows(); ++t) {
      online += filter.step(row_of(rows, t));
      scores.at("filter").add(labels[t], likeliest_state(filter.probabilities(0)));
      scores.at("smoother").add(labels[t], likeliest_state(row_of(smoothed.probabilities, t)));
      scores.at("viterbi").add(labels[t], path.states(t, 0));
    }
  }
  // The file rounds to four places.
  constexpr double rounding = 5.1e-5;
  EXPECT_NEAR(online, baseline["test"]["log_likelihood"], rounding);
  EXPECT_NEAR(offline, online, 1e-7);
  for (const auto& [name, own] : scores) {
    EXPECT_NEAR(own.accuracy(), baseline["test"][name]["accuracy"], rounding) << name;
    EXPECT_NEAR(own.macro_f1(), baseline["test"][name]["macro_f1"], rounding) << name;
  }
}

}  // namespace
}  // namespace credent::test
