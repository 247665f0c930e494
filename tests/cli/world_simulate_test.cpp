#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const std::string kitchen_examples = CREDENT_EXAMPLES "/world/";
const std::string kitchen_config = " --config " + kitchen_examples + "kitchen.yaml";

class WorldSimulate : public Program {};

TEST_F(WorldSimulate, LeadsFromDetectionsOverTrainingToRecognition) {
  const std::string untrained = kitchen_examples + "intentions-untrained.yaml";
  const std::string scene = "world simulate --scene intentions --seconds 150";
  EXPECT_EQ(json(scene + " --seed 7 -o training.jsonl")["synthetic"], true);
  EXPECT_EQ(json("world replay training.jsonl --events none --features training.csv --intentions " +
                 untrained + kitchen_config)["rejected"],
            0);
  EXPECT_THAT(load("training.csv"), StartsWith("time,sequence,take(cup).distance,"));
  json("train " + untrained + " training.csv -o trained.yaml");

  json(scene + " --seed 8 --features true.csv --intentions trained.yaml --truth truth.jsonl" +
       " -o run.jsonl" + kitchen_config);
  EXPECT_THAT(load("truth.jsonl"), StartsWith(R"({"time":0,"synthetic":true,"things":[{"id":1,)"));
  json("world replay run.jsonl --events none --features run.csv --intentions trained.yaml" +
       kitchen_config);
  // Always saying "unknown" scores below 0.5.
  for (const std::string table : {"run.csv", "true.csv"}) {
    EXPECT_GT(json("recognize trained.yaml " + table + " -o beliefs.csv")["accuracy"], 0.7)
        << table;
  }
}

TEST_F(WorldSimulate, RefusesWhatItCannotDo) {
  EXPECT_THAT(refusal("world simulate --objects 2e6"), HasSubstr("objects"));
  EXPECT_THAT(refusal("world simulate --noise 0"), HasSubstr("noise"));
  EXPECT_THAT(refusal("world simulate --features a.csv"), HasSubstr("--intentions"));
  EXPECT_THAT(refusal("world simulate --json"), HasSubstr("-o FILE"));
}

}  // namespace
}  // namespace credent::test
