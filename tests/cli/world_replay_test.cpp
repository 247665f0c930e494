#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

using WorldReplayCommand = Program;

const std::string desk = CREDENT_EXAMPLES "/world/desk.jsonl";
const std::string desk_config = " --config " CREDENT_EXAMPLES "/world/desk.yaml";

std::string observation_at(int time, int x) {
  return R"({"time": )" + std::to_string(time) + R"(, "attributes": {"position": [)" +
         std::to_string(x) + ", 0]}}\n";
}

std::vector<Json> json_lines(const std::string& text) {
  std::istringstream lines(text);
  std::vector<Json> values;
  for (std::string line; std::getline(lines, line);) values.push_back(Json::parse(line));
  return values;
}

TEST_F(WorldReplayCommand, RunsTheExample) {
  const Json result = json("world replay " + desk + desk_config);
  const Json& things = result["scene"]["representatives"];
  ASSERT_EQ(things.size(), 2);
  EXPECT_EQ(things[0]["label"], "Anna's cup");
  EXPECT_EQ(things[0]["type"], "Cup");
  EXPECT_NEAR(things[0]["attributes"]["position"]["mean"][0], 1.055, 0.01);
  EXPECT_EQ(result["scene"]["situations"][0]["name"], "spill risk");
  EXPECT_EQ(result["events"].size(), result["last_event"]);
}

TEST_F(WorldReplayCommand, ReadsFilesPipesAndGzipAlike) {
  const std::string plain = run("world replay " + desk).out;
  EXPECT_EQ(json_lines(plain).at(0)["event"], "created");
  EXPECT_EQ(run("world replay - < " + desk).out, plain);
  EXPECT_EQ(run("world replay log.gz", "gzip < " + desk + " > log.gz;").out, plain);
}

TEST_F(WorldReplayCommand, RejectsABadLineAloneUnlessStrict) {
  save("log", observation_at(0, 0) + "{\"time\": 1}\n" + observation_at(2, 5));
  const Json result = json("world replay log");
  EXPECT_EQ(result["observations"], 2);
  EXPECT_EQ(result["rejections"][0]["line"], 2);
  save("events", "earlier");
  EXPECT_THAT(refusal("world replay log --strict -o events"), HasSubstr("log:2: \"attributes\""));
  EXPECT_THAT(refusal("world replay data.csv -o events"), HasSubstr("no line"));
  EXPECT_EQ(load("events"), "earlier");
  EXPECT_THAT(refusal("world"), HasSubstr("credent world --help"));
}

TEST_F(WorldReplayCommand, WritesSnapshotsAtMultiplesOfAnInterval) {
  save("log", observation_at(1, 0) + observation_at(10, 5) + observation_at(1000000, 20) +
                  observation_at(11, 10) + observation_at(25, 15));
  EXPECT_EQ(run("world replay log --events none --snapshots scenes --every 10").out, "");
  std::vector<std::pair<int, int>> scenes;
  for (const Json& scene : json_lines(load("scenes")))
    scenes.emplace_back(scene["time"], scene["count"]);
  EXPECT_EQ(scenes, (std::vector<std::pair<int, int>>{{10, 3}, {20, 4}, {25, 5}}));
}

TEST_F(WorldReplayCommand, GoesOnFromASavedState) {
  const std::string whole = run("world replay " + desk + desk_config).out;
  const std::string first =
      run("world replay head --state state" + desk_config, "head -n 3 " + desk + " > head;").out;
  const std::string rest = run("world replay state", "tail -n +4 " + desk + " >> state;").out;
  EXPECT_EQ(first + rest, whole);
  EXPECT_THAT(refusal("world replay state" + desk_config), HasSubstr("its own configuration"));
}

}  // namespace
}  // namespace credent::test
