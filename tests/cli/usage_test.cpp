#include <cmath>
#include <numbers>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Usage = Program;

TEST_F(Usage, HelpAndVersionSucceed) {
  for (const std::string command : {"fit", "score", "sample", "distance", "plot", "devices"}) {
    EXPECT_THAT(run("--help").out, HasSubstr(command));
    const Outcome help = run(command + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("--device auto|cpu|cuda"));
  }
  EXPECT_THAT(run("--version").out, StartsWith("credent "));
}

TEST_F(Usage, EachMistakeIsNamedAndLeavesTheOutputAlone) {
  save("broken.csv", "x,y\n1,2\n3,oops\n5,6\n");
  save("other.csv", "x,z\n1,2\n");
  save("three.csv", "x,y,z\n1,2,3\n");
  save("remote.csv", "x,y\n1,2\n1e200,0\n");
  save("kept", "as it was");
  const std::vector<std::string> before = files();
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"fit", "TABLE is required"},
      {"fit absent.csv", "absent.csv: cannot open"},
      {"fit broken.csv", R"(broken.csv:3: column "y": "oops" is not a number)"},
      {"fit normal.json", "normal.json: holds JSON"},
      {"fit data.csv --colour", "--colour"},
      {"fit data.csv --columns x,z", R"(no column "z")"},
      {"fit data.csv --columns x,,y", "--columns: a name in the list is empty"},
      {"fit data.csv --method best", R"(--method: "best" is not one of auto, lcd, em, kde)"},
      {"fit data.csv --components 2.5", "is not a whole number"},
      {"fit data.csv --components 0", "components is 0"},
      {"fit data.csv --components 1e10", "too large"},
      {"fit data.csv --method kde --bandwidth nan", "is not a number"},
      {"fit data.csv --seed -1", "--seed: -1 is too small"},
      {"fit data.csv --threads -1", "threads must be"},
      {"fit data.csv --validation files", "at least two tables"},
      {"fit data.csv --validation rows --group y", "leave out --validation"},
      {"fit three.csv --init normal.json", "choose with --columns"},
      {"score data.csv normal.json", "data.csv: not a model file"},
      {"score normal.json other.csv", R"(other.csv: no column "y")"},
      {"score normal.json data.csv --columns x", "one column for each"},
      {"score normal.json remote.csv", "row 2 lies too far"},
      {"sample normal.json", "-n N"},
      {"sample normal.json -n -3", "-n N"},
      {"distance normal.json data.csv --metric kl", "densit"},
      {"distance data.csv three.csv", "choose with --columns"},
      {"distance normal.json data.csv --weight w", R"(no table has the weight column "w")"},
      {"distance - -", "only one of A and B"},
      {"plot normal.json other.csv", R"(other.csv: no column "y")"}};
  for (const auto& [arguments, cause] : mistakes) {
    EXPECT_THAT(refusal(arguments + " -o kept"), HasSubstr(cause));
  }
  EXPECT_THAT(refusal(""), HasSubstr("name a command"));
  EXPECT_THAT(refusal("fitt"), HasSubstr("fitt"));
  EXPECT_THAT(refusal("fit data.csv -o absent/model.json"), HasSubstr("cannot write"));
  EXPECT_THAT(refusal("sample normal.json -n 1e9 --json"), HasSubstr("-o FILE"));
  EXPECT_EQ(load("kept"), "as it was");
  EXPECT_EQ(files(), before);
}

TEST_F(Usage, AnInputIsNeverTheOutput) {
  const std::string data = load("data.csv");
  for (const std::string command :
       {"fit data.csv", "fit - <data.csv", "plot normal.json data.csv",
        "score normal.json data.csv", "distance normal.json data.csv"}) {
    EXPECT_THAT(refusal(command + " -o ./data.csv"), HasSubstr("is also an input"));
  }
  EXPECT_EQ(load("data.csv"), data);
}

TEST_F(Usage, AConditionalModelIsRefusedWhereADensityIsNeeded) {
  save("given.json", R"({"given": ["x"],)" + load("normal.json").substr(1));
  EXPECT_NEAR(json("score given.json " + save("row.csv", "x,y\n9,2\n"))["mean_nll"],
              0.5 * std::log(2 * std::numbers::pi) + 2, 1e-12);
  for (const std::string command : {"sample given.json -n 1", "distance normal.json given.json",
                                    "fit data.csv --init given.json"}) {
    EXPECT_THAT(refusal(command), HasSubstr(R"(given.json: the model is conditional on "x")"));
  }
}

TEST_F(Usage, PredictionsNeedInputsAndSensibleOptions) {
  const std::string predict = "predict normal.json data.csv ";
  EXPECT_THAT(refusal(predict), HasSubstr("name them with --given"));
  EXPECT_THAT(refusal("sample normal.json data.csv"), HasSubstr("name them with --given"));
  EXPECT_THAT(refusal(predict + "--given x,y"), HasSubstr("leaves none to model"));
  EXPECT_THAT(refusal(predict + "--given z"), HasSubstr("\"z\""));
  EXPECT_THAT(refusal(predict + "--given x --quantiles 5,95"), HasSubstr("such as 0.95"));
  EXPECT_THAT(refusal(predict + "--given x --quantiles low"), HasSubstr("--quantiles"));
  save("far.csv", "x,y\n0,0\n1e200,0\n");
  for (const std::string command : {"predict", "score", "sample"}) {
    EXPECT_THAT(refusal(command + " normal.json far.csv --given x -o out"),
                HasSubstr("row 2 lies too far"));
  }
}

TEST_F(Usage, ResultsLineUpWithTheRowsOfSeveralTables) {
  save("first.csv", "x,y\n,\n1,2\n");
  save("second.csv", "y,x\n,\n0,3\n");
  const std::string arguments = " normal.json first.csv second.csv --given x";
  const Json predicted = json("predict" + arguments)["values"];
  ASSERT_EQ(predicted.size(), 4);
  EXPECT_EQ(predicted[3][0], 3);
  const Json drawn = json("sample" + arguments)["values"];
  EXPECT_NE(drawn[0][1], drawn[2][1]);
  const Json score = json("score" + arguments + " --per-row");
  EXPECT_EQ(score["values"][1][0], 4);
  EXPECT_NEAR(score["standard_error"], 1, 1e-12);
}

TEST_F(Usage, ScoreTakesColumnsByPositionOrAsNamed) {
  const Json expected = json("score normal.json data.csv")["mean_nll"];
  EXPECT_EQ(json("score normal.json " + save("bare.csv", clusters(60)))["mean_nll"], expected);
  save("renamed.csv", "a,b\n" + clusters(60));
  EXPECT_EQ(json("score - renamed.csv --columns a,b <normal.json")["mean_nll"], expected);
}

TEST_F(Usage, AReportGoesToTheOutputFile) {
  EXPECT_EQ(run("score normal.json data.csv -o report").out, "");
  EXPECT_THAT(load("report"), StartsWith("mean NLL "));
  const Json printed = json("score normal.json data.csv -o report");
  EXPECT_EQ(Json::parse(load("report")), printed);
}

TEST_F(Usage, TheSeedFixesASample) {
  const std::string sample = run("sample normal.json -n 10").out;
  EXPECT_EQ(std::ranges::count(sample, '\n'), 11);
  EXPECT_THAT(run("sample normal.json -n 2e1 --threads 1").out, StartsWith(sample));
  EXPECT_NE(run("sample normal.json -n 10 --seed 1").out, sample);
}

TEST_F(Usage, DistanceWeighsPoints) {
  save("copies.csv", "x,y\n0,0\n0,0\n0,0\n1,2\n");
  save("masses.csv", "y,x,weight\n0,0,3\n2,1,1\n");
  EXPECT_NEAR(json("distance copies.csv masses.csv --weight weight")["distance"], 0, 1e-9);
  EXPECT_NEAR(json("distance normal.json masses.csv --b-max 9")["distance"],
              json("distance normal.json copies.csv --b-max 9")["distance"], 1e-9);
}

TEST_F(Usage, DistanceKeepsTheOrderOfItsArguments) {
  save("wide.json", R"({"format": "credent-model", "version": 1, "columns": ["x"],
                        "weights": [1], "means": [[0]], "covariances": [[[4]]]})");
  EXPECT_NEAR(json("distance normal.json wide.json --columns x --metric kl")["distance"],
              std::log(2) - 0.375, 1e-8);
}

TEST_F(Usage, TextFromAFileCannotSteerTheTerminal) {
  save("t.csv", "a\x1b[2J\u009B,b\x1b[2J\u009B\n1,u\n2,v\n4,w\n");
  const Outcome outcome = run("fit t.csv -o model.json");
  EXPECT_THAT(outcome.out, HasSubstr("a\\u001b[2J\\u009b"));
  EXPECT_THAT(outcome.err, HasSubstr("b\\u001b[2J\\u009b"));
  EXPECT_THAT(refusal("fit '\x1b[2J'"), Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace credent::test
