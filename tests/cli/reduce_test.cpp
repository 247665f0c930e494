#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

class ReduceCommand : public Program {
 protected:
  static void write_model(const std::string& path, const std::string& fields) {
    save(path, R"({"format": "credent-model", "version": 1, )" + fields + "}");
  }

  void SetUp() override {
    Program::SetUp();
    write_model("two.json", R"("columns": ["x"], "weights": [0.3, 0.7], "means": [[0], [1]],
                               "covariances": [[[0.04]], [[0.09]]])");
  }
};

const std::string oracle_window = " --blur 0.02 --window-mean 1 --window-variance 4";

TEST_F(ReduceCommand, MergesAndReportsTheWeakDistance) {
  const Json result = json("reduce two.json --components 1 --method runnalls" + oracle_window);
  EXPECT_NEAR(result["model"]["means"][0][0], 0.7, 1e-15);
  EXPECT_NEAR(result["model"]["covariances"][0][0][0], 0.285, 1e-15);
  EXPECT_NEAR(result["error"], 0.2582605886, 1e-9);
  EXPECT_EQ(result["stop_reason"], "as asked");
  EXPECT_EQ(result["blur"][0][0], 0.02);
}

TEST_F(ReduceCommand, EveryMethodMeetsTheBoundThatDistanceMeasures) {
  json("fit data.csv --method kde --bandwidth 0.3 -o many.json");
  for (const std::string method :
       {"auto", "prune", "west", "salmond", "runnalls", "williams", "wc", "wd"}) {
    const Json result = json("reduce many.json --max-error 0.1 -o few.json --method " + method);
    EXPECT_LT(result["components"], result["original_components"]) << method;
    EXPECT_LE(result["error"], 0.1) << method;
    // The file rounds each covariance.
    EXPECT_NEAR(json("distance many.json few.json --metric wsd")["normalised"], result["error"],
                1e-9)
        << method;
  }
}

TEST_F(ReduceCommand, ABudgetAloneStopsAGreedyMethod) {
  json("fit data.csv --method kde --bandwidth 0.3 -o many.json");
  const Json result = json("reduce many.json --iterations 7 --method west");
  EXPECT_EQ(result["components"], result["original_components"].get<int>() - 7);
  EXPECT_EQ(result["stop_reason"], "out of budget");
  EXPECT_THAT(refusal("reduce many.json --iterations 7"), HasSubstr("--components K"));
}

TEST_F(ReduceCommand, PrunesALargeProductWithoutMeasuringTheError) {
  std::string factors;
  for (int i = 0; i < 15; ++i) factors += " two.json";
  json("multiply -o large.json" + factors);
  const Json result = json("reduce large.json --components 3 --method prune");
  EXPECT_EQ(result["original_components"], 1 << 15);
  EXPECT_EQ(result["components"], 3);
  EXPECT_TRUE(result["error"].is_null());
}

TEST_F(ReduceCommand, AConditionalModelStaysConditionalAndPredictsAsWell) {
  json("fit data.csv --given x --method kde --bandwidth 0.5 -o many.json");
  const Json result = json("reduce many.json --components 12 --method runnalls");
  EXPECT_EQ(result["model"]["given"], Json::array({"x"}));
  save("few.json", result["model"].dump());
  // A fifth of the components cost less than a twentieth of a nat.
  EXPECT_NEAR(json("score few.json data.csv")["mean_nll"],
              json("score many.json data.csv")["mean_nll"], 0.05);
}

TEST_F(ReduceCommand, WritesAMergeThatIsThinnerThanFloat64Holds) {
  write_model("thin.json", R"("columns": ["x", "y"], "weights": [1, 1], "means": [[0, 0], [3, 7]],
      "covariances": [[[1e-30, 0], [0, 1e-30]], [[1e-30, 0], [0, 1e-30]]])");
  const Outcome outcome = run("reduce thin.json --components 1 --method runnalls -o one.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("1 nearly singular component"));
  EXPECT_NEAR(json("reduce one.json --components 5")["model"]["covariances"][0][0][1], 5.25, 1e-12);
}

TEST_F(ReduceCommand, RefusesBadInputAndKeepsTheOutput) {
  save("kept.json", "precious");
  write_model("bad.json", R"("columns": ["x", "y"], "weights": [1, 1], "means": [[0, 0], [1, 1]],
                             "covariances": [[[1, 0], [0, 1]], [[1, 2], [2, 1]]])");
  write_model("wide.json", R"("columns": ["x"], "weights": [1, 1], "means": [[-2], [4]],
                              "covariances": [[[0.04]], [[0.04]]])");
  const auto refused = [](const std::string& words) {
    return refusal("reduce -o kept.json " + words);
  };
  EXPECT_THAT(refused("bad.json --components 1"), HasSubstr("component 1"));
  EXPECT_THAT(refused("two.json"), HasSubstr("--components K or --max-error E"));
  EXPECT_THAT(refused("two.json --components 0"), HasSubstr("keep at least 1"));
  EXPECT_THAT(refused("two.json --max-error 2"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refused("two.json --components 1 --blur 1,2"), HasSubstr("2 numbers"));
  EXPECT_THAT(refused("wide.json --components 1 --method wc" + oracle_window),
              HasSubstr("wider than the window"));
  EXPECT_EQ(load("kept.json"), "precious");
}

}  // namespace
}  // namespace credent::test
