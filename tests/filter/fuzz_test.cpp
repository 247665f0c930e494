#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "host/filter/equations/expression.hpp"
#include "host/filter/equations/parser.hpp"
#include "tests/filter/example_systems.hpp"
#include "tests/filter/fuzz_system.hpp"
#include "tests/filter/noise_examples.hpp"
#include "tests/filter/random_equations.hpp"
#include "tests/io/scratch.hpp"

namespace credent {
namespace {

class Fuzzing : public test::InScratchFolder {
 protected:
  std::size_t below(std::size_t count) { return engine_() % count; }

  /// After one to three edits: a cut, a copy of a piece, a word, or any byte.
  std::string mutated(std::string text) {
    static const std::vector<std::string> words{
        "(",     ")",      "[",    "]",    "{", "}",    ",", ": ", "- ", "\n", "\t",   "\"",
        "'",     "&a ",    "*a",   "!",    "#", "~",    "|", ">",  "? ", "^",  "-",    "0",
        "1e308", "1e-320", " * 0", " / x", ".", "not ", "θ", "[]", "{}", "dt", "---\n"};
    for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const std::size_t at = below(text.size());
      const std::size_t kind = below(5);
      if (kind == 0) text.erase(at, 1 + below(12));
      if (kind == 1) text.insert(at, text.substr(below(text.size()), 1 + below(30)));
      if (kind == 2) text.insert(at, words[below(words.size())]);
      if (kind == 3) text[at] = static_cast<char>(engine_());
      const std::size_t digit = text.find_first_of("0123456789", at);
      if (kind == 4 && digit < text.size()) text.replace(digit, 1, words[below(words.size())]);
    }
    return text;
  }

 private:
  std::mt19937_64 engine_{1};
};

TEST_F(Fuzzing, AnEquationIsParsedOrRefusedAtOneOfItsBytes) {
  using namespace equations;
  test::RandomEquations source(2);
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string text = mutated(source.next(3));
    Graph graph;
    const Symbols symbols{{"x", {graph.leaf(Op::state, 0)}},
                          {"y", {graph.leaf(Op::state, 1)}},
                          {"z", {graph.leaf(Op::state, 2)}},
                          {"u", {graph.leaf(Op::value, 0)}}};
    try {
      const Node root = parse_equation(graph, text, symbols).node;
      ASSERT_TRUE(std::isfinite(graph.constant_of(root).value_or(0))) << text;
      ASSERT_EQ(parse_equation(graph, " (" + text + ")\n", symbols).node, root) << text;
      ASSERT_EQ(jacobian(graph, {&root, 1}, 3).size(), 3) << text;
      ++accepted;
    } catch (const SyntaxError& error) {
      ASSERT_LE(error.offset(), text.size()) << text;
    }
  }
  EXPECT_GT(accepted, 500);
}

TEST_F(Fuzzing, ASystemRunsOrIsRefusedAtALineAndColumn) {
  save("lines.json", format_model(test::three_lines()));
  save("map.csv", "1,2\n3,1\n");
  const std::vector<std::string> seeds{test::everything, test::every_family};
  for (const std::string& seed : seeds) ASSERT_TRUE(test::exercise_system(seed));
  int loaded = 0;
  for (int trial = 0; trial < 3'000; ++trial) {
    const std::string text = mutated(seeds[trial % 3 / 2]);
    ASSERT_NO_THROW(loaded += test::exercise_system(text)) << text;
  }
  EXPECT_GT(loaded, 50);
}

}  // namespace
}  // namespace credent
