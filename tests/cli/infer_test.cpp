#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using testing::HasSubstr;

class Infer : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("rain.bif", R"(network rain {}
variable rain { type discrete [ 2 ] { no, yes }; }
variable depth { type discrete [ 3 ] { dry, <5, >=5 }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( depth | rain ) { (no) 0.9, 0.1, 0; (yes) 0.1, 0.4, 0.5; }
)");
  }
};

// All expected values are closed forms, so only rounding remains.

TEST_F(Infer, GivesMarginalsAndTheLikelihoodOfTheEvidence) {
  const Json result = json("infer rain.bif 'depth=<5'");
  EXPECT_NEAR(result["ln_evidence"], std::log(0.16), 1e-14);
  EXPECT_EQ(result["states"], Json::parse(R"({"rain": ["no", "yes"]})"));
  EXPECT_NEAR(result["marginals"]["rain"][1], 0.5, 1e-14);
  EXPECT_EQ(result["exact"], true);
  EXPECT_NEAR(json("infer rain.bif 'depth=>=5'")["marginals"]["rain"][1], 1, 1e-14);
  EXPECT_THAT(run("infer rain.bif --query depth").out,
              testing::ContainsRegex("depth +dry +0.74\n"));
}

TEST_F(Infer, TakesSoftEvidenceFromWordsAndFiles) {
  save("evidence.json",
       "\xEF\xBB\xBF{\"hard\": {\"depth\": \"<5\"},\r\n\"soft\": {\"rain\": [1, 3]}}");
  for (const std::string evidence : {"'rain~1, 3' 'depth=<5'", "--evidence evidence.json"}) {
    const Json result = json("infer rain.bif " + evidence);
    EXPECT_NEAR(result["ln_evidence"], std::log(0.32), 1e-14);
    EXPECT_NEAR(result["marginals"]["rain"][1], 0.75, 1e-14);
  }
}

TEST_F(Infer, RepeatsTheSameQuery) {
  const Json result = json("infer rain.bif rain~1,3 'depth=<5' --repeat 3");
  EXPECT_NEAR(result["ln_evidence"], std::log(0.32), 1e-14);
  EXPECT_GT(result["seconds_per_query"], 0);
  EXPECT_THAT(refusal("infer rain.bif --repeat 0"), HasSubstr("at least 1"));
}

TEST_F(Infer, NamesTheNodeOfBadEvidence) {
  EXPECT_THAT(refusal("infer rain.bif rain=no 'depth=>=5'"),
              HasSubstr("impossible: node \"depth\" cannot be \">=5\""));
  EXPECT_THAT(refusal("infer rain.bif rain=maybe"), testing::ContainsRegex("rain.*no.*yes"));
  EXPECT_THAT(refusal("infer rain.bif rian=no"), HasSubstr("\"rain\""));
  EXPECT_THAT(refusal("infer rain.bif rain"), HasSubstr("write NODE=STATE"));
  EXPECT_THAT(refusal("infer rain.bif rain=no rain=yes"),
              HasSubstr("\"rain\" is given evidence twice"));
  EXPECT_THAT(refusal("infer rain.bif rain~1"), HasSubstr("\"rain\" takes 2 numbers, not 1"));
  EXPECT_THAT(refusal("infer rain.bif rain~1,x"),
              HasSubstr("node \"rain\": \"x\" is not a number"));
  for (const char* text : {R"({"rain": "no"})", R"({"hard": {"rain": [0]}})", R"({"hard": )"}) {
    save("bad.json", text);
    EXPECT_THAT(refusal("infer rain.bif --evidence bad.json"), HasSubstr("bad.json: "));
  }
}

TEST_F(Infer, RefusesTablesBeyondTheMemoryLimitWithTheirSize) {
  EXPECT_THAT(refusal("infer rain.bif --memory-limit 100"),
              testing::ContainsRegex("would need [0-9]+ bytes.*the limit is 100 bytes"));
}

}  // namespace
}  // namespace credent::test
