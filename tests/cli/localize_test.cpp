#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <sstream>

#include "tests/cli/program.hpp"
#include "tests/localize/hall_log.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Two cells: the filter's error on this map, with room to spare.
constexpr double near_enough = 0.1;

/// Runs on hall.yaml, made from true poses, and drive.log, whose odometry has a frame of its own.
class Localising : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("true.log", hall::carmen_log(hall::drive(126)));
    json("map true.log -o hall.yaml");
    save("drive.log", hall::carmen_log(with_odometry(hall::drive(30))));
  }

  static std::vector<LogRecord> with_odometry(std::vector<LogRecord> scans) {
    for (LogRecord& record : scans) record.pose = compose({70, -20, 2}, *record.pose);
    return scans;
  }

  static std::string localize(const std::string& arguments) {
    return "localize hall.yaml --particles 5000 --start 2,0,1.5708 " + arguments;
  }

  static Pose pose_of(const Json& estimate) {
    const Json& pose = estimate.at("pose");
    return {pose[0], pose[1], pose[2]};
  }

  static void expect_at(const Json& estimate, double step) {
    const Pose error = between(hall::pose_at(step), pose_of(estimate));
    EXPECT_LT(std::hypot(error.x, error.y, error.heading), near_enough) << estimate;
    EXPECT_EQ(estimate["lost"], false);
  }

  static std::vector<Json> lines_of(const std::string& text) {
    std::vector<Json> objects;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) objects.push_back(Json::parse(line));
    return objects;
  }
};

TEST_F(Localising, MapWritesBothFilesAndWarnsOfPosesThatDrift) {
  const Json report = json("map - --png --every 2 --resolution 0.1 -o coarse.yaml <true.log");
  EXPECT_EQ(report["scans_used"], 63);
  EXPECT_EQ(report["width"], 120);
  EXPECT_TRUE(report["notes"].empty());
  EXPECT_THAT(load("coarse.yaml"), StartsWith("image: coarse.png\n"));
  EXPECT_THAT(load("coarse.png"), StartsWith("\x89PNG"));

  std::vector<LogRecord> scans = hall::drive(500);
  for (LogRecord& record : scans) record.pose->heading += 0.03 * record.time;
  save("raw.log", hall::carmen_log(scans));
  EXPECT_THAT(run("map raw.log -o raw.yaml").err, HasSubstr("are these poses corrected"));
}

TEST_F(Localising, WritesATrajectoryATableAPictureAndTheModes) {
  const Outcome outcome = run(localize("drive.log --table t.csv --plot p.svg --modes m.json"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::istringstream lines(outcome.out);
  int step = 0;
  for (double t, x, y, z, qx, qy, qz, qw; lines >> t >> x >> y >> z >> qx >> qy >> qz >> qw;
       ++step) {
    const Pose error = between(hall::pose_at(step), {x, y, 2 * std::atan2(qz, qw)});
    EXPECT_LT(std::hypot(error.x, error.y, error.heading), near_enough);
    EXPECT_EQ(t, 0.1 * step);
    EXPECT_NEAR(std::hypot(qz, qw), 1, 1e-8);
    EXPECT_EQ(std::hypot(z, qx, qy), 0);
  }
  EXPECT_EQ(step, 30);
  EXPECT_THAT(load("t.csv"), StartsWith("time,x,y,heading,x_deviation,"));
  EXPECT_TRUE(grows_to("t.csv", 31));
  EXPECT_THAT(load("p.svg"), HasSubstr("30 poses, 0 lost"));
  EXPECT_NEAR(Json::parse(load("m.json"))["means"][0][1], hall::pose_at(29).y, near_enough);
  json(localize("drive.log -o poses.csv"));
  EXPECT_THAT(load("poses.csv"), StartsWith("time,x,y,heading,"));
}

TEST_F(Localising, FindsTheRobotWithoutAStart) {
  save("lap.log", hall::carmen_log(with_odometry(hall::drive(60))));
  expect_at(json("localize hall.yaml lap.log --particles 20000")["last"], 59);
}

TEST_F(Localising, GivesTheSamePathOnAMapThatIsTurnedAndFarAway) {
  const Pose shift{5e6, -5e6, 0.7};
  const auto text = [&](const Pose& pose) {
    const Pose moved = compose(shift, pose);
    return fmt::format("{},{},{}", moved.x, moved.y, moved.heading);
  };
  const std::string origin = "-5.0, -4.0, 0.0";
  std::string yaml = load("hall.yaml");
  save("far.yaml", yaml.replace(yaml.find(origin), origin.size(), text({-5, -4, 0})));
  const Json far = json("localize far.yaml drive.log --start " + text({2, 0, 1.5708}))["last"];
  const Json near = json(localize("drive.log"))["last"];
  const Pose error = between(compose(shift, pose_of(near)), pose_of(far));
  // Rounding may change which particles survive, which moves the mean by their sampling error.
  EXPECT_LT(std::hypot(error.x, error.y, error.heading), 0.01);
}

TEST_F(Localising, TakesEachKindOfRobotAndLaser) {
  save("turned.log", hall::carmen_log(with_odometry(hall::drive(30, {0.3, -0.1, 2}, true))));
  expect_at(json(localize("turned.log --mount 0.3,-0.1,2 --upside-down"))["last"], 29);

  json("map true.log -o hall.yaml --range-errors errors.csv");
  json("fit errors.csv --columns error --components 2 -o errors.json");
  const Json usual = json(localize("drive.log"))["last"]["covariance"];
  EXPECT_EQ(json(localize("drive.log"))["last"]["covariance"], usual);
  for (const std::string option :
       {"--drive omnidirectional", "--beam-model ray-cast", "--range-errors errors.json",
        "--range-deviation 0.15", "--beams 50", "--independent-beams 20", "--max-range 5",
        "--position-noise 0.01,0.1,0.1", "--heading-noise 0.01,0.1,0.1", "--reversal 0.2",
        "--start-deviation 0.2,0.2,0.1", "--fixed-count", "--seed 1"}) {
    SCOPED_TRACE(option);
    const Json last = json(localize("drive.log " + option))["last"];
    expect_at(last, 29);
    EXPECT_NE(last["covariance"], usual);
  }
}

TEST_F(Localising, InterpolatesOdometryToScansAndObeysResets) {
  const auto odometry = [](int step) {
    return fmt::format("{{\"type\": \"odometry\", \"time\": {}, {}}}\n", 0.1 * step,
                       hall::json_pose(compose({70, -20, 2}, hall::pose_at(step))));
  };
  // Without returns only the odometry tells that the scan was taken half-way.
  const std::string log =
      odometry(0) + hall::json_line({.time = 0}) + hall::json_line({.time = 0.2}) + odometry(4) +
      R"({"type": "reset", "pose": [99, 0, 0]})" + "\n{\"type\": \"reset\", " +
      hall::json_pose(hall::pose_at(60)) + "}\n" + hall::json_line({.time = 0.4});
  const Json report = json(localize(save("run.jsonl", log) + " -o out.jsonl"));
  const std::vector<Json> answers = lines_of(load("out.jsonl"));
  ASSERT_EQ(answers.size(), 4);
  expect_at(answers[1], 2);
  EXPECT_EQ(answers[2]["type"], "error");
  EXPECT_THAT(answers[2]["message"], StartsWith("run.jsonl:5: "));
  expect_at(answers[3], 60);
  EXPECT_EQ(report["resets"], 1);
  EXPECT_EQ(report["refused"], 1);
}

TEST_F(Localising, AnswersEachScanOfAPipeAtOnceAndKeepsAllWhenInterrupted) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const pid_t process = start(localize("- -o poses.jsonl --table t.csv --plot p.svg <pipe"));
  const int pipe = open("pipe", O_WRONLY);
  for (int step = 0; step < 3; ++step) {
    const std::string line = hall::json_line(hall::scan_at(step));
    ASSERT_EQ(write(pipe, line.data(), line.size()), std::ssize(line));
    EXPECT_TRUE(grows_to("poses.jsonl", step + 1));
    EXPECT_TRUE(grows_to("t.csv", step + 2));
  }
  ASSERT_EQ(write(pipe, "{\"ty", 4), 4);
  kill(process, SIGINT);
  const Outcome outcome = finish(process);
  close(pipe);
  EXPECT_EQ(outcome.status, -SIGINT);
  EXPECT_THAT(outcome.out, StartsWith("Read 3 scans"));
  expect_at(lines_of(load("poses.jsonl")).back(), 2);
  EXPECT_THAT(load("p.svg"), HasSubstr("3 poses"));
}

TEST_F(Localising, SurvivesAndCountsTheFaultsOfALog) {
  std::vector<LogRecord> scans = with_odometry(hall::drive(30));
  scans[5].scan.ranges.clear();
  scans[6].scan.ranges.assign(180, std::nanf(""));
  scans[7].scan.ranges[0] = -1;
  scans[9].time = 0;
  const std::string log = hall::carmen_log(scans);
  const Json report = json(localize(save("faulty.log", log.substr(0, log.size() - 500))));
  EXPECT_EQ(report["scans"], 29);
  EXPECT_EQ(report["values"].size(), 29);
  EXPECT_EQ(report["empty_scans"], 2);
  EXPECT_EQ(report["no_returns"], 181);
  EXPECT_EQ(report["backward_stamps"], 1);
  EXPECT_EQ(report["damaged_lines"], 1);
  EXPECT_THAT(report["notes"][0], StartsWith("faulty.log:30: "));
  expect_at(report["last"], 28);

  const Json cut = json(localize("cut.gz"), "gzip <drive.log | head -c 15000 >cut.gz;");
  EXPECT_EQ(cut["cut_short"], true);
  expect_at(cut["last"], cut["scans"].get<int>() - 1);
}

TEST_F(Localising, TakesOdometryOfAnotherClockInTheOrderOfArrival) {
  std::string log;
  for (LogRecord record : hall::drive(20)) {
    log += fmt::format("{{\"type\": \"odometry\", \"time\": {}, {}}}\n", record.time - 1000,
                       hall::json_pose(*record.pose));
    record.pose.reset();
    log += hall::json_line(record);
  }
  const Json report = json(localize(save("clocks.jsonl", log) + " -o out.jsonl"));
  const std::vector<Json> answers = lines_of(load("out.jsonl"));
  for (int step = 5; step < 20; ++step) expect_at(answers.at(step), step);
  EXPECT_THAT(report["notes"][0], HasSubstr("one clock"));
}

TEST_F(Localising, NamesTheLikelyCauseOfBeingLost) {
  std::vector<LogRecord> scans = hall::drive(10);
  for (LogRecord& record : scans) {
    for (float& range : record.scan.ranges) range *= 1000;
  }
  scans.back().pose->x += 100;
  std::string log;
  for (const LogRecord& record : scans) log += hall::json_line(record);
  const Json report = json(localize(save("millimetres.jsonl", log)));
  EXPECT_EQ(report["last"]["lost"], true);
  EXPECT_EQ(report["bad_odometry"], 1);
  EXPECT_THAT(report["notes"][0], HasSubstr("in metres"));

  // A short stretch of any wall looks like this.
  const std::string wall = R"({"type": "scan", "time": 0, "pose": [0, 0, 0], )"
                           R"("angles": [-0.2, 0, 0.2], "ranges": [1.02, 1, 1.02]})";
  EXPECT_THAT(
      json("localize hall.yaml --particles 5000 " + save("wall.jsonl", wall + "\n"))["notes"][0],
      HasSubstr("several places"));
}

TEST_F(Localising, NamesTheCauseOfBadInputAndKeepsTheOutput) {
  save("kept", "as it was");
  save("walls.pgm", "P2 2 1 255 0 205");
  save("walls.yaml", load("hall.yaml").replace(7, 4, "walls"));
  const std::vector<std::string> before = files();
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"localize hall.yaml drive.log --start -50,0,0", "outside the map"},
           {"localize walls.yaml drive.log", "free cell"},
           {"localize hall.yaml drive.log --start 1,2", "three numbers"},
           {"localize hall.yaml drive.log --particles 0", "particles"},
           {"localize hall.yaml drive.log --max-range 0", "must be positive"},
           {"localize hall.pgm drive.log", "name the map's YAML file"},
           {"localize hall.yaml data.csv", "no laser scan"},
           {"localize hall.yaml drive.log --table hall.pgm", "is also an input"},
           {"localize hall.yaml drive.log --plot kept", "two outputs"},
           {"localize - -", "cannot both"},
           {"map true.log --resolution 1e-5", "use larger cells"},
           {"map data.csv", "no laser scan"}}) {
    EXPECT_THAT(refusal(arguments + " -o kept"), HasSubstr(cause));
  }
  EXPECT_THAT(refusal("map true.log"), HasSubstr("add -o map.yaml"));
  EXPECT_THAT(refusal("map true.log -o map.pgm"), HasSubstr("name it like map.yaml"));
  EXPECT_EQ(load("kept"), "as it was");
  EXPECT_EQ(files(), before);
}

}  // namespace
}  // namespace credent::test
