#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using testing::HasSubstr;

std::string plane_model(const std::string& columns, const std::string& second_covariance) {
  return R"({"format": "credent-model", "version": 1, "columns": )" + columns +
         R"(, "weights": [1, 1e-300], "means": [[0, 0], [5e6, 0]],
         "covariances": [[[1, 0], [0, 1]], )" +
         second_covariance + "]}";
}

using Multiply = Program;

TEST_F(Multiply, MatchesColumnsByNameAndReportsTheConstant) {
  const Json result = json("multiply normal.json shifted.json");
  EXPECT_EQ(result["model"]["columns"], Json({"x", "y"}));
  // Closed forms, so only rounding remains.
  EXPECT_NEAR(result["model"]["means"][0][0], 1, 1e-14);
  EXPECT_NEAR(result["model"]["covariances"][0][1][1], 0.5, 1e-14);
  EXPECT_NEAR(result["constant"], std::exp(-1) / (4 * std::numbers::pi), 1e-14);
  EXPECT_NEAR(json("multiply normal.json normal.json normal.json --columns y")["log_constant"],
              -std::log(2 * std::numbers::pi * std::sqrt(3)), 1e-14);
}

TEST_F(Multiply, WritesNearlySingularComponentsSoThatTheyReadBack) {
  save("thin.json", plane_model(R"(["x", "y"])", "[[1, 1], [1, 1.0000000000000002]]"));
  EXPECT_EQ(json("multiply thin.json thin.json thin.json -o product.json")["components"], 8);
  EXPECT_EQ(json("score product.json data.csv")["rows"], 60);
}

TEST_F(Multiply, NamesWhatIsWrongWithAModel) {
  save("other.json", plane_model(R"(["x", "z"])", "[[1, 0], [0, 1]]"));
  EXPECT_THAT(refusal("multiply normal.json other.json"), HasSubstr("\"y\""));
  save("bad.json", plane_model(R"(["x", "y"])", "[[1, 2], [2, 1]]"));
  EXPECT_THAT(refusal("multiply normal.json bad.json"),
              testing::ContainsRegex("bad.json.*component 1.*positive definite"));
}

using Overlays = Program;

TEST_F(Overlays, TellModelsFromTablesAndMatchTheirColumns) {
  save("a&b.json", load("shifted.json"));
  for (const std::string options : {"", " --columns x", " --given x"}) {
    const Json result = json("plot normal.json 'a&b.json' data.csv" + options);
    EXPECT_EQ(result["models"], 2);
    EXPECT_EQ(result["rows"], 60);
    EXPECT_THAT(result["svg"], HasSubstr("a&amp;b.json, 1 component"));
  }
  save("other.json", plane_model(R"(["x", "z"])", "[[1, 0], [0, 1]]"));
  EXPECT_THAT(refusal("plot normal.json other.json"), HasSubstr("other.json"));
}

}  // namespace
}  // namespace credent::test
