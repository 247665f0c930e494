#include "host/serve/json_lines.hpp"

#include <algorithm>
#include <iterator>

#include "credent/core/error.hpp"

namespace credent {
namespace {

constexpr std::string_view json_spaces = " \t\r\n";

std::string_view without_leading(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// Of the object that `text` begins with; 0 if there is none, or it is not closed.
std::size_t object_length(std::string_view text) {
  if (!text.starts_with('{')) return 0;
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quoted) {
      if (letter == '\n') return 0;
      if (letter == '\\') ++i;
      quoted = letter != '"';
    } else if (letter == '"') {
      quoted = true;
    } else if (letter == '{') {
      ++depth;
    } else if (letter == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return 0;
}

/// Moves the objects at the start of `text` to `lines`, with the `separators` around them.
void take_objects(std::string_view& text, std::string_view separators, std::string& lines) {
  for (;;) {
    text = without_leading(text, separators);
    const std::string_view object = text.substr(0, object_length(text));
    if (object.empty()) return;
    std::replace_copy_if(
        object.begin(), object.end(), std::back_inserter(lines),
        [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    lines += '\n';
    text.remove_prefix(object.size());
  }
}

}  // namespace

std::optional<std::string> as_json_lines(std::string_view text) {
  text = without_leading(text, json_spaces);
  const std::string_view first = text.substr(0, text.find('\n'));
  if (without_leading(first.substr(object_length(first)), json_spaces).empty()) return std::nullopt;

  std::string lines;
  while (text.starts_with('[')) {
    text.remove_prefix(1);
    const bool of_records = without_leading(text, json_spaces).starts_with('{');
    take_objects(text, " \t\r\n,", lines);
    if (!text.starts_with(']')) {
      if (!of_records) return std::nullopt;
      throw InvalidArgument("the array is cut short or malformed at its record " +
                            std::to_string(std::count(lines.begin(), lines.end(), '\n') + 1));
    }
    text = without_leading(text.substr(1), json_spaces);
  }
  take_objects(text, json_spaces, lines);
  if (!text.empty()) return std::nullopt;
  return lines;
}

}  // namespace credent
