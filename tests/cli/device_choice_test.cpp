// Which jobs `--device auto` gives to a GPU.

#include "credent/filter/filter.hpp"
#include "credent/learn/fit.hpp"
#include "credent/localize/localizer.hpp"
#include "tests/cli/program.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

bool takes_gpu(const Workload& work) {
  return device_for(DeviceChoice::automatic, work) != DeviceChoice::cpu;
}

TEST(Workload, MustOutweighTheStartTheLaunchesAndTheTransfers) {
  EXPECT_FALSE(takes_gpu({}));
  EXPECT_FALSE(takes_gpu({.operations = 5e10}));
  EXPECT_TRUE(takes_gpu({.operations = 6e10}));
  EXPECT_FALSE(takes_gpu({.operations = 1e12, .launches = 1e6}));
  EXPECT_FALSE(takes_gpu({.operations = 1e12, .numbers = 1e10}));
  EXPECT_EQ(device_for(DeviceChoice::cuda, {}), DeviceChoice::cuda);
  EXPECT_EQ(device_for(DeviceChoice::cpu, {.operations = 1e15}), DeviceChoice::cpu);
}

TEST(Workload, CrossesOverWhereTheManualSays) {
  const FitOptions four_columns{.column_names = {"a", "b", "c", "d"}};
  EXPECT_FALSE(takes_gpu(fit_work(7e4, four_columns)));
  EXPECT_TRUE(takes_gpu(fit_work(9e4, four_columns)));

  EXPECT_FALSE(takes_gpu(filter_work(1e9, 4, {.particles = {.count = 10'000}})));
  EXPECT_FALSE(takes_gpu(filter_work(300, 4, {.particles = {.count = 1'000'000}})));
  EXPECT_TRUE(takes_gpu(filter_work(320, 4, {.particles = {.count = 1'000'000}})));

  EXPECT_FALSE(takes_gpu(localizer_work(1e9, {})));
  EXPECT_TRUE(takes_gpu(localizer_work(230, {.fixed_count = true})));
}

class AutomaticDevice : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    // The rows are guessed from the size, so empty lines make a job look large and stay quick.
    save("padded.csv", load("data.csv") + std::string(2 << 20, '\n'));
  }

  const std::string emulated_ =
      "export CREDENT_CUDA_PLUGIN=\"${0%/*}/../lib/libcredent_emulated.so\";";
  const std::string broken_ = "export CREDENT_CUDA_PLUGIN=./absent.so;";
  const std::string large_ = "fit padded.csv --method kde --bandwidth 0.2";
};

TEST_F(AutomaticDevice, SmallJobsDoNotEvenLookForAGpu) {
  for (const char* job :
       {"fit data.csv --max-components 2", "score normal.json data.csv", "plot normal.json",
        "predict normal.json data.csv --given x", "sample normal.json -n 9",
        "sample normal.json -n 5 --optimal", "distance normal.json data.csv",
        "multiply normal.json shifted.json", "reduce normal.json --components 1"}) {
    const Json result = json(job, broken_);
    EXPECT_EQ(result["device"], "cpu") << job;
    EXPECT_THAT(result["notes"].dump(), ::testing::Not(HasSubstr("absent.so"))) << job;
  }
}

TEST_F(AutomaticDevice, ALargeJobRunsOnTheGpuAtAnyThreadCount) {
  const double expected = json(large_ + " --device cpu", emulated_)["training_nll"];
  for (const char* threads : {" --threads 1", " --threads 2"}) {
    const Json result = json(large_ + threads, emulated_);
    EXPECT_EQ(result["device_name"], "emulated GPU");
    EXPECT_GT(result["kernel_launches"], 0);
    EXPECT_NEAR(result["training_nll"], expected, 1e-4);
  }
}

TEST_F(AutomaticDevice, AnUnusableGpuIsExplained) {
  const Outcome forced = run("score normal.json data.csv --device cuda", broken_);
  EXPECT_EQ(forced.status, 1);
  EXPECT_THAT(forced.err, HasSubstr("absent.so"));
  EXPECT_EQ(json(large_, broken_)["device"], "cpu");
  EXPECT_THAT(load("err"), ContainsRegex("using the CPU: .*absent.so"));
  EXPECT_THAT(run("devices", broken_).out, ContainsRegex("cuda .*unusable: .*absent.so"));
}

TEST_F(AutomaticDevice, TheListStillShowsTheGpu) {
  EXPECT_THAT(run("devices", emulated_).out, ContainsRegex("emulated GPU +default for large work"));
}

}  // namespace
}  // namespace credent::test
