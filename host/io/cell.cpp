#include "host/io/cell.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "host/io/bare_number.hpp"

namespace credent::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view digits = "0123456789";

/// Whether all of `text` is a number. One beyond the range of float64 is rounded to 0 or infinity.
bool parse(std::string_view text, char decimal, double& value) {
  const char* end = text.data() + text.size();
  return !text.empty() && read_bare_number(text.data(), end, decimal, value) == end;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(taken.size());
  return taken;
}

/// Also takes a plus sign, a typographic minus, the minus of accounts and marks between thousands.
bool parse_typeset(std::string_view text, NumberFormat format, double& value) {
  std::string plain;
  if (remove_prefix(text, "-") || remove_prefix(text, "\u2212")) {
    plain = "-";
  } else if (text.ends_with('-') || (text.ends_with(')') && remove_prefix(text, "("))) {
    plain = "-";
    text.remove_suffix(1);
  } else if (remove_prefix(text, "+") && text.starts_with('-')) {
    return false;
  }
  const std::string_view leading = take_digits(text);
  plain += leading;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    const std::string_view other = format.decimal == '.' ? "," : ".";
    const std::array marks = {" "sv,      "'"sv,      "\u00A0"sv,
                              "\u202F"sv, "\u2019"sv, format.grouped ? other : " "sv};
    const auto mark =
        std::ranges::find_if(marks, [&](std::string_view one) { return text.starts_with(one); });
    while (mark != marks.end() && remove_prefix(text, *mark)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return false;
      plain += group;
    }
  }
  return parse(plain.append(text), format.decimal, value);
}

bool marks_missing(std::string_view text) {
  constexpr std::array markers = {""sv, "NA"sv, "N/A"sv, "#N/A"sv, "<NA>"sv, "null"sv, "None"sv};
  return std::ranges::any_of(markers, [&](std::string_view marker) {
    return marker.size() == text.size() &&
           (text.empty() || strncasecmp(marker.data(), text.data(), text.size()) == 0);
  });
}

/// Spares most words, dates and times the attempts to read them as numbers.
bool could_be_number(std::string_view text) {
  const auto starts_number = [](unsigned char letter) { return letter < 'A' || letter > 'z'; };
  return starts_number(text[0]) && text.find(':') == npos && text.find('/') == npos;
}

/// Whether `text` is digits with at most one point and a leading minus, as most cells are.
bool is_plain_number(std::string_view text) {
  text.remove_prefix(static_cast<std::size_t>(text.starts_with('-')));
  std::size_t points = 0;
  std::size_t i = 0;
  for (; i + 8 <= text.size(); i += 8) {
    const std::uint64_t others = above_nine(load_digits(&text[i]));
    if (others == 0) continue;
    if ((others & (others - 1)) != 0 || text[i + std::countr_zero(others) / 8] != '.') return false;
    ++points;
  }
  std::size_t figures = i - points;
  for (const char letter : text.substr(i)) {
    figures += static_cast<std::size_t>(letter >= '0' && letter <= '9');
    points += static_cast<std::size_t>(letter == '.');
  }
  return figures > 0 && points < 2 && figures + points == text.size();
}

}  // namespace

CellKind read_cell(std::string_view text, NumberFormat format, double& value) {
  if (!parse(text, format.decimal, value)) {
    if (marks_missing(text)) return CellKind::missing;
    if (!could_be_number(text)) return CellKind::word;
    if (!parse_typeset(text, format, value)) {
      const bool foreign = text.find_first_of(".,") != std::string_view::npos &&
                           (is_number(text, {'.', true}) || is_number(text, {',', true}));
      return foreign ? CellKind::foreign : CellKind::word;
    }
  }
  if (std::isfinite(value)) return CellKind::number;
  return std::isnan(value) ? CellKind::missing : CellKind::infinite;
}

CellKind classify(std::string_view text) {
  if (is_plain_number(text)) return CellKind::number;
  // "1," is a number and its separator, cut at the wrong place.
  if (text.starts_with(',') || text.ends_with(',')) return CellKind::word;
  double value = 0;
  const CellKind kind = read_cell(text, {}, value);
  return kind == CellKind::missing || kind == CellKind::word ? kind : CellKind::number;
}

bool is_number(std::string_view text, NumberFormat format) {
  double value = 0;
  return parse_typeset(text, format, value);
}

bool needs_apostrophe(std::string_view name) {
  return name.find_first_of("=+-@\t\r") == 0 || classify(name) != CellKind::word;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  const nlohmann::json shown =
      std::string(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
  return shown.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace credent::io
