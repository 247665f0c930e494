#include <gtest/gtest.h>

#include <random>
#include <string>

#include "host/filter/system_file/document.hpp"
#include "host/world/belief/formats.hpp"
#include "tests/support/rejection.hpp"
#include "tests/world/sample_beliefs.hpp"

namespace credent {
namespace {

template <class T>
std::string json_of(const T& value) {
  std::string text;
  JsonWriter json(text);
  write_json(json, value);
  return text;
}

TEST(BeliefFormats, KeepTheFormsOfAnObservation) {
  const char* const text =
      R"({"colour":{"blue":0.1,"red":0.9},"position":{"mean":[1,2],"covariance":[[0.01,0],[0,0.01]]}})";
  EXPECT_EQ(json_of(read_attributes(JsonParser().parse(text))), text);
}

TEST(BeliefFormats, GiveBackEveryBeliefExactly) {
  std::vector<Belief> all = test::every_kind();
  all.push_back(Belief::categorical({{"mean", 1}, {"Variance", 2}, {"a\"\n<b>", 4}}));
  all.push_back(Belief::categorical({{"labels", 1}, {"joint", 1}, {"particles", 1}, {"means", 0}}));
  all.push_back(Belief::gaussian(123456789012345678901.0, 3.3333333333333333e19));
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> uniform;
  const auto random = [&](int rows, int columns) -> Eigen::MatrixXd {
    return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return uniform(engine); });
  };
  for (int d = 1; d <= 14; ++d) {
    const Eigen::MatrixXd root = random(d, d + 1);
    const Eigen::MatrixXd covariance = root.lazyProduct(root.transpose());
    all.push_back(Belief::gaussian(random(d, 1), covariance));
    all.push_back(Belief::mixture(random(3, 1), random(d, 3), covariance.replicate(1, 3)));
    all.push_back(Belief::particles(random(d, 50), random(50, 1)));
  }
  for (const Belief& belief : all) {
    EXPECT_EQ(parse_belief(format_belief(belief)), belief) << format_belief(belief);
    std::string bytes;
    StateWriter writer(bytes);
    save_attributes(writer, {{"a", belief}});
    StateReader reader(bytes);
    EXPECT_EQ(load_attributes(reader), (Attributes{{"a", belief}}));
    StateReader cut(std::string_view(bytes).substr(0, bytes.size() - 1));
    EXPECT_REJECTED(load_attributes(cut), "damaged");
  }
}

TEST(BeliefFormats, AcceptShortForms) {
  EXPECT_EQ(parse_belief(R"("red")"), Belief::label("red"));
  EXPECT_EQ(parse_belief("true"), Belief::label("true"));
  EXPECT_EQ(parse_belief("200"), Belief::gaussian(200, 4));
  EXPECT_EQ(parse_belief("200", {.quantum = {1}}), Belief::gaussian(200, 0.25));
  EXPECT_EQ(parse_belief("[200]", {.deviation = {3}}), Belief::gaussian(200, 9));
  EXPECT_EQ(parse_belief("7", {.labels = {"7", "8"}}), Belief::label("7"));
  EXPECT_EQ(parse_belief("[3, 1]", {.labels = {"b", "a"}}), parse_belief(R"({"a": 25, "b": 75})"));
  const Belief full = parse_belief(R"({"mean": [1, 2], "covariance": [[4, 0], [0, 4]]})");
  for (const std::string spread : {R"("covariance": [4, 0, 0, 4])", R"("covariance": 4)",
                                   R"("variance": [4, 4])", R"("deviation": 2)"}) {
    EXPECT_EQ(parse_belief("{" + spread + R"(, "mean": [1, 2]})"), full);
  }
}

TEST(BeliefFormats, NameTheAttributeAndTheFault) {
  const Scheme scheme = parse_scheme(
      "size: {unit: m, range: [0, 1]}\nplace: {quantum: [1, 1]}\nkind: {labels: [a, b]}");
  const std::pair<std::string, const char*> cases[] = {
      {R"("x": {})", "attribute \"x\": a belief has from 1 to 1024 labels"},
      {R"("x": {"red": -0.1})", "the probability of \"red\" is -0.1"},
      {R"("x": {"red": "high"})", "attribute \"x\": \"red\": expected the probability"},
      {R"("x": "")", "a label has from 1 to 256 bytes"},
      {R"("x": ["red"])", "attribute \"x\": expected a number"},
      {R"("x": 1e31)", "from -1e30 to 1e30"},
      {R"("x": {"Mean": 3, "Variance": 1})", "unknown key \"Mean\""},
      {R"("x": {"value": 3, "std": 1})", "the keys are mean, covariance"},
      {R"("x": {"covariance": [[1]]})", "\"mean\" is missing"},
      {R"("x": {"mean": 1, "variance": 0})", "as plain numbers"},
      {R"("x": {"mean": 1, "deviation": -1})", "must be above 0"},
      {R"("x": {"mean": [1, 2], "covariance": [[1]]})", "has 1 rows, but the mean has 2"},
      {R"("x": {"mean": [1, 2], "covariance": [[1, 2], [2, 1]]})", "not positive definite"},
      {R"("x": {"mean": [1, 2], "covariance": [[1, 0.5], [0, 1]]})", "not symmetric"},
      {R"("x": {"means": [1, 2], "covariances": [1]})", "one for each of the 2 means"},
      {R"("x": {"particles": [[1, 2], [3]]})", "expected 2 numbers, not 1"},
      {R"("x": {"particles": [1, 2], "weights": [0, 0]})", "every particle has weight 0"},
      {R"("x": {"joint": {"a": {"probability": 1, "value": "b"}}})", "must be over numbers"},
      {R"("size": 250)", "250 is outside the scheme's range from 0 to 1 m"},
      {R"("size": "large")", "the scheme declares numbers"},
      {R"("place": [1, 2, 3])", "declares 2 dimensions, but the value has 3"},
      {R"("kind": {"mean": 1, "variance": 1})", "the scheme declares labels"}};
  JsonParser parser;
  for (const auto& item : cases) {
    EXPECT_REJECTED(read_attributes(parser.parse("{" + item.first + "}"), scheme), item.second);
  }
  EXPECT_REJECTED(Belief::particles(Eigen::MatrixXd::Zero(1, 4097)), "from 1 to 4096 particles");
}

TEST(SchemeFormats, ReadYamlAsItIsSavedAndGiveItBackAsJson) {
  const Scheme scheme = parse_scheme(
      "\uFEFF# kitchen\r\nposition:\r\n  unit: m\r\n  range: [[\u22121, 4], [0, +3]]\r\n"
      "  quantum: 5e-2\r\n\r\n  process_noise: [.1, 0.2]\r\n"
      "open: {labels: [True, false, '007', 8], change_rate: 0.5}\r\nmass:\r\n");
  EXPECT_EQ(scheme["position"], (AttributeScheme{.unit = "m",
                                                 .lower = {-1, 0},
                                                 .upper = {4, 3},
                                                 .quantum = {0.05},
                                                 .process_noise = {0.1, 0.2}}));
  EXPECT_THAT(scheme["open"].labels, testing::ElementsAre("true", "false", "007", "8"));
  EXPECT_EQ(scheme["mass"], scheme["undeclared"]);
  EXPECT_EQ(read_scheme(JsonParser().parse(json_of(scheme))), scheme);
  EXPECT_EQ(parse_scheme(json_of(scheme)), scheme);
}

TEST(SchemeFormats, NameThePlaceOfAFault) {
  EXPECT_REJECTED(parse_scheme("a: {}\nb: {quantum: 0}", "s.yaml"),
                  "s.yaml:2:4: attribute \"b\": \"quantum\" is 0");
  EXPECT_REJECTED(parse_scheme("a: {units: m}"), "unknown key \"units\"");
  EXPECT_REJECTED(parse_scheme("a: {range: [3, 1]}"), "the lower end comes first");
  EXPECT_REJECTED(parse_scheme("a: {range: 3}"), "expected [lower, upper]");
  EXPECT_REJECTED(parse_scheme("a: {quantum: [1, 1], deviation: [1, 1, 1]}"), "has 2 entries");
  EXPECT_REJECTED(parse_scheme("[a, b]"), "expected a mapping");
}

TEST(SchemeFormats, ReadTasksAndAttributesFromYaml) {
  const system_file::Source source{
      "w.yaml",
      "task: {attributes: {colour: 2, size: {minimum: 0.5}}, threshold: 0.7}\n"
      "cup: {size: {mean: 2, deviation: 3}, colour: red, code: '12'}\nbad: {size: {mean: x}}"};
  const system_file::Entry root = system_file::read_document(source);
  const Task task = read_task(root.at("task"));
  EXPECT_EQ(task, (Task{{{"colour", 2}, {"size", 1, 0.5}}, 0.7}));
  EXPECT_EQ(read_task(JsonParser().parse(json_of(task))), task);
  const Attributes cup = read_attributes(root.at("cup"));
  EXPECT_EQ(cup, (Attributes{{"code", Belief::label("12")},
                             {"colour", Belief::label("red")},
                             {"size", Belief::gaussian(2, 9)}}));
  EXPECT_REJECTED(read_attributes(root.at("bad")), "w.yaml:3:13: attribute \"size\": \"mean\"");
  JsonParser parser;
  const JsonValue& group = parser.parse(json_of(assess({{4, 1, assess(cup, {}, task)}})));
  EXPECT_EQ(group.at("next").items[0].at("attribute").as_string(), "size");
  EXPECT_EQ(group.at("representatives").items[0].at("id").as_integer(), 4);
}

}  // namespace
}  // namespace credent
