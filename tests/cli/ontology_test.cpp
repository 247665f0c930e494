#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

using OntologyProgram = Program;

const std::string concept_examples = std::string(CREDENT_EXAMPLES) + "/concepts/";

TEST_F(OntologyProgram, CountsAndConverts) {
  const std::string file = concept_examples + "tableware.ttl";
  for (const std::string& arguments :
       {file + " -o all.yaml", std::string("all.yaml"), "- <" + file, std::string("- <all.yaml")}) {
    const Json counts = json("ontology " + arguments);
    EXPECT_EQ(counts["classes"], 5);
    EXPECT_EQ(counts["subclass_edges"], 4);
  }
  save("a.omn", "Prefix: : <http://a#>\nOntology: <http://a>\n");
  EXPECT_THAT(refusal("ontology a.omn"), HasSubstr("Manchester"));
}

TEST_F(OntologyProgram, DescribesAndMatches) {
  const std::string kitchen = "ontology " + concept_examples + "kitchen.yaml";
  EXPECT_EQ(json(kitchen + " --concept mug")["concept"]["ancestors"][0], "cup");
  const Json found = json(kitchen + R"( --match '{"handle": true, "height": 0.25}')")["match"];
  EXPECT_EQ(found["concept"], "kettle");
  EXPECT_TRUE(found["inferred"].contains("mass"));
  EXPECT_THAT(refusal(kitchen + " --match {} --matching 'hierarchy: size'"), HasSubstr("geometry"));
}

}  // namespace
}  // namespace credent::test
