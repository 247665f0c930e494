#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "credent/core/error.hpp"
#include "host/filter/program.hpp"

namespace credent::equations {

inline constexpr std::size_t max_equation_bytes = 20'000;
inline constexpr int max_nesting = 100;

/// What an expression mentions, even where that cancels: a set of bits.
enum Mention : unsigned {
  mentions_state = 1,
  mentions_time = 2,
  mentions_dt = 4,
  mentions_control = 8,
  /// A column that is no control, or a landmark's field.
  mentions_row = 16,
  mentions_anything = 31
};

struct Symbol {
  Node node = no_node;
  unsigned mentions = 0;
};

using Symbols = std::map<std::string, Symbol, std::less<>>;

class SyntaxError : public InvalidArgument {
 public:
  SyntaxError(std::size_t offset, const std::string& message)
      : InvalidArgument(message), offset_(offset) {}
  /// Where in the equation, in bytes.
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// Where an equation stands, and which names it may use there.
struct Usage {
  unsigned allowed = mentions_anything;
  /// Follows `"name" cannot be used here: `.
  std::string_view rule;
};

/// Adds the expression in `text` to `graph`. Throws SyntaxError, also for a constant part that is
/// no finite number.
[[nodiscard]] Symbol parse_equation(Graph& graph, std::string_view text, const Symbols& symbols,
                                    const Usage& usage = {});

/// Whether equations can refer to `text`: letters, digits and underscores, and no operator.
[[nodiscard]] bool is_name(std::string_view text);

/// `; did you mean "x"?` with the closest of `names`, or nothing if none is close.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string> names);

}  // namespace credent::equations
