#include <gmock/gmock.h>

#include <set>
#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using testing::HasSubstr;

class Benchmarking : public Program {
 protected:
  static constexpr const char* quickly = "bench --device cpu --threads 1 --seconds 0 ";
};

TEST_F(Benchmarking, MeasuresLimitsKernelsAndJobs) {
  std::set<std::string> kinds;
  const Json result = json(quickly);
  for (const Json& row : result["results"]) {
    kinds.insert(row["kind"].get<std::string>());
    EXPECT_GT(row["rate"], 0) << row;
    EXPECT_GE(row["p99_seconds"], row["latency_seconds"]) << row;
    EXPECT_EQ(row.contains("cost"), row["kind"] == "kernel") << row;
  }
  EXPECT_THAT(kinds, testing::ElementsAre("job", "kernel", "limit"));
}

// The earlier rates are invented, and too far from any machine's for its speed to matter.
TEST_F(Benchmarking, NamesOnlyWhatIsSlowerThanAllEarlierRounds) {
  ASSERT_EQ(run(std::string(quickly) + "--only LogDensity -o new.json").status, 0);
  Json old = Json::parse(load("new.json"));
  ASSERT_EQ(old["results"].size(), 5);
  for (Json& row : old["results"]) {
    row["rates"] = {row["name"] == "LogDensity/float32" ? 1e30 : 1e-3, 1e31};
  }
  save("old.json", old.dump());
  const Json result =
      json(std::string(quickly) + "--only logdensity --compare old.json --plot a.svg");
  EXPECT_EQ(result["compared"], 5);
  EXPECT_EQ(result["regressions"],
            Json::array({"LogDensity/float32 on " + result["device_name"].get<std::string>()}));
  EXPECT_THAT(load("a.svg"), HasSubstr(">LogDensity/float64<"));
}

TEST_F(Benchmarking, RefusesBadArgumentsBeforeItMeasures) {
  EXPECT_THAT(refusal("bench --only teapot"), HasSubstr("no kernel or job has \"teapot\""));
  EXPECT_THAT(refusal("bench --seconds -1"), HasSubstr("--seconds"));
  for (const char* text : {"", "[]", R"({"format": "credent-bench", "version": 2})",
                           R"({"format": "credent-bench", "version": 1, "results":
                               [{"device": "", "threads": 1, "name": "", "rates": []}]})"}) {
    save("old.json", text);
    EXPECT_THAT(refusal("bench --compare old.json"), HasSubstr("old.json: is no result of"));
  }
}

}  // namespace
}  // namespace credent::test
