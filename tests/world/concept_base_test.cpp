#include "host/world/concepts/formats.hpp"
#include "tests/io/scratch.hpp"
#include "tests/world/concept_fixtures.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;

using ConceptFile = InScratchFolder;

TEST(ConceptBase, KeepsHierarchiesApart) {
  const ConceptBase base = kitchen_concepts();
  EXPECT_THAT(base.modules(), ElementsAre("shapes", "kitchen"));
  EXPECT_THAT(base.hierarchies(), ElementsAre("is_a", "geometry"));
  EXPECT_THAT(base.ancestors("mug"), ElementsAre("cup", "vessel", "cylinder", "solid"));
  EXPECT_THAT(base.ancestors("cup", "geometry"), ElementsAre("cylinder", "solid"));
  EXPECT_THAT(base.descendants("cup"), ElementsAre("tea cup", "mug", "Alex's mug"));
  EXPECT_TRUE(base.is_a("Alex's mug", "vessel"));
  EXPECT_FALSE(base.is_a("cup", "vessel", "geometry"));
  EXPECT_FALSE(base.is_a("cup", "mug"));
  EXPECT_REJECTED(base.at("mugs"), "did you mean \"mug\"");
}

TEST(ConceptBase, InheritsFromTheNearestAncestor) {
  const ConceptBase base = kitchen_concepts();
  const Concept mug = base.inherited("Alex's mug");
  EXPECT_EQ(find_attribute(mug.attributes, "height")->mean()[0], 0.105);
  EXPECT_EQ(find_attribute(mug.attributes, "radius")->mean()[0], 0.04);
  EXPECT_EQ(find_attribute(mug.attributes, "shape")->likeliest(), "cylinder");
  EXPECT_THAT(mug.traits, ElementsAre("holds liquids", "stands on its base"));
  EXPECT_EQ(base.aging("mug", "table").half_life, 600);
  EXPECT_EQ(base.aging("mug", "shelf").half_life, 3600);
  EXPECT_FALSE(base.aging("mug").rate);
  EXPECT_FALSE(base.aging("nothing").half_life);
}

TEST(ConceptBase, LoadsAndUnloadsModules) {
  ConceptBase base = kitchen_concepts();
  EXPECT_REJECTED(base.unload("shapes"), "\"kitchen\" builds on \"shapes\"");
  EXPECT_REJECTED(base.unload("garden"), "no module");
  base.load(parse_concepts("{module: garden, concepts: {can: {is_a: vessel}}}"));
  base.load(parse_concepts("{module: garden, concepts: {pot: {is_a: vessel}}}"));
  EXPECT_EQ(base.find("can"), nullptr);
  EXPECT_TRUE(base.is_a("pot", "vessel"));
  base.unload("garden");
  EXPECT_EQ(base.concepts(), kitchen_concepts().concepts());
}

TEST(ConceptBase, ARejectedChangeChangesNothing) {
  ConceptBase base = kitchen_concepts();
  const std::int64_t revision = base.revision();
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"id": "vessel", "is_a": "mug"})", "cycle"},
           {R"({"id": "bowl", "is_a": {"other": "vesel"}})", "did you mean \"vessel\""},
           {R"({"id": "bowl", "is_a": "bowl"})", "no concept \"bowl\""},
           {R"({"id": "bowl", "is_a": "Alex's mug"})", "nothing lies below"},
           {R"({"id": "bowl", "attributes": {"age": 1, "height": "low"}})", "\"height\""},
           {R"({"id": "bowl", "prior": -1})", "prior"},
           {R"({"id": "bowl", "aging": {"half_life": 0}})", "half_life"},
           {R"({"id": "bowl", "kind": "sort"})", "class, individual, dummy"},
           {R"({"id": "bowl", "include": "other.yaml"})", "include"},
           {R"({"id": "unknown"})", "reserved"},
           {R"({"id": ""})", "1 to"}}) {
    const std::string& text = json;
    EXPECT_REJECTED(base.add(parse_concept(text)), cause);
  }
  EXPECT_REJECTED(base.load(parse_concepts("concepts: {cup: {}}")), "already in the module");
  EXPECT_EQ(base.revision(), revision);
  EXPECT_EQ(base.concepts(), kitchen_concepts().concepts());
  EXPECT_EQ(base.hierarchies().size(), 2);
}

TEST(ConceptBase, SurvivesYamlJsonAndSavedState) {
  ConceptBase base = kitchen_concepts();
  base.add({.id = "http://example.org/a#b: \"c\"\u00a0" + std::string(1500, 'x'),
            .label = "\u2212 1\n# two",
            .kind = ConceptKind::dummy,
            .parents = {{"food"}},
            .attributes = {{"null", Belief::gaussian(0.1 + 0.2, 1.0 / 3)}},
            .traits = {"true", "12"},
            .aging = {{"a: b", {}, 0}}});
  ConceptModule all{"all", base.concepts()};
  for (Concept& each : all.concepts) {
    EXPECT_EQ(parse_concept(format_concept(each)), each);
    each.module.clear();
  }
  EXPECT_EQ(parse_concepts(format_concepts(all)), all);

  std::string bytes;
  StateWriter writer(bytes);
  base.save(writer);
  ConceptBase restored;
  StateReader reader(bytes);
  restored.load(reader);
  EXPECT_EQ(restored.concepts(), base.concepts());
  EXPECT_EQ(restored.revision(), base.revision());
  StateReader cut(std::string_view(bytes).substr(0, bytes.size() / 2));
  EXPECT_REJECTED(restored.load(cut), "damaged");
}

TEST(ConceptBase, TakesALongChain) {
  ConceptBase base;
  base.add({.id = "0", .attributes = thing(R"({"size": 1})")});
  for (int i = 1; i < 20000; ++i) {
    base.add({.id = std::to_string(i), .parents = {{std::to_string(i - 1)}}});
  }
  EXPECT_EQ(base.ancestors("19999").size(), 19999);
  EXPECT_EQ(matched(base, R"({"size": 1})").id, "0");
}

TEST_F(ConceptFile, NamesThePlaceOfAFault) {
  const auto read = [](const std::string& text) { return read_concepts(save("c.yaml", text)); };
  EXPECT_REJECTED(read("concepts:\n  cup:\n    isa: x\n"), "c.yaml:3:5: unexpected key");
  EXPECT_REJECTED(read("concepts:\n  a: {}\n  b: {prior: x}\n"), "c.yaml:3:3");
  EXPECT_REJECTED(read("version: 2\nrules: []\n"), "reads version 1 of credent-concepts");
  EXPECT_REJECTED(read(""), "no concept file");
  EXPECT_REJECTED(read("include: c.yaml"), "includes itself");
  EXPECT_REJECTED(read("include: absent.yaml"), "absent.yaml");
  EXPECT_REJECTED(parse_concepts("include: c.yaml"), "only a concept file");
}

TEST_F(ConceptFile, ReadsEachIncludedFileOnceBesideItsIncluder) {
  std::filesystem::create_directory("more");
  save("more/a.yaml",
       "\xEF\xBB\xBF"
       "concepts:\r\n  a:\r\n");
  save("more/b.yaml", "include: a.yaml\nconcepts: {b: {is_a: a}}");
  ConceptBase base;
  load_concepts(base, save("all.yaml", "include: [more/b.yaml, more/a.yaml]"));
  EXPECT_THAT(base.modules(), ElementsAre("a", "b"));
  save("a.yaml", "concepts: {c: {}}");
  EXPECT_REJECTED(read_concepts(save("two.yaml", "include: [a.yaml, more/a.yaml]")),
                  "also the module \"a\"");
}

}  // namespace
}  // namespace credent::test
