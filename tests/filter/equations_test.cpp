#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "host/filter/equations/expression.hpp"
#include "host/filter/equations/parser.hpp"
#include "host/filter/equations/scalar_program.hpp"

namespace credent::equations {
namespace {

using testing::HasSubstr;

/// Equations of the states x and y, and of the value speed.
class Equations : public testing::Test {
 protected:
  Node parse(const std::string& text) { return parse_equation(graph_, text, symbols_).node; }

  double value_of(Node node, double x, double y) {
    ScalarProgram program(graph_, {&node, 1});
    const std::array state{x, y};
    const double speed = 0.25;
    double result = 0;
    program.set_values(&speed, &result);
    program.set_state(state.data(), &result);
    return result;
  }

  /// As "offset: message".
  std::string error_of(const std::string& text) {
    try {
      parse(text);
    } catch (const SyntaxError& error) {
      return std::to_string(error.offset()) + ": " + error.what();
    }
    return "accepted";
  }

  int instructions_of(const std::string& text) {
    const Node root = parse(text);
    return static_cast<int>(
        std::ranges::count_if(schedule(graph_, {&root, 1}), [&](const Step& step) {
          return graph_.varies(step.node) && step.operation.op != Op::state;
        }));
  }

  Graph graph_;
  Symbols symbols_{{"x", {graph_.leaf(Op::state, 0)}},
                   {"y", {graph_.leaf(Op::state, 1)}},
                   {"θ", {graph_.leaf(Op::state, 1)}},
                   {"speed", {graph_.leaf(Op::value, 0)}}};
};

std::vector<std::pair<std::string, double>> formulas_at(double x, double y) {
  return {{"x + y * 2 - 1 / x", x + y * 2 - 1 / x},
          {"x - y - 1", x - y - 1},
          {"x / y / 2", x / y / 2},
          {"-x^2 + 2^-y", -x * x + std::pow(2, -y)},
          {"2^x**y", std::pow(2, std::pow(x, y))},
          {"x^5 + y^-2 + x^0.5 + x^0", std::pow(x, 5) + 1 / (y * y) + std::sqrt(x) + 1},
          {"1.5e-1 * .5 * +θ - -speed", 0.075 * y + 0.25},
          {"x * y - speed", x * y - 0.25},
          {"sin(x) * cos(y) + tan(x)", std::sin(x) * std::cos(y) + std::tan(x)},
          {"asin(x) + 2 * acos(x) + atan(y)", std::asin(x) + 2 * std::acos(x) + std::atan(y)},
          {"sinh(x) + cosh(y) * tanh(x)", std::sinh(x) + std::cosh(y) * std::tanh(x)},
          {"exp(x) * log(y) + log10(y) + erf(x)",
           std::exp(x) * std::log(y) + std::log10(y) + std::erf(x)},
          {"atan2(-y, x) + hypot(x, y, 2)", std::atan2(-y, x) + std::hypot(x, y, 2.0)},
          {"pow(y, x) + sqrt(y)", std::pow(y, x) + std::sqrt(y)},
          {"abs(x - y) * sign(-x) + floor(y)", x - y + 1},
          {"min(y, x, 3) + 2 * max(x, 1, y)", x + 2 * y},
          {"mod(-y, 1) + clamp(y, 0, 1) + clamp(x, 0, 1)", 2 - y + 1 + x},
          {"wrap(3 * y)", 3 * y - 2 * std::numbers::pi},
          {"if(x < y, x * x, y) + if(x >= y, 1, y)", x * x + y},
          {"(0 < x < y) + 2 * (0 < y < x) + 4 * (x != y) + 8 * (x == y) + 16 * (x <= x)", 21},
          {"(x > y or y) + 2 * (x and not y) + 4 * (not not x)", 5}};
}

TEST_F(Equations, ComputeWhatTheySay) {
  for (const auto& [text, expected] : formulas_at(0.3, 1.7)) {
    // A few roundings of numbers below 30.
    EXPECT_NEAR(value_of(parse(text), 0.3, 1.7), expected, 1e-14) << text;
  }
}

TEST_F(Equations, HaveTheDerivativesOfCentralDifferences) {
  constexpr double h = 1e-6;
  for (const auto& [text, expected] : formulas_at(0.3, 1.7)) {
    const Node root = parse(text);
    const std::vector<Node> slopes = jacobian(graph_, {&root, 1}, 2);
    // Differences err by rounding over h, and h² times a third derivative of up to 1e3.
    EXPECT_NEAR(value_of(slopes[0], 0.3, 1.7),
                (value_of(root, 0.3 + h, 1.7) - value_of(root, 0.3 - h, 1.7)) / (2 * h), 1e-8)
        << text;
    EXPECT_NEAR(value_of(slopes[1], 0.3, 1.7),
                (value_of(root, 0.3, 1.7 + h) - value_of(root, 0.3, 1.7 - h)) / (2 * h), 1e-8)
        << text;
  }
}

TEST_F(Equations, HaveFiniteDerivativesOnTopOfALandmark) {
  const Node root = parse("hypot(x, y) + atan2(y, x)");
  for (const Node slope : jacobian(graph_, {&root, 1}, 2)) EXPECT_EQ(value_of(slope, 0, 0), 0);
}

TEST_F(Equations, AreFoldedSharedFusedAndHoisted) {
  EXPECT_EQ(parse("2 * (3 + 4) + 0 * x"), graph_.constant(14));
  EXPECT_EQ(parse("x * y + 1"), parse("1 + y * x"));
  EXPECT_EQ(instructions_of("sin(x * y) / sin(y * x)"), 3);
  EXPECT_EQ(instructions_of("x + y * speed"), 1);
  EXPECT_EQ(instructions_of("x + 8 * cos(1.2 * speed)"), 1);
}

TEST_F(Equations, KnowWhetherTheyAreAffine) {
  EXPECT_EQ(graph_.dependence(parse("sin(speed)")), Dependence::none);
  EXPECT_EQ(graph_.dependence(parse("if(speed, x / speed, 1 - y * cos(speed))")),
            Dependence::affine);
  for (const char* text : {"x * y", "1 / x", "floor(x)", "if(x, 1, 2)"}) {
    EXPECT_EQ(graph_.dependence(parse(text)), Dependence::nonlinear) << text;
  }
}

TEST_F(Equations, SayWhereAndWhatIsWrong) {
  EXPECT_EQ(error_of("x + sped"), R"(4: unknown name "sped"; did you mean "speed"?)");
  EXPECT_EQ(error_of("X"), R"(0: unknown name "X"; did you mean "x"?)");
  EXPECT_EQ(error_of("z"), R"(0: unknown name "z")");
  EXPECT_EQ(error_of("1 + sqtr(x)"), R"(4: unknown function "sqtr"; did you mean "sqrt"?)");
  EXPECT_THAT(error_of("np.arctan2(y, x)"), HasSubstr(R"(did you mean "atan2"?)"));
  EXPECT_THAT(error_of("x(1 + y)"), HasSubstr("write * to multiply"));
  EXPECT_EQ(error_of("2x"), R"(1: expected an operator, not "x")");
  EXPECT_EQ(error_of("atan2(x)"), "0: atan2 takes 2 arguments, not 1");
  EXPECT_THAT(error_of("x * hypot(x"), HasSubstr(R"(9: this "(" is not closed)"));
  EXPECT_THAT(error_of("x +"), HasSubstr("3: the equation ends"));
  EXPECT_THAT(error_of(""), HasSubstr("0: the equation ends"));
  EXPECT_EQ(error_of("x / (1 - 1)"), "4: division by zero");
  EXPECT_EQ(error_of("x + sqrt(-1) "), R"-(4: "sqrt(-1)" is not a finite number)-");
  EXPECT_THAT(error_of("1e999"), HasSubstr("no number that float64 holds"));
}

TEST_F(Equations, MayBeUndefinedWhereAConstantRulesThemOut) {
  EXPECT_EQ(parse("if(0 > 0, x / 0 + log(0), y)"), parse("y"));
  EXPECT_EQ(parse("(0 and x / 0) + (1 or sqrt(-1))"), Graph::one);
  EXPECT_EQ(error_of("if(0, x, y / 0)"), "13: division by zero");
}

TEST_F(Equations, HaveLimits) {
  EXPECT_EQ(error_of(std::string(99, '(') + "x" + std::string(99, ')')), "accepted");
  for (const char letter : {'(', '-'}) {
    EXPECT_THAT(error_of(std::string(10'000, letter) + "x"), HasSubstr("nests more than 100 deep"));
  }
  EXPECT_THAT(error_of(std::string(20'001, ' ')), HasSubstr("longer than 20000 bytes"));

  std::string sum = "x";
  for (int i = 0; i < 9'000; ++i) sum += "+y";
  const Node root = parse(sum);
  EXPECT_EQ(value_of(jacobian(graph_, {&root, 1}, 2)[1], 0, 0), 9'000);
}

}  // namespace
}  // namespace credent::equations
