#include "credent/world/ontology.hpp"

#include "tests/io/scratch.hpp"
#include "tests/world/concept_fixtures.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string turtle_prefixes = R"(@prefix : <http://example.org/a#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
)";

std::string rdf_xml(const std::string& doctype, const std::string& body) {
  return "<?xml version=\"1.0\"?>\n" + doctype + R"(
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
)" + body +
         "\n</rdf:RDF>\n";
}

class Owl : public InScratchFolder {
 protected:
  static Ontology read(const std::string& text) { return read_ontology(save("a.owl", text)); }

  /// Checks the counts, and that the file gives the same after conversion to Turtle and to YAML.
  static ConceptBase checked(const std::string& path, const OntologyCounts& counts,
                             std::size_t imports) {
    const Ontology ontology = read_ontology(path);
    EXPECT_EQ(ontology.counts, counts);
    EXPECT_EQ(ontology.imports.size(), imports);
    EXPECT_TRUE(ontology.warnings.empty());
    // rapper confuses the file's blank nodes with its own, unless they are renamed.
    const std::string conversion =
        "sed s/genid/node/g '" + path + "' | rapper -q -o turtle - file:///ontology >a.ttl";
    EXPECT_EQ(std::system(conversion.c_str()), 0);
    const Ontology turtle = read_ontology("a.ttl");
    EXPECT_EQ(turtle.syntax, "Turtle");
    EXPECT_EQ(turtle.counts, counts);
    EXPECT_TRUE(turtle.module.concepts == ontology.module.concepts);
    EXPECT_TRUE(parse_concepts(format_concepts(ontology.module)) == ontology.module);
    ConceptBase base;
    base.load(ontology.module);
    return base;
  }

  static void expect_chain(const ConceptBase& base, const std::vector<std::string>& chain) {
    for (std::size_t i = 1; i < chain.size(); ++i) {
      EXPECT_THAT(base.at(chain[i - 1]).parents,
                  ::testing::Contains(ConceptParent{base.at(chain[i]).id}));
    }
  }
};

TEST_F(Owl, ReadsKnowRob) {
  const std::string path = world_data("knowrob.owl");
  if (path.empty()) GTEST_SKIP() << "CREDENT_DATA has no world/knowrob.owl";
  const ConceptBase base = checked(path, {4135, 844, 983, 133, 181, 133, 16, 155}, 0);
  EXPECT_EQ(base.at("Cup").id, "http://knowrob.org/kb/knowrob.owl#Cup");
  EXPECT_EQ(base.ancestors("Cup").size(), 14);
  EXPECT_EQ(base.ancestors("Refrigerator").size(), 21);
  EXPECT_EQ(base.descendants("FoodVessel").size(), 25);
  EXPECT_EQ(base.descendants("FurniturePiece").size(), 31);
  expect_chain(base, {"Cup", "DrinkingVessel", "FoodVessel", "HumanScaleObject"});
  expect_chain(base, {"Spoon", "FoodUtensil", "HandTool", "PhysicalDevice"});
  EXPECT_EQ(base.at("Refrigerator").parents.size(), 3);
  for (const char* parent :
       {"Box-Container", "ElectricalHouseholdAppliance", "RefrigeratedStorageDevice"}) {
    expect_chain(base, {"Refrigerator", parent});
  }
}

TEST_F(Owl, ReadsSoma) {
  const std::string path = world_data("SOMA-HOME.owl");
  if (path.empty()) GTEST_SKIP() << "CREDENT_DATA has no world/SOMA-HOME.owl";
  const ConceptBase base = checked(path, {7351, 671, 558, 10, 316, 41, 10, 356}, 2);
  EXPECT_EQ(base.ancestors("Cup").size(), 5);
  EXPECT_EQ(base.ancestors("Refrigerator").size(), 3);
  EXPECT_EQ(base.descendants("Tableware").size(), 22);
  EXPECT_EQ(base.descendants("Crockery").size(), 13);
  expect_chain(base, {"DinnerPlate", "Plate", "Crockery", "DesignedContainer", "DesignedArtifact"});
  expect_chain(base, {"Spoon", "Cutlery", "Tableware", "DesignedTool", "DesignedArtifact"});
  EXPECT_REJECTED(base.at("Configuration"), "several concepts");
}

TEST_F(Owl, TakesDistributionsFromASideFile) {
  ConceptBase base;
  load_concepts(base, concept_example("tableware.yaml"));
  EXPECT_EQ(matched(base, R"({"height": 0.02, "radius": 0.14})").id,
            "http://example.org/tableware#DinnerPlate");
  EXPECT_EQ(matched(base, R"({"height": 0.02, "radius": 0.2})").id,
            "http://example.org/tableware#Plate");
  EXPECT_EQ(matched(base, R"({"type": "Spoon"})").id, "http://example.org/tableware#Spoon");

  save("a.ttl", turtle_prefixes + ":Cup a owl:Class . <http://example.org/b#Cup> a owl:Class .");
  const auto side = [](const std::string& concepts) {
    return read_concepts(save("side.yaml", "ontology: a.ttl\nconcepts:\n  " + concepts));
  };
  EXPECT_EQ(side("':Cup': {prior: 2}")[0].concepts[0].prior, 2);
  EXPECT_EQ(side("mine: {is_a: ':Cup'}")[0].concepts[2].parents[0].id, "http://example.org/a#Cup");
  EXPECT_REJECTED(side("Cup: {prior: 2}"), "side.yaml:3:3: several concepts");
  EXPECT_REJECTED(side("Cupp: {prior: 2}"), "no concept \"Cupp\"");

  save("b.ttl", turtle_prefixes + ":Cup a owl:Class ; rdfs:subClassOf :Vessel .");
  load_concepts(base, save("both.yaml", "ontology: [a.ttl, b.ttl]"));
  EXPECT_TRUE(base.is_a("http://example.org/a#Cup", "Vessel"));
}

TEST_F(Owl, KeepsIndividualsAndLabelsAndCutsCycles) {
  const Ontology ontology = read(turtle_prefixes + R"(
    :A a owl:Class, owl:Class ; rdfs:subClassOf :B ; rdfs:label "Aa"@de, "cup"@en .
    :B a owl:Class ; rdfs:subClassOf :A, [ a owl:Restriction ] .
    :mine a owl:NamedIndividual, :A .
    [ a owl:AllDisjointClasses ; owl:members ( :A :B ) ] .)");
  EXPECT_EQ(ontology.counts, (OntologyCounts{16, 2, 2, 0, 0, 0, 1, 1}));
  EXPECT_THAT(ontology.warnings, ElementsAre(HasSubstr("closes a cycle")));
  ConceptBase base;
  base.load(ontology.module);
  EXPECT_EQ(base.at("mine").kind, ConceptKind::individual);
  EXPECT_TRUE(base.is_a("mine", "cup"));
}

TEST_F(Owl, TakesWhatHasAClassAsAnIndividual) {
  ConceptBase base;
  base.load(read(turtle_prefixes + ":A a owl:Class . :mine a :A . :note a :Undeclared .").module);
  EXPECT_EQ(base.concepts().size(), 2);
  EXPECT_EQ(base.at("mine").kind, ConceptKind::individual);
  EXPECT_TRUE(base.is_a("mine", "A"));
}

TEST_F(Owl, ReadsEveryFormOfTurtle) {
  const Ontology ontology = read(turtle_prefixes + R"(
    PREFIX true1: <urn:t:> # a comment
    :a\.b.c a owl:Class ; rdfs:label """a "\"b\t""c\u00E9\U0001F600"""@EN ;; rdfs:subClassOf true1:x.
    :s :p 1, 1.5, -.5e3, true, '1', "1" ^^ :t, "1"@en, '''1''', (), (1 [ :q 2 ]), 2.
    _:b1 :p 1 . _:B1 :p 1 . [] :p 1 . [ :p 1 ] .)");
  EXPECT_EQ(ontology.counts.triples, 3 + 10 + 5 + 4);
  const Concept& first = ontology.module.concepts.at(0);
  EXPECT_EQ(first.id, "http://example.org/a#a.b.c");
  EXPECT_EQ(first.label, "a \"\"b\t\"\"c\u00E9\U0001F600");
  EXPECT_THAT(first.parents, ElementsAre(ConceptParent{"urn:t:x"}));
  for (const char* broken : {":a :p u:b .", ":a :p 'b\n' .", ":a :p <b c> .", ":a :p '\\u12' .",
                             ":a :p .", ":a :p (1", ":a :p '''b''", ":a :p 'b\\"}) {
    EXPECT_REJECTED(read(turtle_prefixes + broken), "a.owl:4: not valid Turtle");
  }
}

TEST_F(Owl, ReadsEveryFormOfRdfXml) {
  const Ontology ontology = read(rdf_xml("<!DOCTYPE rdf:RDF [<!ENTITY a 'urn:a#'>]>", R"(
    <owl:Class rdf:ID="A" xml:base="http://b/c" xml:lang="de" rdfs:label="a" xmlns="urn:p#">
      <rdfs:label xml:lang="en">b &amp;<![CDATA[ <c>]]></rdfs:label>
      <rdfs:subClassOf><rdf:Description about="&a;B"/></rdfs:subClassOf>
      <p rdf:parseType="Collection"><owl:Class/><rdf:Description rdf:nodeID="n"/></p>
      <p rdf:parseType="Resource"><rdf:li>1</rdf:li><rdf:li>1</rdf:li></p>
      <p rdf:parseType="Literal"><b>1</b></p> <p rdf:nodeID="n"/> <p rdf:nodeID="n"/>
      <p rdf:ID="said" rdf:datatype="urn:t">1</p> <p>1</p> <p xmlns="urn:q#">1</p> <p>1</p>
      <p rdfs:comment="of a blank node"/>
    </owl:Class>)"));
  EXPECT_EQ(ontology.counts.triples, 4 + 6 + 3 + 2 + 7 + 2);
  const Concept& first = ontology.module.concepts.at(0);
  EXPECT_EQ(first.id, "http://b/c#A");
  EXPECT_EQ(first.label, "b & <c>");
  EXPECT_THAT(first.parents, ElementsAre(ConceptParent{"urn:a#B"}));
  for (const char* broken : {"<Class/>", "<u:Class/>", "<owl:Class rdf:resource='a:b'/>",
                             "<owl:Class><owl:p><owl:Class/><owl:Class/></owl:p></owl:Class>"}) {
    EXPECT_REJECTED(read(rdf_xml("", broken)), "a.owl:5: not valid");
  }
}

// The examples of RFC 3986, section 5.4.
TEST_F(Owl, ResolvesRelativeIris) {
  for (const auto& [reference, whole] :
       std::vector<std::pair<std::string, std::string>>{{"g", "a/b/c/g"},
                                                        {"/g", "a/g"},
                                                        {"//g", "g"},
                                                        {"?y", "a/b/c/d;p?y"},
                                                        {"#s", "a/b/c/d;p?q#s"},
                                                        {"", "a/b/c/d;p?q"},
                                                        {".", "a/b/c/"},
                                                        {"../..", "a/"},
                                                        {"../../../g", "a/g"},
                                                        {"..g", "a/b/c/..g"},
                                                        {"g/../h", "a/b/c/h"},
                                                        {"g?y/../x", "a/b/c/g?y/../x"}}) {
    std::string text = turtle_prefixes + "@base <http://a/b/c/d;p?q> . <";
    const Ontology ontology = read(text.append(reference).append("> a owl:Class ."));
    EXPECT_EQ(ontology.module.concepts.at(0).id, "http://" + whole);
  }
}

TEST_F(Owl, DoesNotTellTheSyntaxByALiteral) {
  const std::string body = ":A a owl:Class ; rdfs:comment '''from OBO:\n[Term]\nid: A''' .";
  EXPECT_EQ(read(turtle_prefixes + body).counts.classes, 1);
}

TEST_F(Owl, ReadsAFileAsEditorsSaveIt) {
  const std::string xml = rdf_xml("", "<owl:Class rdf:about=\"http://example.org/a#A\"/>");
  for (const std::string& text : {xml, turtle_prefixes + ":A a owl:Class ."}) {
    std::string windows = "\xEF\xBB\xBF\r\n";
    std::string utf16 = "\xFF\xFE";
    for (const char letter : text) {
      windows += letter == '\n' ? "\r\n" : std::string(1, letter);
      utf16 += {letter, '\0'};
    }
    EXPECT_EQ(read(windows).module, read(text).module);
    EXPECT_EQ(read(utf16).module, read(text).module);
    EXPECT_REJECTED(read(text.substr(0, text.size() - 5)), "not valid");
  }
  EXPECT_EQ(read("# hello\nPREFIX owl: <http://www.w3.org/2002/07/owl#>\n<a:b> a owl:Class .")
                .counts.classes,
            1);
  EXPECT_EQ(read("<a:b> a <http://www.w3.org/2002/07/owl#Class> .").counts.classes, 1);
}

TEST_F(Owl, RefusesOtherSyntaxesByName) {
  for (
      const auto& [text, name] : std::vector<std::pair<std::string, std::string>>{
          {R"(<?xml version="1.0"?><Ontology xmlns="http://www.w3.org/2002/07/owl#"><Declaration/></Ontology>)",
           "OWL/XML"},
          {"Prefix(:=<http://a#>)\nOntology(<http://a>\nDeclaration(Class(:A)))",
           "functional syntax"},
          {"Prefix: : <http://a#>\nOntology: <http://a>\nClass: A", "Manchester syntax"},
          {"format-version: 1.2\n\n[Term]\nid: A:1", "OBO"},
          {R"([{"@id": "http://a#A", "@type": ["http://www.w3.org/2002/07/owl#Class"]}])",
           "JSON-LD"},
          {"<!DOCTYPE html><html></html>", "HTML"},
          {turtle_prefixes, "no ontology and no class"},
          {rdf_xml("", ""), "no ontology and no class"}}) {
    save("a.owl", text);
    EXPECT_REJECTED(read_ontology("a.owl"), name);
    EXPECT_REJECTED(read_concepts("a.owl"), name);
  }
  EXPECT_REJECTED(read(""), "empty");
}

TEST_F(Owl, OpensNoOtherFile) {
  const std::string other = std::filesystem::absolute(save("other.txt", "text"));
  const std::string body =
      "<owl:Class rdf:about=\"http://a#A\"><rdfs:label>&e;</rdfs:label></owl:Class>";
  EXPECT_REJECTED(read(rdf_xml("<!DOCTYPE rdf:RDF [<!ENTITY e SYSTEM \"" + other + "\">]>", body)),
                  "external entity");
  EXPECT_REJECTED(read(rdf_xml("<!DOCTYPE rdf:RDF SYSTEM \"" + other + "\">", body)),
                  "external entity");
  const std::string imported =
      "file://" +
      std::filesystem::absolute(save("b.ttl", turtle_prefixes + ":B a owl:Class .")).string();
  const Ontology importer =
      read(turtle_prefixes + ":a a owl:Ontology ; owl:imports <" + imported + "> .");
  EXPECT_THAT(importer.imports, ElementsAre(imported));
  EXPECT_TRUE(importer.module.concepts.empty());
}

TEST_F(Owl, BoundsEntitiesAndNesting) {
  std::string doctype = "<!DOCTYPE rdf:RDF [<!ENTITY e0 \"0123456789\">";
  for (int level = 1; level < 10; ++level) {
    doctype += "<!ENTITY e" + std::to_string(level) + " \"";
    for (int i = 0; i < 10; ++i) doctype += "&e" + std::to_string(level - 1) + ";";
    doctype += "\">";
  }
  for (const char* body : {"<owl:Class rdf:about=\"a:&e9;\"/>",
                           "<owl:Class><rdfs:label>&e9;</rdfs:label></owl:Class>"}) {
    EXPECT_REJECTED(read(rdf_xml(doctype + "]>", body)), "expand to too much");
  }
  std::string turtle = turtle_prefixes + ":a :b ";
  std::string xml;
  for (int level = 0; level < 100000; ++level) {
    turtle += "[ :b ";
    xml += "<owl:Class><rdfs:subClassOf>";
  }
  EXPECT_REJECTED(read(turtle), "nest more than 1000");
  std::string repeated = "@prefix : <a:" + std::string(1 << 20, 'b') + "> . : : :";
  for (int i = 0; i < 300; ++i) repeated += ", :";
  EXPECT_REJECTED(read(repeated + " ."), "expand to too much");
  EXPECT_REJECTED(read(rdf_xml("", xml)), "nest more than 1000");
}

}  // namespace
}  // namespace credent::test
