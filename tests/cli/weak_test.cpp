// The weak distance and optimal sampling on the command line.

#include <cmath>
#include <string>
#include <utility>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class WeakCommands : public Program {};

TEST_F(WeakCommands, DistanceMatchesQuadrature) {
  save("f.json", R"({"format": "credent-model", "version": 1, "columns": ["x"],
    "weights": [0.3, 0.7], "means": [[0], [1]], "covariances": [[[0.04]], [[0.09]]]})");
  save("points.csv", "x,weight\n0,0.3\n1,0.7\n");
  const Json result = json(
      "distance f.json points.csv --metric wsd --blur 0.02 --window-mean 1 --window-variance 4");
  // The values have ten digits.
  EXPECT_NEAR(result["distance"], 0.01348176587, 1e-11);
  EXPECT_NEAR(result["normalised"], 0.4565806488, 1e-10);
  EXPECT_EQ(result["window_variance"][0][0], 4);
}

TEST_F(WeakCommands, DistanceAndReduceTakeProbes) {
  const auto line = [&](const std::string& name, const std::string& fields) {
    save(name, R"({"format": "credent-model", "version": 1, "columns": ["x"], )" + fields + "}");
  };
  line("a.json", R"("weights": [1, 1, 1], "means": [[0], [1], [3]],
                    "covariances": [[[0.1]], [[0.2]], [[0.1]]])");
  line("probe.json", R"("weights": [1], "means": [[0]], "covariances": [[[1]]])");
  save("zero.csv", "x\n0\n");
  save("one.csv", "x\n1\n");
  const std::string points = "distance zero.csv one.csv --metric wsd ";
  EXPECT_EQ(json(points + "--probes cells --probe-count 2")["distance"], 2);
  EXPECT_NEAR(json(points + "--probe-model probe.json")["distance"],
              std::pow(1 - std::exp(-0.5), 2) / (4 * std::acos(0)), 1e-15);
  const std::string reduce = "reduce a.json --components 2 --method ";
  EXPECT_LT(json(reduce + "wd")["error"], json(reduce + "runnalls")["error"]);
  EXPECT_EQ(json(reduce + "wd --probes segments")["components"], 2);
}

TEST_F(WeakCommands, TakeOneNumberOrOneForEachColumnOfTheModel) {
  const std::string models = "distance normal.json shifted.json --metric wsd ";
  EXPECT_EQ(json(models + "--blur 0.5 --window-mean -1")["distance"],
            json(models + "--blur 0.5,0.5 --window-mean -1,-1")["distance"]);
  // The table has x first and the model y.
  EXPECT_NEAR(json("distance data.csv shifted.json --metric wsd --blur 9,1")["normalised"],
              json("distance shifted.json data.csv --metric wsd --blur 9,1")["normalised"], 1e-12);
}

TEST_F(WeakCommands, SampleWritesWeightedPointsThatDistanceReadsBack) {
  const Json result = json("sample shifted.json -n 30 --optimal -o points.csv");
  EXPECT_EQ(result["rows"], 30);
  json("sample shifted.json -n 30 -o draws.csv");
  EXPECT_LT(2 * result["error"].get<double>(),
            json("distance shifted.json draws.csv --metric wsd")["normalised"]);
  // Rounding, over the root of a small distance.
  EXPECT_NEAR(json("distance shifted.json points.csv --metric wsd")["normalised"], result["error"],
              1e-10);
  EXPECT_THAT(run("sample shifted.json -n 3 --optimal").out, StartsWith("y,x,weight\n"));
  EXPECT_LE(json("sample shifted.json --optimal --max-error 0.2")["error"], 0.2);
}

TEST_F(WeakCommands, SampleThinsATableOfParticles) {
  save("particles.csv", "x,weight\n0,1\n1,1\n2,1\n10,0\n3,5\n");
  const Json values = json("sample particles.csv -n 2 --optimal --equal-weights")["values"];
  // Two equal masses with the mean 2.25 and the variance 1.1875.
  EXPECT_NEAR(values[0][0], 2.25 - std::sqrt(1.1875), 1e-12);
  EXPECT_NEAR(values[1][0], 2.25 + std::sqrt(1.1875), 1e-12);
  EXPECT_EQ(values[1][1], 0.5);
  EXPECT_THAT(run("sample particles.csv -n 9 --optimal").err, HasSubstr("only 4 rows have weight"));
  EXPECT_THAT(run("sample particles.csv -n 3 --optimal --columns x,weight").out,
              StartsWith("x,weight,point_weight\n"));
  EXPECT_THAT(run("sample data.csv -n 2 --optimal").err, HasSubstr("too few for the covariance"));
}

TEST_F(WeakCommands, NameWhatIsWrong) {
  for (const auto& [arguments, words] : {
           std::pair("distance normal.json data.csv --blur 1", "the metric wsd"),
           {"distance normal.json data.csv --metric wsd --blur 1,2,3", "3 numbers for 2 dim"},
           {"distance normal.json data.csv --metric wsd --blur 1,", "is not a number"},
           {"distance normal.json data.csv --metric wsd --window-variance 0", "must be positive"},
           {"sample normal.json -n 5 --blur 1", "need --optimal"},
           {"sample normal.json --optimal", "needs -n N"},
           {"sample normal.json --optimal -n 1e9", "from 1 to 20000"},
           {"sample normal.json data.csv --optimal -n 5", "one model or one table"},
           {"sample data.csv --optimal -n 5 --weight w", "\"w\""},
       }) {
    EXPECT_THAT(refusal(arguments), HasSubstr(words));
  }
}

}  // namespace
}  // namespace credent::test
