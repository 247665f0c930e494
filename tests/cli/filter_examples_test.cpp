// The examples on public data sets, which are found through CREDENT_DATA.

#include <cmath>
#include <cstdlib>
#include <limits>
#include <sstream>

#include "tests/cli/program.hpp"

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
    EXPECT_EQ(run("--version >/dev/null", "python3 '" + script + "' '" + data_ + raw + "' . &&").status, 0)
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

TEST_F(Examples, NileGivesThePublishedLikelihoodAndLevels) {
  const std::string nile = "filter '" CREDENT_EXAMPLES "/nile.yaml' '" + data_ + "series/nile.csv'";
  const Json report = json(nile);
  EXPECT_EQ(report["steps"], 100);
  // To the digits that statsmodels' results are quoted with.
  EXPECT_NEAR(report["log_likelihood"], -641.5855784594, 1e-8);
  EXPECT_NEAR(report["values"][99][1], 798.3702926, 1e-6);
  EXPECT_NEAR(json(nile + " --smooth")["values"][0][1], 1111.2202576, 1e-6);
  EXPECT_TRUE(report["warnings"].empty());
}

TEST_F(Examples, OneSystemLocatesThreeMrclamRobots) {
  std::istringstream commands(convert("mrclam", "mrclam/MRCLAM_Dataset7"));
  // A gated EKF with the depth model and three states reaches these.
  for (const double limit : {0.129, 0.102, 0.179}) {
    std::string program;
    std::string arguments;
    ASSERT_TRUE(std::getline(commands >> program, arguments));
    const Json report = summary(arguments);
    EXPECT_GT(report["truth_rows"], 8900);
    EXPECT_LE(std::hypot(report["state_rmse"]["x"].get<double>(),
                         report["state_rmse"]["y"].get<double>()),
              limit);
    // An honest filter has 3. Errors last for tens of seconds, so a run has few independent ones.
    EXPECT_NEAR(report["nees"], 3, 1);
  }
}

TEST_F(Examples, ALearnedUwbErrorBeatsATunedGaussianOnTheSecondHalf) {
  ASSERT_EQ(convert("uwb", "uwb"), "");
  json("fit errors.csv --given distance -o error.json");
  const std::vector<std::string> slips{"slip=0.005,", "slip=0.01,", "slip=0.02,"};
  const std::vector<std::string> wanders{"wander=0.025", "wander=0.05", "wander=0.1"};
  const std::string learned = tuned("filter learned.yaml", {slips, wanders});
  const std::string gaussian = tuned("filter gaussian.yaml --method ekf",
                                     {{"offset=0,", "offset=0.11,", "offset=0.14,", "offset=0.17,"},
                                      {"sigma=0.1,", "sigma=0.2,", "sigma=0.4,"},
                                      slips,
                                      wanders});
  const Json ours = summary(learned + " run.csv");
  const Json theirs = summary(gaussian + " run.csv");
  EXPECT_EQ(ours["truth_rows"], 117);
  EXPECT_LT(ours["rmse"].get<double>(), theirs["rmse"].get<double>());
  EXPECT_LT(ours["nll"].get<double>(), theirs["nll"].get<double>());
}

}  // namespace
}  // namespace credent::test
