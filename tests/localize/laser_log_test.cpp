#include "credent/localize/laser_log.hpp"

#include <bzlib.h>
#include <zlib.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "tests/io/scratch.hpp"
#include "tests/localize/hall_log.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using hall::degree;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = LogRecord::Kind;

class LaserLogs : public InScratchFolder {
 protected:
  std::vector<LogRecord> read(const std::string& bytes) {
    LogReader log(save("log", bytes));
    std::vector<LogRecord> records;
    for (LogRecord record; log.next(record);) records.push_back(record);
    counts_ = log.counts();
    return records;
  }

  static std::string blank_scan(int beams) {
    return hall::carmen_line({.pose = Pose{}, .scan = {.ranges = std::vector<float>(beams, 1)}});
  }

  static std::string gzip(const std::string& text) {
    gzFile file = gzopen("packed", "wb1");
    gzfwrite(text.data(), 1, text.size(), file);
    gzclose(file);
    return load("packed");
  }

  /// In blocks of 100 kB.
  static std::string bzip2(std::string text) {
    std::string packed(text.size() + 1000, '\0');
    unsigned size = packed.size();
    EXPECT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &size, text.data(), text.size(), 1, 0, 0), 0);
    return packed.substr(0, size);
  }

  LogCounts counts_;
};

TEST_F(LaserLogs, CarmenGivesTheFirstPoseAndTheLoggersStampOfEachFrontScan) {
  const auto records = read(
      "# FLASER num_readings\nPARAM robot_front_laser_max 50 nohost 0\nODOM 9 9 0 0 0 0 7 h 0.1\n"
      "NEFF 10\nRLASER 1 4 0 0 0 0 0 0 7 h 0.2\n"
      "FLASER 7 1.5 nan inf 0 -1 81.91 2e0 1 2 0.5 7 8 9 976052857.3 h 0.25\n");
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].line, 6);
  EXPECT_EQ(records[0].pose, (Pose{1, 2, 0.5}));
  EXPECT_EQ(records[0].scan.time, 0.25);
  EXPECT_EQ(records[0].scan.range_max, 50);
  for (std::size_t beam = 0; beam < 7; ++beam) {
    EXPECT_EQ(records[0].scan.has_return(beam), beam == 0 || beam == 6);
  }
}

TEST_F(LaserLogs, CarmenRangesKeepTheirValueHoweverTheyAreSpelled) {
  const std::string ranges =
      "1.07 12. .5 3  4.25 1234567.1234567 0.123456789 12345678.5 1.5e1 -2.5";
  EXPECT_THAT(
      read("FLASER 10 " + ranges + " 0 0 0 0 0 0 976052857.3 host 1\n").at(0).scan.ranges,
      ElementsAre(1.07F, 12, 0.5, 3, 4.25, 1234567.1234567F, 0.123456789F, 12345678.5F, 15, -2.5));
}

TEST_F(LaserLogs, CarmenAnglesFollowFromTheCountOrTheParameters) {
  const auto expect = [&](const std::string& text, double first, double step) {
    const Scan scan = read(text).back().scan;
    EXPECT_NEAR(scan.angle_min, first * degree, 1e-12) << scan.ranges.size();
    EXPECT_NEAR(scan.angle_increment, step * degree, 1e-12) << scan.ranges.size();
  };
  expect(blank_scan(180), -90, 1);
  expect(blank_scan(181), -90, 1);
  expect(blank_scan(360), -90, 0.5);
  expect(blank_scan(361), -90, 0.5);
  expect(blank_scan(401), -50, 0.25);
  expect(blank_scan(91), -90, 2);
  expect("PARAM laser_front_laser_fov 270\n" + blank_scan(361), -135, 0.75);
  expect(
      "PARAM laser_front_laser_fov 270\nPARAM laser_front_laser_resolution 0.5\n" + blank_scan(540),
      -135, 0.5);
}

TEST_F(LaserLogs, CarmenTakesEachSweepOnceFromTheKindsOfLineItHas) {
  const std::string sweep = " 0 -1 2 0.5 8 0.01 0 2 3 7.99 0 ";
  const std::string raw = "ODOM 1 0 0 0 0 0 99 h 4\nRAWLASER1" + sweep + "100 h 5\n";
  const std::string robot = "ROBOTLASER1" + sweep + "1 2 3 0 0 0 0 0 0 0 0 100 h 5\n";
  const std::string front = "FLASER 2 3 7.99 1 2 3 0 0 0 100 h 5\n";
  const std::vector<std::string> sweeps{raw + robot + front, robot + raw};
  for (const std::string& lines : sweeps) {
    const auto records = read(fmt::format("{0}{0}{0}{0}", lines));
    ASSERT_EQ(records.size(), 4);
    EXPECT_EQ(records[3].pose, (Pose{1, 2, 3}));
    EXPECT_EQ(records[3].scan.angle(1), -0.5);
    EXPECT_FALSE(records[3].scan.has_return(1));
  }
  const auto records = read("PARAM robot_frontlaser_offset 0.25\n" + raw);
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].pose, (Pose{1.25, 0, 0}));
  EXPECT_EQ(records[0].time, 99);
  EXPECT_EQ(records[1].scan.time, 100);
  EXPECT_FALSE(records[1].pose);
}

TEST_F(LaserLogs, JsonLinesGiveOdometryScansAndResets) {
  const auto records = read(R"({"type": "odometry", "time": 1700000000.125, "pose": [1, 2, 3]}
{"note": "\"ranges\": [NaN", "raw": {"ranges": ["a"]}, "type": "scan", "time": 2, "range_min": 0.5,)"
                            R"( "range_max": Infinity, "angle_min": 1, "angle_increment": -0.25,)"
                            R"( "ranges" : [ 1.5 ,null,NaN, -Infinity, 1e999, 0.25, 2 ]}
{"type": "scan", "time": 3, "pose": [0, 0, 1], "angles": [0.5, 0.1], "ranges": [1, 2]}
{"type": "reset", "pose": [4, 5, 6], "covariance": [1, 0, 0, 0, 2, 0, 0, 0, 3]}
{"type": "reset"})");
  ASSERT_EQ(records.size(), 5);
  EXPECT_EQ(records[0].kind, Kind::odometry);
  EXPECT_EQ(records[0].time, 1700000000.125);
  ASSERT_EQ(records[1].scan.ranges.size(), 7) << records[1].problem;
  for (std::size_t beam = 0; beam < 7; ++beam) {
    EXPECT_EQ(records[1].scan.has_return(beam), beam == 0 || beam == 6);
  }
  EXPECT_EQ(records[1].scan.angle(2), 0.5);
  EXPECT_THAT(records[2].scan.angles, ElementsAre(0.5, 0.1));
  EXPECT_EQ(records[2].pose, (Pose{0, 0, 1}));
  EXPECT_EQ(records[3].covariance.value()(1, 1), 2);
  EXPECT_EQ(records[4].kind, Kind::reset);
  EXPECT_FALSE(records[4].pose);
}

TEST_F(LaserLogs, ReadTheSameHoweverTheyAreSavedOrPacked) {
  const std::vector<LogRecord> scans = hall::drive(3);
  const std::string clean = hall::carmen_log(scans);
  std::string json;
  for (const LogRecord& record : scans) json += hall::json_line(record);
  for (const std::string& text : {clean, json}) {
    std::string windows = "\xEF\xBB\xBFRun A\r\n";
    for (const char c : text)
      windows += c == '\n' ? " \r\n\r\n" : std::string(1, c == ' ' ? '\t' : c);
    for (const std::string& bytes :
         {text, windows, text.substr(0, text.size() - 1), gzip(text), bzip2(text),
          bzip2(text.substr(0, 100)) + bzip2(text.substr(100))}) {
      EXPECT_EQ(hall::carmen_log(read(bytes)), clean);
      EXPECT_FALSE(counts_.cut_short);
    }
  }
}

TEST_F(LaserLogs, CountEmptyScansAndBackwardStampsAndKeepTheFileOrder) {
  const auto records = read(
      "FLASER 1 2 0 0 0 0 0 0 0 h 5\nFLASER 0 0 0 0 0 0 0 0 h 4\nFLASER 1 81.9 0 0 0 0 0 0 0 h "
      "4\n");
  EXPECT_EQ(records.at(0).time, 5);
  EXPECT_EQ(counts_.scans, 3);
  EXPECT_EQ(counts_.empty_scans, 2);
  EXPECT_EQ(counts_.backward_stamps, 1);
}

TEST_F(LaserLogs, NameEachDamagedLineAndGoOn) {
  const std::string scan = R"({"type": "scan", "time": 1, )";
  std::string wide = scan + R"("ranges": [1)";
  for (int beam = 0; beam < 1 << 16; ++beam) wide += ",1";
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"FLASER 2 1,5 2 0 0 0 0 0 0 0 h 1", R"("1,5" stands where a number belongs)"},
           {"FLASER 1 1 2 0 0 0 0 0 0 0 7 1", "longer than its counts"},
           {"FLASER 1 1 nan 0 0 0 0 0 0 h 1", "only a range may be NaN"},
           {"FLASER 1 1 1e300 0 0 0 0 0 0 h 1", "beyond 1e9"},
           {"FLASER 1e9 1", "0 to 65536 readings"},
           {scan + R"("ranges": [1]})", R"("angle_min" must be a number)"},
           {scan + R"("ranges": ["1"]})", R"("ranges" must be a list of numbers)"},
           {scan + R"("ranges": [1 2]})", "no JSON object"},
           {scan + R"("ranges": [1], "angles": [1, 2]})", "a list of 1 numbers"},
           {scan + R"("x": )" + std::string(100'000, '['), "nests more than 16"},
           {wide + "]}", "at most 65536"},
           {R"({"type": "odometry", "time": 1, "pose": [NaN, 0, 0]})", "a list of 3 numbers"},
           {R"({"type": "imu"})", R"("type" must be)"}}) {
    const auto records = read(blank_scan(1) + line + '\n' + blank_scan(1));
    ASSERT_EQ(records.size(), 3);
    EXPECT_THAT(records[1].problem, ::testing::AllOf(HasSubstr("log:2: "), HasSubstr(cause)));
    EXPECT_EQ(counts_.damaged_lines, 1);
  }
}

TEST_F(LaserLogs, ALineCutAnywhereIsLeftOutAndCounted) {
  const LogRecord record{.time = 125.5, .pose = Pose{1, 2, 3}, .scan = {.ranges = {1.5, 2.5}}};
  for (const std::string& line : {hall::carmen_line(record), hall::json_line(record)}) {
    // From the last point on, the stamp of a CARMEN line is only less precise.
    const std::size_t sound = line.size() - (line[0] == '{' ? 1 : 2);
    for (std::size_t length = 1; length < sound; ++length) {
      EXPECT_EQ(read(line + line.substr(0, length)).back().kind, Kind::damaged) << length;
    }
  }
}

TEST_F(LaserLogs, PackedDataThatIsCutShortGivesTheScansBeforeTheCut) {
  const std::string text = hall::carmen_log(hall::drive(200));
  for (const std::string& packed : {gzip(text), bzip2(text)}) {
    std::vector<LogRecord> records = read(packed.substr(0, 2 * packed.size() / 3));
    EXPECT_TRUE(counts_.cut_short);
    EXPECT_GE(counts_.scans, 100);
    records.resize(counts_.scans);
    EXPECT_TRUE(text.starts_with(hall::carmen_log(records)));
    EXPECT_REJECTED(read(packed.substr(0, 20)), "cut short");
    std::string garbled = packed;
    garbled[packed.size() - 5] ^= 1;
    EXPECT_REJECTED(read(garbled), "data is damaged");
  }
}

TEST_F(LaserLogs, RefuseWhatIsNoLog) {
  EXPECT_REJECTED(read(""), "log: the log has no laser scan");
  EXPECT_REJECTED(read("x,y\n1,2\n"), "expected FLASER");
  EXPECT_REJECTED(read(std::string("F\0L\0A\0\n", 7)), "not UTF-8 text");
  EXPECT_REJECTED(read("FLASER 3 1 2\n"), "log:1: the line is cut off");
  EXPECT_REJECTED(read(std::string(5 << 20, '1')), "log:1: a line of a log has at most");
}

TEST_F(LaserLogs, SurviveRandomDamage) {
  std::mt19937 random(1);
  const LogRecord record{.pose = Pose{1, 2, 3}, .scan = {.ranges = {1.5, 2.5}}};
  const std::string_view letters = "[]{}\",:\\ -.e019N";
  for (const std::string& line : {hall::carmen_line(record), hall::json_line(record)}) {
    std::string text = line;
    for (int trial = 0; trial < 2000; ++trial) {
      text += line;
      for (int i = 0; i < 2; ++i) {
        text[text.size() - 2 - random() % (line.size() - 8)] = letters[random() % letters.size()];
      }
    }
    EXPECT_EQ(read(text).size(), 2001);
    EXPECT_GT(counts_.damaged_lines, 500);
  }
}

}  // namespace
}  // namespace credent::test
