#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace credent::test {

/// Equations of x, y, z and u that stay within every function's domain.
class RandomEquations {
 public:
  explicit RandomEquations(std::uint64_t seed) : engine_(seed) {}

  std::string next(int depth) {
    // Each # is an operand, and @ repeats the last one.
    static const std::vector<std::string> forms{"# + #",
                                                "# - #",
                                                "# * #",
                                                "# * # + #",
                                                "# - # * #",
                                                "# * @",
                                                "-#",
                                                "# / (1 + #^2)",
                                                "# / 3",
                                                "u * #",
                                                "sin(#)",
                                                "cos(#) * @",
                                                "tanh(#)",
                                                "atan(#)",
                                                "erf(#)",
                                                "exp(-abs(#))",
                                                "log(2 + abs(#))",
                                                "hypot(#, #, 1)",
                                                "min(#, #)",
                                                "max(#, #)",
                                                "clamp(#, -1, 2)",
                                                "if(# < # + 0.123, #, #)",
                                                "if(u > 0, #, #)",
                                                "if(u - 0.7, # / (u - 0.7), #)",
                                                "if(# > 0.123, log(@), #)",
                                                "floor(# + 0.123)",
                                                "wrap(#)",
                                                "mod(#, 3.21)",
                                                "atan2(#, 1 + #^2)"};
    static const std::vector<std::string> leaves{"x", "y", "z",   "x", "y",
                                                 "z", "u", "0.5", "2", "1"};
    if (depth == 0 || engine_() % 8 == 0) return leaves[engine_() % leaves.size()];
    std::string text = "(";
    std::string operand;
    for (const char letter : forms[engine_() % forms.size()]) {
      if (letter == '#') operand = next(depth - 1);
      text += letter == '#' || letter == '@' ? operand : std::string(1, letter);
    }
    return text + ")";
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace credent::test
