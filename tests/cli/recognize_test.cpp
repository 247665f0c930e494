#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "tests/cli/estimates.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// The umbrella world of Russell and Norvig, chapter 14, whose numbers the book works out.
class Recognizing : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("rain.yaml", R"(
target: weather
step_seconds: 1
nodes:
  weather:
    states: [dry, wet]
    parents: [previous weather]
    initial: [0.5, 0.5]
    table: {dry: [0.7, 0.3], wet: [0.3, 0.7]}
  umbrella:
    states: [home, taken]
    parents: [weather]
    table: {dry: [0.8, 0.2], wet: [0.1, 0.9]}
)");
    save("days.csv", "time,umbrella,weather\n0,taken,wet\n1,taken,dry\n");
  }

  static auto about(double value) { return ::testing::DoubleNear(value, 5e-4); }
  static std::vector<double> wet(const Json& report) { return column(report, "weather=wet"); }
};

TEST_F(Recognizing, FiltersSmoothsAndPredictsAsTheBookDoes) {
  EXPECT_THAT(wet(json("recognize rain.yaml days.csv")), ElementsAre(about(0.818), about(0.883)));
  EXPECT_THAT(wet(json("recognize rain.yaml days.csv --method smooth")),
              ElementsAre(about(0.883), about(0.883)));
  const Json ahead = json("recognize rain.yaml days.csv --predict 1");
  EXPECT_THAT(wet(ahead)[0], about(0.627));
  EXPECT_FALSE(ahead.contains("accuracy"));
  save("week.csv", "umbrella\ntaken\ntaken\nhome\ntaken\ntaken\n");
  EXPECT_EQ(run("recognize rain.yaml week.csv --method most-likely").out,
            "time,weather\n0,wet\n1,wet\n2,dry\n3,wet\n4,wet\n");
}

TEST_F(Recognizing, TakesATemperatureForTheTimeOnlyIfTold) {
  save("warm.csv", "T,umbrella\n21.5,taken\n21.4,taken\n");
  EXPECT_THAT(wet(json("recognize rain.yaml warm.csv")), ElementsAre(about(0.818), about(0.883)));
  EXPECT_THAT(run("recognize rain.yaml warm.csv").err, HasSubstr("name it with --time"));
  EXPECT_EQ(json("recognize rain.yaml warm.csv --time T")["too_late"], 1);
  save("both.csv", "T,umbrella,Timestamp\n21.5,taken,7\n21.4,taken,8\n");
  EXPECT_THAT(column(json("recognize rain.yaml both.csv"), "Timestamp"), ElementsAre(7, 8));
}

TEST_F(Recognizing, ReadsStatesThatLookLikeGapsOrFormulas) {
  save("odd.yaml", R"(
target: x
nodes:
  x: {states: [None, NA, -ve, '=1', '2" nail'], table: {otherwise: 1}}
  y:
    states: [None, NA, -ve, '=1', '2" nail']
    parents: [x]
    table: [[1,0,0,0,0], [0,1,0,0,0], [0,0,1,0,0], [0,0,0,1,0], [0,0,0,0,1]]
)");
  ASSERT_EQ(run("network odd.yaml -n 100 -o drawn.csv").status, 0);
  const Json drawn = json("recognize odd.yaml drawn.csv");
  EXPECT_EQ(drawn["labelled_rows"], 100);
  EXPECT_EQ(drawn["accuracy"], 1);
  save("typed.csv", "time,y\n0,None\n1,NA\n2,null\n3,NONE\n");
  EXPECT_THAT(column(json("recognize odd.yaml typed.csv"), "x=None"),
              ElementsAre(1, 0, about(0.2), 1));
}

TEST_F(Recognizing, SmoothsRowsAlikeInAnyOrderAndAmongOthers) {
  save("plain.csv", "time,umbrella,weather\n0,taken,\n1,home,dry\n2,home,\n");
  save("mixed.csv",
       "time,sequence,umbrella,weather\n2,a,home,\n0,b,home,wet\n0,a,taken,\n1,a,home,dry\n");
  const std::vector<double> plain = wet(json("recognize rain.yaml plain.csv --method smooth"));
  const Json mixed = json("recognize rain.yaml mixed.csv --method smooth");
  EXPECT_THAT(wet(mixed), ElementsAre(plain[2], about(1.0 / 9), plain[0], plain[1]));
  EXPECT_EQ(mixed["confusion"], Json::parse("[[1, 0], [1, 0]]"));
}

TEST_F(Recognizing, ScoresLabelsWithoutReadingThem) {
  const Json report = json("recognize rain.yaml days.csv");
  EXPECT_EQ(report["accuracy"], 0.5);
  EXPECT_THAT(report["macro_f1"].get<double>(), about(1.0 / 3));
  EXPECT_EQ(report["confusion"], Json::parse("[[0, 1], [0, 1]]"));
  EXPECT_THAT(run("recognize rain.yaml days.csv -o out.csv").out, HasSubstr("macro-F1 0.3333"));
  EXPECT_THAT(wet(json("recognize rain.yaml days.csv --observe weather")), ElementsAre(1, 0));
  save("named.csv", "umbrella,truth\ntaken,wet\nhome,\n");
  EXPECT_EQ(json("recognize rain.yaml named.csv --label truth")["labelled_rows"], 1);
}

TEST_F(Recognizing, ReadsATableAsASpreadsheetSavesIt) {
  save("saved.csv",
       "\xEF\xBB\xBFMy "
       "log\r\n\r\nTime;UMBRELLA;Weather;note\r\n0,0;Taken;WET;a\r\n;;;\r\n1,0;TAKEN;dry;b\r\n");
  const Json saved = json("recognize rain.yaml saved.csv");
  EXPECT_EQ(saved["values"], json("recognize rain.yaml days.csv")["values"]);
}

TEST_F(Recognizing, KeepsPeopleAndFilesApart) {
  save("two.csv", "who,time,umbrella\nann,0,taken\n=bob,0,home\nann,1,taken\n");
  for (const std::string method : {"filter", "smooth"}) {
    const Json report = json("recognize rain.yaml two.csv --sequence who --method " + method);
    EXPECT_EQ(report["sequences"], 2);
    EXPECT_EQ(report["values"][1][1], "=bob");
    EXPECT_THAT(wet(report), ElementsAre(::testing::_, about(1.0 / 9), about(0.883)));
  }
  EXPECT_THAT(run("recognize rain.yaml two.csv --sequence who").out, HasSubstr("'=bob"));
  const Json twice = json("recognize rain.yaml days.csv days.csv");
  EXPECT_EQ(twice["labelled_rows"], 4);
  EXPECT_EQ(wet(twice)[0], wet(twice)[2]);
}

TEST_F(Recognizing, ReplaysALateRowOrSaysThatItIsLeftOut) {
  save("late.csv", "time,umbrella\n0,taken\n5,taken\n2,home\n");
  save("sorted.csv", "time,umbrella\n0,taken\n2,home\n5,taken\n");
  const Json replayed = json("recognize rain.yaml late.csv --horizon 3");
  EXPECT_EQ(replayed["replayed"], 1);
  EXPECT_EQ(wet(replayed).back(), wet(json("recognize rain.yaml sorted.csv")).back());
  EXPECT_THAT(json("recognize rain.yaml late.csv")["warnings"].dump(), HasSubstr("--horizon"));
  EXPECT_EQ(wet(json("recognize rain.yaml late.csv --method smooth"))[2],
            wet(json("recognize rain.yaml sorted.csv --method smooth"))[1]);
}

TEST_F(Recognizing, AnswersEachRowOfAPipeAtOnceAndReportsWhenInterrupted) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const pid_t process = start("recognize rain.yaml pipe -o live.csv --plot live.svg");
  const int pipe = open("pipe", O_WRONLY);
  const std::string rows = "time,umbrella\n0,taken\n";
  ASSERT_EQ(write(pipe, rows.data(), rows.size()), std::ssize(rows));
  EXPECT_TRUE(grows_to("live.csv", 2));
  kill(process, SIGINT);
  EXPECT_THAT(finish(process).out, HasSubstr("filter: 1 row"));
  close(pipe);
  EXPECT_THAT(load("live.svg"), HasSubstr("</svg>"));
}

TEST_F(Recognizing, NamesTheNodeAndRowOfBadInput) {
  save("odd.csv", "time,umbrella\n0,taken\n1,lost\n");
  const std::string message = refusal("recognize rain.yaml odd.csv -o out.csv");
  EXPECT_THAT(message, HasSubstr("odd.csv: row 2: "));
  EXPECT_THAT(message, HasSubstr("\"umbrella\""));
  EXPECT_THAT(refusal("recognize rain.yaml data.csv"), HasSubstr("the network measures"));
  EXPECT_THAT(refusal("recognize rain.yaml days.csv --watch wether"), HasSubstr("weather"));
  EXPECT_THAT(refusal("recognize rain.yaml days.csv --method smooth --predict 1"),
              HasSubstr("only the filter"));
  EXPECT_THAT(refusal("recognize rain.yaml days.csv --plot days.csv"), HasSubstr("days.csv"));
}

TEST_F(Recognizing, FindsTheIntentionInTheSimulatedKitchenAndDrawsIt) {
  ASSERT_EQ(run("kitchen --nodes 305 -o kitchen.yaml").status, 0);
  ASSERT_EQ(run("network kitchen.yaml -n 700 --sequences 2 --all-nodes -o run.csv").status, 0);
  const Json report = json("recognize kitchen.yaml run.csv -o beliefs.csv --plot beliefs.svg");
  EXPECT_EQ(report["sequences"], 2);
  // Guessing gets one in fifteen, and reading the hidden nodes' columns nearly all.
  EXPECT_GT(report["accuracy"], 0.7);
  EXPECT_THAT(report["notes"].dump(), HasSubstr("inferred and not read"));
  const std::string picture = load("beliefs.svg");
  EXPECT_THAT(picture, HasSubstr("lay_table"));
  EXPECT_THAT(picture, Not(HasSubstr("nan")));
}

}  // namespace
}  // namespace credent::test
