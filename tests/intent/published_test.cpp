// BIF, XMLBIF and Hugin files, and Graphviz.

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "credent/intent/network_file.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const std::string lawn = R"(network lawn { }
variable rain { type discrete [ 2 ] { no, yes }; }
variable grass { type discrete [ 3 ] { dry, damp, wet }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( grass | rain ) { (no) 0.7, 0.2, 0.1; (yes) 0.0, 0.4, 0.6; }
)";

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

void expect_same_tables(const Network& actual, const Network& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (int node = 0; node < expected.size(); ++node) {
    const int twin = actual.node(expected.name(node));
    EXPECT_EQ(actual.domain(twin).states, expected.domain(node).states);
    EXPECT_THAT(actual.table(twin), Pointwise(DoubleNear(1e-15), expected.table(node)));
  }
}

TEST(PublishedNetwork, ReadsEverySpellingOfOneNetwork) {
  for (const std::string& text :
       {edited(lawn, "(no) 0.7, 0.2, 0.1; (yes) 0.0, 0.4, 0.6;",
               "(yes) 0 .4 6e-1;\r\n(no) .7 .2 .1;"),
        edited(lawn, "(no) 0.7", "default 0.7"), edited(lawn, "0.7, 0.2,", "0.7 | 0.2|"),
        "\uFEFFA network about a lawn\n/* variable x {\n*/ // probability (\n" + lawn,
        edited(lawn, "network lawn { }",
               "Network \"a lawn\" { property url = http://a.b/{c} \"d;e\" 5\" ;\n}"),
        std::string(R"bif(probability ( "grass" "rain" ) { table 0.7 0 0.2 0.4 0.1 0.6 ; }
              variable "rain" { type discrete[2] { "no" "yes" }; property "position = (1, 2)" ; }
              variable "grass" { type discrete[3] { "dry" "damp" "wet" }; }
              probability ( "rain" ) { table 0.8 0.2 ; })bif"),
        std::string(R"(% a comment
              net { node_size = (80 40); HR_Desc = "50%; a \"b\""; }
              node rain { label = ""; states = ("no" "yes"); }
              discrete node grass { states = ("dry" "damp" "wet"); position = (1 2); }
              potential (grass | rain) { data = ((0.7 0.2 0.1) % rain=no
                                                 (0 0.4 0.6)); experience = (1 1); }
              potential (rain |) { data = (0.8 0.2); })"),
        std::string(R"(
              <?xml version="1.0" encoding="US-ASCII"?><!-- a comment -->
              <!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
              <BIF VERSION="0.3"><NETWORK><NAME>lawn</NAME>
              <VARIABLE TYPE="nature"><NAME>rain</NAME><OUTCOME>no</OUTCOME><OUTCOME> yes </OUTCOME></VARIABLE>
              <variable><name>grass</name><outcome>dry</outcome><outcome>d&#97;mp</outcome><outcome>wet</outcome></variable>
              <DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN><TABLE>0.7 0.2 0.1 <!-- yes -->
                0 0.4 0.6</TABLE></DEFINITION>
              <DEFINITION><FOR>rain</FOR><TABLE>0.8 0.2</TABLE></DEFINITION></NETWORK></BIF>)")}) {
    SCOPED_TRACE(text);
    expect_same_tables(parse_network(text), parse_network(lawn));
  }
}

TEST(PublishedNetwork, KeepsOddStateNamesThroughBif) {
  const Network network = parse_network(
      "variable a { type discrete [ 8 ] { <5, >=7.5, Asy/Patch, 12+, very low, [0,5), f(x), "
      "gr\xFCn }; }\n"
      "variable b { type discrete [ 2 ] { 0, 1 }; }\n"
      "probability ( a ) { table 1, 0, 0, 0, 0, 0, 0, 0; }\n"
      "probability ( b | a ) { default 1, 0; (very low) 0, 1; ([0,5)) 0, 1; (f(x)) 0, 1; }\n");
  EXPECT_THAT(network.domain(0).states, ElementsAre("<5", ">=7.5", "Asy/Patch", "12+", "very low",
                                                    "[0,5)", "f(x)", "gr\uFFFDn"));
  EXPECT_THAT(network.table(1), ElementsAre(1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0));
  expect_same_tables(parse_network(format_network(network, NetworkFormat::bif)), network);
}

TEST(PublishedNetwork, ReadsHuginAsGenieAndAgrumWriteIt) {
  const Network network = parse_network(R"(/// Produced by Genie Software
net { name = unnamed; }
/* a block */
node c { states = ([0;1.5[ [1.5;3] ); label = "http://c"; } % a remark
potential (c |) { data = (0.25 0.75); }
)",
                                        "c.net");
  EXPECT_THAT(network.domain(0).states, ElementsAre("[0;1.5[", "[1.5;3]"));
  EXPECT_THAT(network.table(0), ElementsAre(0.25, 0.75));
}

TEST(PublishedNetwork, ReadsXmlInTheEncodingThatItDeclares) {
  const Network network = parse_network(
      "<?xml version='1.0' encoding='ISO-8859-1'?><BIF VERSION='0.3'><NETWORK><VARIABLE>"
      "<NAME>a</NAME><OUTCOME>gr\xFCn</OUTCOME><OUTCOME>rot</OUTCOME></VARIABLE>"
      "<DEFINITION><FOR>a</FOR><TABLE>1 0</TABLE></DEFINITION></NETWORK></BIF>");
  EXPECT_THAT(network.domain(0).states, ElementsAre("grün", "rot"));
}

TEST(PublishedNetwork, NamesTheNodeAtFault) {
  const auto with = [](const std::string& from, const std::string& to) {
    return parse_network(edited(lawn, from, to), "lawn.bif");
  };
  EXPECT_REJECTED(with("(yes)", "(maybe)"),
                  "lawn.bif:5:52: node \"grass\": its parent \"rain\" has no state \"maybe\"");
  EXPECT_REJECTED(with("0.6", "0.5"), "lawn.bif: node \"grass\": the row for \"yes\" sums to 0.9");
  EXPECT_REJECTED(with("(no) 0.7, 0.2, 0.1;", ""), "node \"grass\": the row for \"no\" is missing");
  EXPECT_REJECTED(with("(yes)", "(no)"), "is given twice");
  EXPECT_REJECTED(with("0.4, ", ""), "node \"grass\": expected 3 probabilities, not 2");
  EXPECT_REJECTED(with("0.4", "0.4x"), "is not a probability");
  EXPECT_REJECTED(with("| rain", "| snow"), "\"snow\" is not declared");
  EXPECT_REJECTED(with("[ 3 ]", "[ 4 ]"), "node \"grass\": it lists 3 states");
  EXPECT_REJECTED(with("( rain ) { table", "( rain | grass ) { default"), "cycle");
  EXPECT_REJECTED(parse_network("net {}\ncontinuous node x {}"), "node \"x\": only discrete");
  EXPECT_REJECTED(parse_network("<html></html>"), "no XMLBIF");
}

TEST(PublishedNetwork, RefusesAFileThatIsCutShort) {
  for (std::size_t size = 0; size + 1 < lawn.size(); ++size) {
    EXPECT_THROW((void)parse_network(lawn.substr(0, size)), InvalidArgument) << size;
  }
}

TEST(PublishedNetwork, AgreesAcrossFormatsOnRealFiles) {
  const char* data = std::getenv("CREDENT_DATA");
  if (data == nullptr) GTEST_SKIP() << "CREDENT_DATA is not set";
  const std::string folder = std::string(data) + "/intent/networks/";
  const Network alarm = read_network(folder + "alarm.bif");
  expect_same_tables(read_network(folder + "alarm.net"), alarm);
  expect_same_tables(read_network(folder + "alarm.xmlbif"), alarm);
  for (const char* name : {"asia", "andes", "hepar2", "kitchen611", "munin1", "win95pts"}) {
    const Network network = read_network(folder + name + ".bif");
    expect_same_tables(parse_network(format_network(network, NetworkFormat::bif)), network);
  }
}

TEST(Graphviz, KeepsNamesAsText) {
  const Network network = parse_network(
      R"(variable "a\"]&lt;\\N" { type discrete [1] {s}; } probability ("a\"]&lt;\\N") { table 1; })");
  EXPECT_THAT(format_network(network, NetworkFormat::graphviz),
              HasSubstr(R"(n0 [label="a\"]&amp;lt;\\N", shape=box])"));
  EXPECT_THAT(format_network(parse_network(lawn), NetworkFormat::graphviz), HasSubstr("n0 -> n1;"));
}

}  // namespace
}  // namespace credent
