#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

class Simulating : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("cart.yaml", R"(
states: [x]
parameters: {sigma: 0}
controls: {v: 1}
landmarks: {post: {north: {x: 10}, 7: {x: 20}, "=A1,B1": {x: 30}}}
prior: {deviation: sigma}
transition: {equations: {x: x + v * dt}, noise: {deviation: sigma}}
sensors: {tape: {equations: {gap: post.x - x}, noise: {deviation: sigma}}}
)");
  }
};

TEST_F(Simulating, WritesIdsAsTextThatStaysText) {
  EXPECT_EQ(run("simulate cart.yaml -n 3").out,
            "t,x,v,post,gap\n0,0,1,north,10\n1,1,1,7,19\n2,2,1,\"'=A1,B1\",28\n");
  const Json report = json("simulate cart.yaml -n 3");
  EXPECT_EQ(report["steps"], 3);
  EXPECT_EQ(report["values"][2], Json::parse(R"([2, 2, 1, "=A1,B1", 28])"));
}

TEST_F(Simulating, MakesWhatFilterReads) {
  json("simulate cart.yaml -n 3000 --set sigma=1 --seed 5 -o run.csv");
  const Json report = json("filter cart.yaml run.csv --set sigma=1");
  double square = 0;
  for (const Json& row : report["values"]) {
    const double error = row[1].get<double>() - row[3].get<double>();
    square += error * error / 3000;
  }
  // The Kalman filter's steady variance, (√5 − 1) / 2, within four standard errors.
  EXPECT_NEAR(square, 0.618, 0.08);
  EXPECT_EQ(report["notes"], Json::array());
  EXPECT_EQ(run("simulate cart.yaml -n 3000 --set sigma=1 --seed 5").out, load("run.csv"));
}

TEST_F(Simulating, FollowsATableAsASpreadsheetSavesIt) {
  save("plan.csv", "Plan;;;\r\nPost;note;T;V\r\nNORTH;a;0;0,5\r\n;;;\r\n;b;4;\r\n7;c;6;1\r\n");
  EXPECT_EQ(run("simulate cart.yaml plan.csv").out,
            "t,x,v,post,gap\n0,0,0.5,north,10\n4,2,0.5,nan,nan\n6,3,1,7,17\n");
  EXPECT_THAT(json("simulate cart.yaml " + save("v.csv", "v\n1\n2\n"))["notes"].dump(),
              HasSubstr("so the rows are 1 apart"));
}

TEST_F(Simulating, RefusesBadUsageAndKeepsTheOutput) {
  EXPECT_THAT(refusal("simulate cart.yaml"), HasSubstr("-n STEPS"));
  EXPECT_THAT(refusal("simulate cart.yaml -n 0"), HasSubstr("from 1 up"));
  EXPECT_THAT(refusal("simulate cart.yaml data.csv -n 3"), HasSubstr("not both"));
  EXPECT_THAT(refusal("simulate cart.yaml data.csv"), HasSubstr("none of the columns"));
  EXPECT_THAT(refusal("simulate cart.yaml -n 3 -o cart.yaml"), HasSubstr("cart.yaml"));
  save("run.csv", "old");
  save("plan.csv", "t,post\n0,7\n1,south\n");
  EXPECT_THAT(refusal("simulate cart.yaml plan.csv -o run.csv"), HasSubstr(R"("south" is not)"));
  EXPECT_EQ(load("run.csv"), "old");
}

}  // namespace
}  // namespace credent::test
