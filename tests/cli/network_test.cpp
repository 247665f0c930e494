// The commands network, kitchen and train.

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class NetworkCommands : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("blank.yaml",
         "target: door\nstep_seconds: 0.1\nnodes:\n"
         "  door: {states: [shut, open], parents: previous door}\n  draught: {parents: door}\n");
    save("door.csv", "time,door,draught\n0,shut,1\n0.1,shut,3\n0.2,open,10\n0.3,open,14\n");
  }
};

TEST_F(NetworkCommands, SimulateConvertAndUnroll) {
  save("flip.yaml",
       "step_seconds: 0.1\nnodes: {side: {states: [a, '=b'], parents: previous side, initial: [1, "
       "0], table: [[0, 1], [1, 0]]}}");
  EXPECT_EQ(run("network flip.yaml -n 2 --sequences 2").out,
            "sequence,time,side\n1,0,a\n1,0.1,\"'=b\"\n2,0,a\n2,0.1,\"'=b\"\n");
  EXPECT_THAT(refusal("network flip.yaml -o flip.bif"), HasSubstr("unroll"));
  EXPECT_EQ(json("network flip.yaml --unroll 3 -o flip.bif")["nodes"], 3);
  EXPECT_THAT(run("network flip.bif --to dot").out, HasSubstr("n1 -> n2"));
  EXPECT_THAT(refusal("network blank.yaml -n 5"), HasSubstr("node \"door\": it has no parameters"));
}

TEST_F(NetworkCommands, ShipTheKitchensThatTheyWrite) {
  for (const std::string nodes : {"305", "611"}) {
    EXPECT_EQ(run("kitchen --nodes " + nodes).out,
              load(CREDENT_EXAMPLES "/networks/kitchen" + nodes + ".yaml"));
  }
  EXPECT_THAT(run("kitchen -n 2").out, StartsWith("time,intention,take(plate_1).grasp,"));
  EXPECT_EQ(json("kitchen -n 2")["synthetic"], true);
}

TEST_F(NetworkCommands, TrainFromLabelsUnderAnyName) {
  const std::string network = json("train blank.yaml door.csv")["network"];
  EXPECT_THAT(network, HasSubstr("shut: [0.5, 0.5]"));
  save("other.csv", "Draught;truth;t\r\n14;OPEN;0,3\r\n1;shut;0\r\n3;shut;0,1\r\n10;open;0,2\r\n");
  EXPECT_EQ(json("train blank.yaml other.csv --label truth")["network"], network);
}

TEST_F(NetworkCommands, TrainThroughGapsAndEmptyCells) {
  save("gaps.csv", "sequence,time,door,draught\nA,0,shut,2\nB,5,,12\nA,0.4,,\n");
  const Json report = json("train blank.yaml door.csv gaps.csv -o trained.yaml");
  EXPECT_EQ(report["sequences"], 3);
  EXPECT_EQ(report["slices"], 10);
  EXPECT_EQ(report["inferred"], true);
  EXPECT_EQ(json("recognize trained.yaml door.csv")["accuracy"], 1);
}

TEST_F(NetworkCommands, TrainNamesAnUnknownStateAndKeepsItsOutput) {
  save("ajar.csv", "door,draught\nshut,1\najar,2\n");
  save("trained.yaml", "before");
  EXPECT_THAT(refusal("train blank.yaml ajar.csv -o trained.yaml"),
              HasSubstr("node \"door\": it has no state \"ajar\""));
  EXPECT_EQ(load("trained.yaml"), "before");
  EXPECT_THAT(refusal("train blank.yaml door.csv -o trained.bif"), HasSubstr("BIF holds no"));
}

}  // namespace
}  // namespace credent::test
