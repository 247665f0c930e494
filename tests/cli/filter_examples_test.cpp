// The examples on public data sets, which are found through CREDENT_DATA.

#include <cmath>
#include <cstdlib>
#include <limits>
#include <sstream>

#include "tests/cli/estimates.hpp"

namespace credent::test {
namespace {

class Examples : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    const char* folder = std::getenv("CREDENT_DATA");
    data_ = std::string(folder != nullptr ? folder : "") + "/filter/";
    if (!std::filesystem::exists(data_)) GTEST_SKIP() << "CREDENT_DATA has no folder filter";
  }

  /// Runs an example's script into this folder, and returns what it prints.
  [[nodiscard]] std::string convert(const std::string& example, const std::string& raw) const {
    const std::string script = CREDENT_EXAMPLES "/" + example + "/convert_" + example + ".py";
    EXPECT_EQ(
        run("--version >/dev/null", "python3 '" + script + "' '" + data_ + raw + "' . &&").status,
        0)
        << load("err");
    return load("out");
  }

  static Json summary(const std::string& arguments) { return json(arguments + " -o /dev/null"); }

  /// The arguments that give the least RMSE on first.csv.
  static std::string tuned(const std::string& start,
                           const std::vector<std::vector<std::string>>& settings) {
    std::vector<std::string> trials{start + " --set "};
    for (const std::vector<std::string>& choices : settings) {
      std::vector<std::string> longer;
      for (const std::string& trial : trials) {
        for (const std::string& choice : choices) longer.push_back(trial + choice);
      }
      trials = longer;
    }
    std::pair<double, std::string> best{std::numeric_limits<double>::infinity(), ""};
    for (const std::string& trial : trials) {
      best = std::min(best, {summary(trial + " first.csv")["rmse"], trial});
    }
    return best.second;
  }

  std::string data_;
};

TEST_F(Examples, NileGivesTheKnownLikelihoodsAndLevels) {
  std::istringstream lines(load(data_ + "series/nile.csv"));
  std::string gaps;
  int row = 0;
  for (std::string line; std::getline(lines, line); ++row) {
    const bool missing = (row > 20 && row <= 40) || (row > 60 && row <= 80);
    gaps += (missing ? line.substr(0, line.find(',') + 1) : line) + '\n';
  }
  save("gaps.csv", gaps);
  for (const std::string method : {"kalman", "ekf", "ukf", "mixture"}) {
    SCOPED_TRACE(method);
    const std::string command = "filter '" CREDENT_EXAMPLES "/nile.yaml' --method " + method;
    const std::string nile = command + " '" + data_ + "series/nile.csv'";
    const Json report = json(nile);
    EXPECT_TRUE(report["warnings"].empty());
    // To the digits that statsmodels' results are quoted with.
    EXPECT_NEAR(report["log_likelihood"], -641.5855784594, 1e-8);
    EXPECT_NEAR(column(report, "level").at(99), 798.3702926, 1e-6);
    EXPECT_NEAR(std::pow(column(report, "level_deviation").at(99), 2), 4032.1579418, 1e-6);
    EXPECT_NEAR(summary(command + " gaps.csv")["log_likelihood"], -389.6269775256, 1e-8);
    if (method == "mixture") continue;
    EXPECT_NEAR(column(json(nile + " --smooth"), "level").at(0), 1111.2202576, 1e-6);
  }
}

TEST_F(Examples, VolatilityGivesTheLikelihoodOfQuadrature) {
  const std::string returns =
      "awk '$1 + 0 > 0 {if (rate) print 100 * log($4 / rate); rate = $4}' '" + data_ +
      "series/GBP_vs_USD_9798.txt' |";
  const Json report = json("filter '" CREDENT_EXAMPLES "/volatility.yaml' - -o /dev/null", returns);
  EXPECT_EQ(report["method"], "particle");
  EXPECT_EQ(report["steps"], 750);
  // Four times the deviation over seeds at 10,000 particles.
  EXPECT_NEAR(report["log_likelihood"], -492.399, 0.45);
}

TEST_F(Examples, MrclamRobotsAreLocated) {
  const auto position_rmse = [](const Json& report) {
    const Json& rmse = report["state_rmse"];
    return std::hypot(rmse["x"].get<double>(), rmse["y"].get<double>());
  };
  // Of an independent gated EKF: on the textbook model, and with the range read as depth.
  struct Reference {
    double rmse;
    double nees;
    double depth_rmse;
  };
  std::istringstream commands(convert("mrclam", "mrclam/MRCLAM_Dataset7"));
  for (const Reference robot :
       {Reference{0.162, 6.7, 0.129}, {0.156, 7.5, 0.102}, {0.250, 14.6, 0.179}}) {
    std::string program;
    std::string arguments;
    ASSERT_TRUE(std::getline(commands >> program, arguments));
    const Json report = summary(arguments);
    EXPECT_GT(report["truth_rows"], 8900);
    EXPECT_LE(position_rmse(report), robot.depth_rmse);
    // An honest filter has 3. Errors last for tens of seconds, so a run has few independent ones.
    EXPECT_NEAR(report["nees"], 3, 1);

    arguments.replace(arguments.find("system"), 6, "textbook");
    const Json textbook = summary(arguments + " --gate 0.001");
    EXPECT_NEAR(position_rmse(textbook), robot.rmse, 0.001);
    EXPECT_NEAR(textbook["nees"], robot.nees, 0.1);
  }
}

TEST_F(Examples, ALearnedUwbErrorBeatsATunedGaussianOnTheSecondHalf) {
  ASSERT_EQ(convert("uwb", "uwb"), "");
  json("fit errors.csv --given distance -o error.json");
  const std::vector<std::string> slips{"slip=0.005,", "slip=0.02,", "slip=0.04,"};
  const std::vector<std::string> wanders{"wander=0.0125", "wander=0.1", "wander=0.2"};
  const std::string learned = tuned("filter learned.yaml", {slips, wanders});
  const std::string gaussian =
      tuned("filter gaussian.yaml --method ekf", {{"offset=0,", "offset=0.11,", "offset=0.17,"},
                                                  {"sigma=0.1,", "sigma=0.4,", "sigma=0.8,"},
                                                  slips,
                                                  wanders});
  const Json ours = summary(learned + " run.csv");
  const Json theirs = summary(gaussian + " run.csv");
  EXPECT_EQ(ours["truth_rows"], 117);
  EXPECT_EQ(ours["rmse"], summary("filter learned.yaml run.csv")["rmse"]);
  EXPECT_EQ(theirs["rmse"], summary("filter gaussian.yaml run.csv --method ekf")["rmse"]);
  EXPECT_LT(ours["rmse"].get<double>(), theirs["rmse"].get<double>());
  EXPECT_LT(ours["nll"].get<double>(), theirs["nll"].get<double>());
}

}  // namespace
}  // namespace credent::test
