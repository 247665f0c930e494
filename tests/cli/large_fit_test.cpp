#include <chrono>
#include <csignal>
#include <thread>

#include "tests/cli/program.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// Leaves room for the smallest sample and for no block, so that a short table already streams.
const std::string tight = " --memory-limit 55M --threads 2 ";
#ifdef CREDENT_SANITIZED
#define SKIP_UNLESS_TIGHT_FITS() GTEST_SKIP() << "a sanitizer's own memory exceeds the limit"
#else
#define SKIP_UNLESS_TIGHT_FITS() static_cast<void>(0)
#endif
const std::string few_passes = " --method em --components 4 --iterations 10 ";

class LargeFit : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    const std::string rows = clusters(40'000);
    const std::size_t middle = rows.find('\n', rows.size() / 3) + 1;
    save("a.csv", "x,y\n" + rows.substr(0, middle));
    save("b.csv", "x,y\n" + rows.substr(middle));
  }

  static double score(const std::string& model) {
    return json("score " + model + " b.csv")["mean_nll"];
  }
};

TEST_F(LargeFit, StreamsFromDiskAndLeavesNothingThere) {
  SKIP_UNLESS_TIGHT_FITS();
  std::filesystem::create_directory("spill");
  const Json result = json("fit a.csv - -o model.json <b.csv" + tight, "export TMPDIR=spill;");
  EXPECT_EQ(result["rows"], 40'000);
  EXPECT_EQ(result["spilled_rows"], 40'000);
  EXPECT_LT(result["sample_rows"], 10'000);
  EXPECT_TRUE(std::filesystem::is_empty("spill"));
  json("fit a.csv b.csv -o whole.json");
  // The two may differ by a component or so, which is worth 3 nats over all rows.
  EXPECT_NEAR(score("model.json"), score("whole.json"), 1e-3);
}

TEST_F(LargeFit, SaysWhenMemoryOrDiskIsShort) {
  SKIP_UNLESS_TIGHT_FITS();
  EXPECT_THAT(refusal("fit a.csv --memory-limit 1MiB"), HasSubstr("1.05 MB is too small"));
  EXPECT_THAT(refusal("fit a.csv --memory-limit lots"), HasSubstr("not a size"));
  const Outcome full = run("fit a.csv b.csv -o model.json" + tight, "ulimit -f 100;");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write the spill file"));
  EXPECT_FALSE(std::filesystem::exists("model.json"));
}

TEST_F(LargeFit, ResumesAfterAKill) {
  SKIP_UNLESS_TIGHT_FITS();
  const std::string command = "fit a.csv b.csv -o model.json --method em --components 4" + tight;
  const pid_t process = start(command + "--iterations 1e6");
  for (int i = 0; i < 6000 && load("model.json.checkpoint").size() < 2000; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(process, SIGKILL);
  ASSERT_EQ(finish(process).status, -SIGKILL);
  save("early", load("model.json.checkpoint").substr(0, 2000));

  const std::string shorter = command + "--iterations 20";
  EXPECT_EQ(json(shorter + " --no-checkpoint")["resumed_passes"], 0);
  const std::string unbroken = load("model.json");
  std::filesystem::copy_file("early", "stale");
  std::filesystem::rename("early", "model.json.checkpoint");
  EXPECT_EQ(json(shorter)["resumed_passes"], 9);
  EXPECT_EQ(load("model.json"), unbroken);

  save("b.csv", load("b.csv") + "0,0\n");
  EXPECT_EQ(json(shorter + " --checkpoint stale")["resumed_passes"], 0);
  EXPECT_THAT(files(), Not(testing::Contains(testing::AnyOf("stale", "model.json.checkpoint"))));
}

TEST_F(LargeFit, LearnsFromRowsWithEmptyCells) {
  // z is twice x, and is missing in most rows of the cluster at x = 5.
  save("t.csv", "x,y,z\n" + clusters(2000, [](int row, double x, double y) {
                  return x > 0 && row % 10 != 0 ? "" : std::to_string(2 * x + 0.1 * y * y);
                }));
  const Json result = json("fit t.csv --columns x,z --method em --components 2");
  EXPECT_EQ(result["rows"], 2000);
  EXPECT_GT(result["incomplete_rows"], 800);
  // The complete rows alone would give 0.09 and 0.91. The standard error is 0.011.
  EXPECT_NEAR(result["model"]["weights"][0], 0.5, 0.04);
  const Json& mean = result["model"]["means"][0];
  EXPECT_NEAR(mean[1], 2 * mean[0].get<double>() + 0.1, 0.05);
}

class Ranks : public LargeFit {
 protected:
  void SetUp() override {
    LargeFit::SetUp();
    if (!std::filesystem::exists(built_library("credent_mpi"))) GTEST_SKIP() << "built without MPI";
  }

  /// Two ranks on this machine, which talk over its loopback interface only.
  static Outcome on_two_ranks(const std::string& arguments) {
    return finish(start(arguments, "",
                        "mpirun -n 2 --host localhost:2 --bind-to none --timeout 120 "
                        "--allow-run-as-root --mca plm isolated --mca oob_tcp_if_include lo "
                        "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo"));
  }

  static void expect_the_score_of_one(const std::string& arguments) {
    const Json one = json(arguments + " -o one.json");
    const Outcome outcome = on_two_ranks(arguments + " -o two.json --json");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    // A second report would not parse.
    const Json two = Json::parse(outcome.out);
    EXPECT_EQ(two["ranks"], 2);
    for (const char* field : {"rows", "sample_rows", "skipped_rows", "incomplete_rows", "notes"}) {
      EXPECT_EQ(two[field], one[field]) << field;
    }
    // The float32 terms are summed in another order.
    EXPECT_NEAR(two["training_nll"], one["training_nll"], 1e-6);
    EXPECT_NEAR(score("two.json"), score("one.json"), 1e-6);
  }
};

TEST_F(Ranks, GiveTheScoreOfOne) {
  SKIP_UNLESS_TIGHT_FITS();
  save("b.csv", load("b.csv") + "1,\n");
  expect_the_score_of_one("fit a.csv b.csv data.csv --validation files" + tight);
  expect_the_score_of_one("fit a.csv b.csv --method lcd --components 16 --bandwidth 0.3" + tight);
}

TEST_F(Ranks, ShareAFileWhenThereAreTooFew) {
  SKIP_UNLESS_TIGHT_FITS();
  save("wide.csv", "x,y,text\n" + clusters(60'000, [](auto...) { return std::string(100, 't'); }));
  expect_the_score_of_one("fit wide.csv" + few_passes + tight);
  expect_the_score_of_one("fit data.csv");
}

TEST_F(Ranks, AllStopForOneBadFile) {
  save("b.csv", load("b.csv") + "1,two\n");
  const Outcome outcome = on_two_ranks("fit a.csv b.csv -o model.json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("b.csv:[0-9]+: column \"y\": \"two\""));
  EXPECT_THAT(files(), ElementsAre("a.csv", "b.csv", "data.csv", "err", "normal.json", "out",
                                   "shifted.json"));
}

}  // namespace
}  // namespace credent::test
