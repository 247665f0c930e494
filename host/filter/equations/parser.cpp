#include "host/filter/equations/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "credent/io/column_names.hpp"
#include "host/filter/equations/expression.hpp"
#include "host/io/cell.hpp"

namespace credent::equations {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Every byte of a non-ASCII character counts as a letter, so that θ is a name.
bool starts_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

bool continues_name(char letter) { return starts_name(letter) || is_digit(letter); }

/// Insertions, deletions, replacements and swaps of neighbours; letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](char x, char y) { return x == y || (starts_name(x) && (x ^ y) == 0x20); };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + !same(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

using Arguments = std::span<const Expression>;

struct Function {
  const char* name;
  std::size_t arguments;
  /// Whether it takes more as well.
  bool variadic;
  Expression (*build)(Arguments);
};

template <Op op>
Expression unary_function(Arguments x) {
  return apply(op, x[0]);
}

template <Op op>
Expression folded_function(Arguments x) {
  return std::accumulate(x.begin() + 1, x.end(), x[0],
                         [](Expression a, Expression b) { return apply(op, a, b); });
}

Expression length_function(Arguments x) {
  Expression sum = x[0].constant(0);
  for (const Expression& term : x) sum = sum + term * term;
  return apply(Op::sqrt, sum);
}

constexpr Function functions[] = {
    {"abs", 1, false, unary_function<Op::abs>},
    {"floor", 1, false, unary_function<Op::floor>},
    {"wrap", 1, false, unary_function<Op::wrap>},
    {"sqrt", 1, false, unary_function<Op::sqrt>},
    {"exp", 1, false, unary_function<Op::exp>},
    {"log", 1, false, unary_function<Op::log>},
    {"sin", 1, false, unary_function<Op::sin>},
    {"cos", 1, false, unary_function<Op::cos>},
    {"tan", 1, false, unary_function<Op::tan>},
    {"asin", 1, false, unary_function<Op::asin>},
    {"acos", 1, false, unary_function<Op::acos>},
    {"atan", 1, false, unary_function<Op::atan>},
    {"sinh", 1, false, unary_function<Op::sinh>},
    {"cosh", 1, false, unary_function<Op::cosh>},
    {"tanh", 1, false, unary_function<Op::tanh>},
    {"erf", 1, false, unary_function<Op::erf>},
    {"atan2", 2, false, folded_function<Op::atan2>},
    {"pow", 2, false, folded_function<Op::pow>},
    {"min", 2, true, folded_function<Op::min>},
    {"max", 2, true, folded_function<Op::max>},
    {"hypot", 2, true, length_function},
    {"log10", 1, false, [](Arguments x) { return apply(Op::log, x[0]) / std::numbers::ln10; }},
    {"sign", 1, false, [](Arguments x) { return (0 < x[0]) - (x[0] < 0); }},
    {"mod", 2, false, [](Arguments x) { return x[0] - x[1] * apply(Op::floor, x[0] / x[1]); }},
    {"if", 3, false, [](Arguments x) { return select(x[0], x[1], x[2]); }},
    {"clamp", 3, false,
     [](Arguments x) { return apply(Op::min, x[2], apply(Op::max, x[1], x[0])); }}};

/// Recursive descent, from the loosest operator to the tightest.
class Parser {
 public:
  Parser(Graph& graph, std::string_view text, const Symbols& symbols, const Usage& usage)
      : zero_{&graph, Graph::zero}, text_(text), symbols_(symbols), usage_(usage) {}

  Symbol parse() {
    const Expression result = disjunction();
    if (skip_blanks() < text_.size()) unexpected("an operator");
    return {result.node, mentions_};
  }

 private:
  std::size_t skip_blanks() {
    offset_ = std::min(text_.find_first_not_of(" \t\r\n", offset_), text_.size());
    return offset_;
  }

  /// The next name, number or character.
  std::string_view word() {
    std::size_t end = skip_blanks();
    while (end < text_.size() && (continues_name(text_[end]) || text_[end] == '.')) ++end;
    return text_.substr(offset_, std::max<std::size_t>(end - offset_, 1));
  }

  bool take(std::string_view token) {
    const bool found =
        starts_name(token[0]) ? word() == token : text_.substr(skip_blanks()).starts_with(token);
    if (found) offset_ += token.size();
    return found;
  }

  [[noreturn]] void unexpected(std::string_view expected) {
    const std::string_view found = word();
    if (found.empty()) {
      throw SyntaxError(offset_, fmt::format("the equation ends where {} should follow", expected));
    }
    throw SyntaxError(offset_, fmt::format("expected {}, not {}", expected, io::quote(found)));
  }

  /// `result`, which the text from `start` on gave, unless it is a constant and no number.
  Expression checked(std::size_t start, Expression result) const {
    if (!unreached_ && !std::isfinite(zero_.graph->constant_of(result.node).value_or(0))) {
      const std::string_view part = text_.substr(start, offset_ - start);
      throw SyntaxError(start,
                        fmt::format("{} is not a finite number",
                                    io::quote(part.substr(0, part.find_last_not_of(' ') + 1))));
    }
    return result;
  }

  [[nodiscard]] Expression is_false(Expression a) const { return apply(Op::equal, a, zero_); }
  [[nodiscard]] Expression is_true(Expression a) const { return 1 - is_false(a); }

  /// Parses what counts only where `condition` is `wanted`. Under a constant that never is, it may
  /// divide by zero, as in if(k > 0, x / k, 0).
  Expression guarded(Expression condition, bool wanted, Expression (Parser::*rule)()) {
    const std::optional<double> known = zero_.graph->constant_of(condition.node);
    const bool before = std::exchange(unreached_, unreached_ || (known && (*known != 0) != wanted));
    const Expression result = (this->*rule)();
    unreached_ = before;
    return result;
  }

  Expression disjunction() {
    Expression left = conjunction();
    while (take("or")) {
      left = select(left, zero_.constant(1), is_true(guarded(left, false, &Parser::conjunction)));
    }
    return left;
  }

  Expression conjunction() {
    Expression left = negation();
    while (take("and")) {
      left = select(left, is_true(guarded(left, true, &Parser::negation)), zero_);
    }
    return left;
  }

  Expression negation() {
    int count = 0;
    while (take("not")) ++count;
    const Expression operand = comparison();
    if (count == 0) return operand;
    return count % 2 == 1 ? is_false(operand) : is_true(operand);
  }

  /// As in mathematics, a < b < c means both.
  Expression comparison() {
    Expression left = sum();
    Expression all = zero_.constant(1);
    for (bool first = true;; first = false) {
      constexpr std::string_view tokens[] = {"<=", ">=", "==", "!=", "<", ">"};
      const auto* token = std::find_if(std::begin(tokens), std::end(tokens),
                                       [&](std::string_view next) { return take(next); });
      if (token == std::end(tokens)) return first ? left : all;
      const Expression right = sum();
      const char sign = token->front();
      const Op order = token->size() == 1 ? Op::less : Op::less_equal;
      if (sign == '<') all = all * apply(order, left, right);
      if (sign == '>') all = all * apply(order, right, left);
      if (sign == '=') all = all * apply(Op::equal, left, right);
      if (sign == '!') all = all * (1 - apply(Op::equal, left, right));
      left = right;
    }
  }

  Expression sum() {
    const std::size_t start = skip_blanks();
    for (Expression left = product();; left = checked(start, left)) {
      if (take("+")) {
        left = left + product();
      } else if (take("-")) {
        left = left - product();
      } else {
        return left;
      }
    }
  }

  Expression product() {
    const std::size_t start = skip_blanks();
    for (Expression left = signed_power();; left = checked(start, left)) {
      if (take("*")) {
        left = left * signed_power();
      } else if (take("/")) {
        const std::size_t divisor_start = skip_blanks();
        const Expression divisor = signed_power();
        if (divisor.node == Graph::zero && !unreached_)
          throw SyntaxError(divisor_start, "division by zero");
        left = left / divisor;
      } else {
        return left;
      }
    }
  }

  /// Every recursion passes through here. -a^b is -(a^b), and a^b^c is a^(b^c).
  Expression signed_power() {
    const std::size_t start = skip_blanks();
    if (++depth_ > max_nesting) {
      throw SyntaxError(start, fmt::format("the equation nests more than {} deep; name its parts "
                                           "under \"define\"",
                                           max_nesting));
    }
    Expression result;
    if (take("-")) {
      result = -signed_power();
    } else if (take("+")) {
      result = signed_power();
    } else {
      result = atom();
      if (take("^") || take("**")) result = apply(Op::pow, result, signed_power());
    }
    --depth_;
    return checked(start, result);
  }

  void close(std::size_t opening) {
    if (take(")")) return;
    if (offset_ < text_.size()) unexpected("an operator or \")\"");
    throw SyntaxError(opening,
                      "this \"(\" is not closed; inside [...] or {...}, put quotes around an "
                      "equation that has a comma");
  }

  Expression atom() {
    const std::size_t start = skip_blanks();
    if (take("(")) {
      const Expression inner = disjunction();
      close(start);
      return inner;
    }
    const std::string_view name = word();
    if (!name.empty() && (is_digit(name[0]) || name[0] == '.')) return number();
    if (name.empty() || !starts_name(name[0])) unexpected("a number, a name or \"(\"");
    offset_ += name.size();
    return take("(") ? call(start, name) : symbol(start, name);
  }

  Expression number() {
    double value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + offset_, text_.data() + text_.size(), value);
    if (error != std::errc{}) {
      throw SyntaxError(offset_,
                        fmt::format("{} is no number that float64 holds", io::quote(word())));
    }
    offset_ = end - text_.data();
    return zero_.constant(value);
  }

  /// A landmark's field may come from a table, whose names match in any letter case. Throws for any
  /// other name.
  [[nodiscard]] std::string respelled(std::size_t start, std::string_view name) const {
    const std::string_view set = name.substr(0, name.find('.') + 1);
    std::vector<std::string> names;
    for (auto entry = symbols_.lower_bound(set);
         entry != symbols_.end() && entry->first.starts_with(set); ++entry) {
      names.push_back(entry->first);
    }
    const bool is_field = !set.empty() && !names.empty();
    if (is_field) {
      if (const auto place = find_column(names, name, "the landmarks")) return names[*place];
    } else if (!set.empty()) {
      for (const auto& entry : symbols_) names.push_back(entry.first);
    }
    throw SyntaxError(start, fmt::format("unknown name {}{}", io::quote(name),
                                         is_field ? "; the fields are " + list_names(names)
                                                  : suggestion(name, names)));
  }

  Expression symbol(std::size_t start, std::string_view name) {
    auto found = symbols_.find(name);
    if (found == symbols_.end()) found = symbols_.find(respelled(start, name));
    if ((found->second.mentions & ~usage_.allowed) != 0) {
      throw SyntaxError(start,
                        fmt::format("{} cannot be used here: {}", io::quote(name), usage_.rule));
    }
    mentions_ |= found->second.mentions;
    return zero_.at(found->second.node);
  }

  Expression call(std::size_t start, std::string_view name) {
    const std::size_t opening = offset_ - 1;
    const auto* function = std::find_if(std::begin(functions), std::end(functions),
                                        [&](const Function& known) { return known.name == name; });
    if (function == std::end(functions)) unknown_function(start, name);
    std::vector<Expression> arguments;
    do {
      const bool branch = name == "if" && !arguments.empty();
      arguments.push_back(branch
                              ? guarded(arguments[0], arguments.size() == 1, &Parser::disjunction)
                              : disjunction());
    } while (take(","));
    close(opening);
    if (arguments.size() < function->arguments ||
        (arguments.size() > function->arguments && !function->variadic)) {
      throw SyntaxError(start,
                        fmt::format("{} takes {}{} argument{}, not {}", name,
                                    function->variadic ? "at least " : "", function->arguments,
                                    function->arguments > 1 ? "s" : "", arguments.size()));
    }
    return function->build(arguments);
  }

  [[noreturn]] void unknown_function(std::size_t start, std::string_view name) const {
    std::vector<std::string> names;
    for (const Function& known : functions) names.emplace_back(known.name);
    std::string meant(name == "ln" ? "log" : name.substr(name.rfind('.') + 1));
    if (meant.starts_with("arc")) meant.erase(1, 2);
    throw SyntaxError(start, fmt::format("unknown function {}{}", io::quote(name),
                                         symbols_.contains(name) ? "; write * to multiply"
                                                                 : suggestion(meant, names)));
  }

  Expression zero_;
  std::string_view text_;
  const Symbols& symbols_;
  const Usage& usage_;
  std::size_t offset_ = 0;
  int depth_ = 0;
  bool unreached_ = false;
  unsigned mentions_ = 0;
};

}  // namespace

Symbol parse_equation(Graph& graph, std::string_view text, const Symbols& symbols,
                      const Usage& usage) {
  if (text.size() > max_equation_bytes) {
    throw SyntaxError(0, fmt::format("the equation is longer than {} bytes; name its parts under "
                                     "\"define\"",
                                     max_equation_bytes));
  }
  return Parser(graph, text, symbols, usage).parse();
}

bool is_name(std::string_view text) {
  return !text.empty() && starts_name(text[0]) &&
         std::all_of(text.begin(), text.end(), continues_name) && text != "and" && text != "or" &&
         text != "not";
}

std::string suggestion(std::string_view name, std::span<const std::string> names) {
  constexpr std::size_t longest = 64;
  if (name.size() > longest) return {};
  // A third of the letters may be wrong, and at least one must be right.
  std::size_t least = std::min((name.size() + 1) / 3 + 1, name.size());
  const std::string* closest = nullptr;
  for (const std::string& candidate : names) {
    if (candidate.size() > name.size() + least) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  return closest == nullptr ? "" : fmt::format("; did you mean {}?", io::quote(*closest));
}

}  // namespace credent::equations
