#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <numbers>

#include "tests/cli/estimates.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Filtering : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("walk.yaml", R"(
states: [x]
parameters: {start: 0}
prior: {mean: start, variance: 1}
transition: {equations: {x: x}, noise: {variance: 0.5 * dt}}
sensors: {meter: {equations: {y: x}, noise: {variance: 1}}}
)");
  }

  /// The closed forms take a few operations.
  static auto near(double value) { return ::testing::DoubleNear(value, 1e-12); }
};

TEST_F(Filtering, WritesALongFileWhileItGoesOn) {
  ASSERT_EQ(run("simulate walk.yaml -n 70000 -o long.csv").status, 0);
  ASSERT_EQ(run("filter walk.yaml long.csv -o two.csv --threads 2").status, 0);
  EXPECT_TRUE(load("two.csv") == run("filter walk.yaml long.csv --threads 1").out);
  // The limit, in blocks of 512 bytes or more, falls after the first piece and before the end.
  const Outcome full = run("filter walk.yaml long.csv -o cut.csv --threads 2", "ulimit -f 4000;");
  EXPECT_THAT(full.err, HasSubstr("cut.csv: cannot write"));
  EXPECT_THAT(files(), ::testing::Not(::testing::Contains("cut.csv")));
}

TEST_F(Filtering, WritesALineForEachRowAndKeepsTheDigitsOfItsTime) {
  save("t.csv", "t,y\n1700000000.123456,2\n1700000001.123456,\n1700000001.123456,5\n");
  const Json report = json("filter walk.yaml t.csv");
  EXPECT_EQ(report["method"], "kalman");
  EXPECT_EQ(report["steps"], 3);
  EXPECT_THAT(column(report, "x"), ElementsAre(near(1), near(1), near(3)));
  EXPECT_THAT(column(report, "x_deviation")[1], near(1));
  EXPECT_THAT(report["log_likelihood"].get<double>(), near(-5 - std::log(4 * std::numbers::pi)));
  EXPECT_THAT(run("filter walk.yaml t.csv").out, HasSubstr("\n1700000001.123456,"));
  EXPECT_THAT(column(json("filter walk.yaml t.csv --set start=4"), "x")[0], near(3));
}

TEST_F(Filtering, ReadsATableAsASpreadsheetOrALoggerSavesIt) {
  save("t.csv", "t,y\n0,1.5\n1,\n2,2.5\n");
  const Json clean = json("filter walk.yaml t.csv")["values"];
  save("sheet.csv", "\xEF\xBB\xBFRun A;;\r\nT;note;Y\r\n0;a;1,5\r\n;;\r\n1;;NA\r\n2;b;2,5\r\n");
  save("bare.txt", "1.5 0\nnan 1\n2.5 2\n");
  save("single.txt", "1.5\n\n2.5\n");
  for (const std::string table :
       {"sheet.csv", "- <sheet.csv", "bare.txt --names y,t", "single.txt"}) {
    EXPECT_EQ(json("filter walk.yaml " + table)["values"], clean) << table;
  }
}

TEST_F(Filtering, AnswersEachRowOfAPipeBeforeTheNextIsWritten) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const pid_t process = start("filter walk.yaml - <pipe");
  const int pipe = open("pipe", O_WRONLY);
  int lines = 1;
  for (const std::string_view row : {"t,y\n0,2\n", "1,\n", "1,5\n"}) {
    ASSERT_EQ(write(pipe, row.data(), row.size()), std::ssize(row));
    EXPECT_TRUE(grows_to("out", ++lines)) << row;
  }
  close(pipe);
  EXPECT_THAT(finish(process).err, StartsWith("kalman: 3 steps"));
}

TEST_F(Filtering, KeepsItsFileAndReportsWhenAnEndlessPipeIsStopped) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  for (const int signal : {SIGINT, SIGTERM}) {
    save("track.csv", "");
    const pid_t process = start("filter walk.yaml pipe -o track.csv");
    const int pipe = open("pipe", O_WRONLY);
    // The last row is still on its way.
    const std::string_view rows = "t,y\n0,2\n5,1\n1,3\n6,12";
    ASSERT_EQ(write(pipe, rows.data(), rows.size()), std::ssize(rows));
    EXPECT_TRUE(grows_to("track.csv", 4));
    EXPECT_THAT(load("err"), HasSubstr("row 3 is the first to be left out as too late"));
    kill(process, signal);
    const Outcome outcome = finish(process);
    close(pipe);
    EXPECT_EQ(outcome.status, -signal);
    EXPECT_THAT(outcome.out, StartsWith("kalman: 2 steps"));
    EXPECT_TRUE(grows_to("track.csv", 4));
  }
}

TEST_F(Filtering, KeepsTheEstimatesOfAPipeUpToABrokenRow) {
  const std::string good = run("filter walk.yaml " + save("t.csv", "t,y\n0,1\n1,2\n")).out;
  for (const std::string broken : {"2,oops", ",3", "2"}) {
    const std::string source = "printf 't,y\\n0,1\\n1,2\\n" + broken + "\\n3,4\\n' |";
    EXPECT_EQ(run("filter walk.yaml - -o track.csv", source).status, 2);
    EXPECT_EQ(load("track.csv"), good) << broken;
  }
}

TEST_F(Filtering, TakesDatesAndStampsInOtherUnits) {
  save("t.csv", "t,y\n0,2\n2,1\n1.5,5\n");
  const std::vector<double> x = column(json("filter walk.yaml t.csv --horizon 1"), "x");
  save("dates.csv", "t,y\n2024-05-31 23:59:59,2\n2024-06-01 00:00:01,1\n2024-06-01 00:00:00.5,5\n");
  EXPECT_EQ(column(json("filter walk.yaml dates.csv --horizon 1"), "x"), x);
  save("ms.csv", "t,y\n1700000000000,2\n1700000002000,1\n1700000001500,5\n");
  const Json scaled = json("filter walk.yaml ms.csv --horizon 1 --time-scale 1e-3");
  EXPECT_EQ(column(scaled, "x"), x);
  EXPECT_EQ(column(scaled, "t")[0], 1.7e12);
  EXPECT_EQ(scaled["longest_delay"], 0.5);
  EXPECT_THAT(json("filter walk.yaml ms.csv")["notes"][0], HasSubstr("add --time-scale 1e-3"));
}

TEST_F(Filtering, FlagsLateAndGatedRows) {
  save("t.csv", "t,y\n0,1\n3,2\n2,1\n0.5,1\n4,90\n");
  const Json report = json("filter walk.yaml t.csv --horizon 2 --gate 0.001");
  EXPECT_THAT(column(report, "t"), ElementsAre(0, 3, 3, 3, 4));
  EXPECT_THAT(column(report, "late"), ElementsAre(0, 0, 1, 2, 0));
  EXPECT_THAT(column(report, "gated"), ElementsAre(0, 0, 0, 0, 1));
  EXPECT_EQ(report["too_late"], 1);
  EXPECT_THAT(report["warnings"][0], HasSubstr("longest delay is 2.5"));
}

TEST_F(Filtering, SmoothsLateRowsAsSortedOnes) {
  save("t.csv", "t,y,x\n0,2,1\n1,5,3\n");
  const Json pair = json("filter walk.yaml t.csv --smooth");
  EXPECT_THAT(column(pair, "x"), ElementsAre(near(2), near(3)));
  EXPECT_THAT(pair["rmse"].get<double>(), near(std::sqrt(0.5)));

  save("sorted.csv", "t,y\n0,2\n1,5\n2,0\n3,1\n");
  save("late.csv", "t,y\n0,2\n2,0\n3,1\n1,5\n");
  const std::vector<double> x = column(json("filter walk.yaml sorted.csv --smooth"), "x");
  EXPECT_THAT(column(json("filter walk.yaml late.csv --smooth --horizon 5"), "x"),
              ElementsAre(x[0], x[2], x[3], x[1]));
}

TEST_F(Filtering, SaysWhenSmoothingTakesALesserMethod) {
  const auto says_so = ::testing::Contains(HasSubstr("smoothing keeps one Gaussian"));
  save("t.csv", "t,y\n0,2\n1,5\n");
  save("curved.yaml", R"(
states: [x]
prior: {deviation: 1}
transition: {noise: {deviation: 1}}
sensors: {s: {equations: {y: x^2}, noise: {deviation: 1}}}
)");
  const Json report = json("filter curved.yaml t.csv --smooth");
  EXPECT_EQ(report["method"], "ukf");
  EXPECT_THAT(report["notes"], says_so);
  EXPECT_THAT(json("filter curved.yaml t.csv --smooth --method ukf")["notes"],
              ::testing::Not(says_so));
  EXPECT_THAT(json("filter walk.yaml t.csv --smooth")["notes"], ::testing::Not(says_so));
}

TEST_F(Filtering, GivesTheSummaryOfARunTooLongForTheJsonObject) {
  std::string table = "y\n";
  for (int row = 0; row < 130'000; ++row) table += "0\n";
  const Json report = json("filter walk.yaml " + save("t.csv", table));
  EXPECT_EQ(report["steps"], 130'000);
  EXPECT_FALSE(report.contains("values"));
}

TEST_F(Filtering, NamesTheCauseOfBadInputAndKeepsTheOutput) {
  save("kept", "as it was");
  const auto refused = [](const std::string& table, const std::string& options = "") {
    return refusal("filter walk.yaml -o kept " + save("t.csv", table) + options);
  };
  EXPECT_THAT(refused("t,y\n0,1\n1,2\n2,oops\n"), HasSubstr("t.csv:4: column \"y\""));
  EXPECT_THAT(refused("t,y\n0,1\n,2\n"), HasSubstr("t.csv: row 2: the time is missing"));
  EXPECT_THAT(refused("t,z\n0,1\n"), HasSubstr("the sensors measure \"y\""));
  EXPECT_THAT(refused("t,y\n"), HasSubstr("no rows"));
  EXPECT_THAT(refused("t,y\n0,1\n", " --set start"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(refused("t,y\n0,1\n", " --smooth --method particle"), HasSubstr("smoothing needs"));
  EXPECT_THAT(refused("y\n1\n", " --horizon 1"), HasSubstr("no column \"t\""));
  EXPECT_THAT(refused("t,y\n0,1\n", " --time-scale 0"), HasSubstr("must be positive"));
  EXPECT_EQ(load("kept"), "as it was");
}

TEST_F(Filtering, DoesNotFlatterABeliefThatHasCollapsed) {
  const Json report = json("filter walk.yaml --particles 1 " + save("t.csv", "y,x\n0,0\n1,1\n"));
  EXPECT_EQ(report["singular_rows"], 2);
  EXPECT_EQ(report["coverage"], 0);
  EXPECT_TRUE(report["nees"].is_null());
  EXPECT_THAT(report["warnings"], ::testing::Contains(HasSubstr("leave out 2 of 2 rows")));
}

TEST_F(Filtering, DrawsItsEstimates) {
  save("t.csv", "t,y,x\n0,2,1\n1,5,3\n");
  json("filter walk.yaml t.csv -o track.csv");
  EXPECT_THAT(json("plot - <track.csv")["svg"], HasSubstr(">truth<"));
  EXPECT_EQ(json("plot " + save("a.csv", "X_DEVIATION,LATE,X,T\n1,0,5,0\n2,0,3,1\n"))["svg"],
            json("plot " + save("b.csv", "T,X,X_deviation\n0,5,1\n1,3,2\n"))["svg"]);
  EXPECT_THAT(refusal("plot " + save("c.csv", "x,x_deviation\n5,1\n")), HasSubstr("for the time"));
  EXPECT_THAT(json("plot " + save("d.csv", "t,T,T_deviation\n0,5,1\n1,3,2\n"))["svg"],
              HasSubstr(">t<"));
  EXPECT_THAT(refusal("plot t.csv"), HasSubstr("neither a model nor estimates"));
}

}  // namespace
}  // namespace credent::test
