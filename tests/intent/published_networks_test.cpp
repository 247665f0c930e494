#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "credent/intent/inference.hpp"
#include "credent/intent/network_file.hpp"

namespace credent {
namespace {

void check_published_case(const nlohmann::json& expected, Inference& inference) {
  const Network& network = inference.network();
  inference.forget();
  for (const auto& [name, state] : expected["hard"].items()) {
    inference.observe(network.node(name),
                      network.state(network.node(name), state.get<std::string>()));
  }
  for (const auto& [name, likelihoods] : expected["soft"].items()) {
    inference.weigh(network.node(name), likelihoods.get<std::vector<double>>());
  }
  // The tolerance that the answers were published with.
  EXPECT_NEAR(inference.run().log_evidence, expected["ln_evidence"].get<double>(), 1e-9);
  ASSERT_EQ(expected["marginals"].size() + expected["hard"].size(), network.size());
  for (const auto& [name, marginal] : expected["marginals"].items()) {
    const std::span<const double> found = inference.marginal(network.node(name));
    EXPECT_THAT(std::vector(found.begin(), found.end()),
                testing::Pointwise(testing::DoubleNear(1e-9), marginal.get<std::vector<double>>()))
        << name;
  }
}

class PublishedNetwork : public testing::TestWithParam<const char*> {};

TEST_P(PublishedNetwork, GivesTheRecordedMarginalsAndEvidence) {
  const char* data = std::getenv("CREDENT_DATA");
  auto path =
      std::filesystem::path(data == nullptr ? "none" : data) / "intent/networks" / GetParam();
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is missing";
  const Network network = read_network(path);
  const auto expected =
      nlohmann::json::parse(std::ifstream(path.replace_extension("expected.json")));
  ASSERT_FALSE(expected["cases"].empty());
  Inference for_any_evidence(network);
  for (const nlohmann::json& one : expected["cases"]) {
    SCOPED_TRACE(one["name"].get<std::string>());
    check_published_case(one, for_any_evidence);
    InferenceOptions options = {.evidence = std::vector<int>()};
    for (const auto& item : one["hard"].items())
      options.observed.push_back(network.node(item.key()));
    for (const auto& item : one["soft"].items())
      options.evidence->push_back(network.node(item.key()));
    Inference for_this_evidence(network, options);
    check_published_case(one, for_this_evidence);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, PublishedNetwork,
                         testing::Values("asia.bif", "alarm.bif", "alarm.net", "alarm.xmlbif",
                                         "hepar2.bif", "win95pts.bif", "andes.bif", "munin1.bif",
                                         "kitchen611.bif"),
                         [](const auto& file) {
                           std::string name = file.param;
                           return name.replace(name.find('.'), 1, "_");
                         });

}  // namespace
}  // namespace credent
