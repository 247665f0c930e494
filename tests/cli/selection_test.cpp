#include "tests/cli/estimates.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

class Selecting : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    ASSERT_EQ(run("kitchen -o k.yaml").status, 0);
    ASSERT_EQ(run("network k.yaml -n 600 -o run.csv").status, 0);
  }
};

TEST_F(Selecting, SavesWorkAndSaysThatItIsApproximate) {
  const Json full = json("recognize k.yaml run.csv -o out.csv");
  EXPECT_EQ(full["selection"]["reason"], "the network is small");
  EXPECT_EQ(full["approximate"], false);
  for (const std::string options :
       {"", "--criterion js --look-ahead 3", "--criterion hmm --situations found"}) {
    const Json quick = json("recognize k.yaml run.csv -o out.csv --select on " + options);
    EXPECT_EQ(quick["approximate"], true);
    EXPECT_EQ(quick["selection"]["submodels"].size(), 5U);
    EXPECT_LT(quick["selection"]["work"].get<double>(), 0.6);
    EXPECT_GT(quick["accuracy"].get<double>(), full["accuracy"].get<double>() - 0.03);
  }
  EXPECT_THAT(run("recognize k.yaml run.csv -o out.csv --select on").out,
              HasSubstr("selection among 4 situations"));
}

TEST_F(Selecting, PassesItsCostsToTheSearch) {
  const auto selection = [&](const std::string& options) {
    return json("recognize k.yaml run.csv -o out.csv --select on " + options)["selection"];
  };
  const Json usual = selection("");
  EXPECT_GT(usual["rechecks"], 0);
  EXPECT_EQ(selection("--recheck 1")["rechecks"], 0);
  EXPECT_EQ(selection("--model-cost 0")["work"], 1.0);
  EXPECT_LT(selection("--switch-penalty 2")["switches"], usual["switches"]);
  EXPECT_EQ(usual["submodels"][0]["name"], "meal");
  EXPECT_EQ(selection("--situations found")["submodels"][0]["states"],
            usual["submodels"][0]["states"]);
}

// Such a table has more columns than others may have.
TEST_F(Selecting, IsOnByDefaultForALargeNetworkOnlyIfItHasSituations) {
  for (const bool structured : {true, false}) {
    const std::string size = "kitchen --nodes 25000 --components 4 -o large.yaml";
    ASSERT_EQ(run(size + (structured ? "" : " --unstructured")).status, 0);
    ASSERT_EQ(run("network large.yaml -n 5 -o large.csv").status, 0);
    const Json selection = json("recognize large.yaml large.csv -o out.csv")["selection"];
    EXPECT_EQ(selection["active"], structured);
    EXPECT_EQ(selection.value("reason", ""),
              structured ? "" : "the intentions do not keep to situations");
  }
}

TEST_F(Selecting, TunesOnAnotherTableWithoutReadingItsLabels) {
  ASSERT_EQ(run("network k.yaml -n 600 --seed 5 -o other.csv").status, 0);
  const Json tuned = json("recognize k.yaml run.csv -o out.csv --tune other.csv --model-cost 3");
  ASSERT_GE(tuned["tuning"].size(), 3U);
  // Labels as evidence would make every trial agree with the full model.
  EXPECT_GT(tuned["tuning"][1]["disagreement"].get<double>(), 0);
}

TEST_F(Selecting, RefusesOptionsThatItCannotHonour) {
  for (const std::string options :
       {"--select on --method smooth", "--look-ahead 0", "--recheck 2", "--criterion kl",
        "--situations given --budget 0.3", "--tune run.csv --select off", "--tune none.csv"}) {
    EXPECT_EQ(run("recognize k.yaml run.csv " + options).status, 2) << options;
  }
}

}  // namespace
}  // namespace credent::test
