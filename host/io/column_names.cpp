#include "credent/io/column_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwctype>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/io/column_index.hpp"

namespace credent {
namespace {

/// The letters of UTF-8 text in lower case; nothing if it is not UTF-8.
std::wstring lower_case(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::wstring letters(text.size(), L'\0');
  const std::size_t count = std::mbstowcs(letters.data(), std::string(text).c_str(), text.size());
  letters.resize(count <= text.size() ? count : 0);
  for (wchar_t& letter : letters) letter = static_cast<wchar_t>(std::towlower(letter));
  uselocale(previous);
  return letters;
}

/// Whether the ASCII that `text` starts with is that of `letters`, which is far quicker to tell.
bool starts_alike(std::string_view text, std::wstring_view letters) {
  for (std::size_t i = 0; i < std::min(text.size(), letters.size()); ++i) {
    const int letter = static_cast<unsigned char>(text[i]);
    if (letter >= 0x80) break;
    const int lower = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    if (lower != static_cast<int>(letters[i])) return false;
  }
  return true;
}

bool is_default_name(std::string_view name) {
  return name.size() > 1 && name[0] == 'x' && name.find_first_not_of("0123456789", 1) == name.npos;
}

/// x1, x2, ... are names that people choose; the default ones count from x0.
bool are_unnamed(std::span<const std::string> names) {
  return !names.empty() && names[0] == "x0" && std::ranges::all_of(names, is_default_name);
}

}  // namespace

std::vector<std::string> default_column_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = fmt::format("x{}", i);
  return names;
}

std::optional<int> find_column(std::span<const std::string> columns, std::string_view name,
                               std::string_view source) {
  const auto find = [&](const auto& matches) -> std::optional<int> {
    const auto first = std::find_if(columns.begin(), columns.end(), matches);
    if (first == columns.end()) return std::nullopt;
    const auto second = std::find_if(first + 1, columns.end(), matches);
    if (second != columns.end()) {
      throw InvalidArgument(fmt::format("{}: columns {} and {} are both named {}; rename one",
                                        source, first - columns.begin() + 1,
                                        second - columns.begin() + 1, io::quote(name)));
    }
    return static_cast<int>(first - columns.begin());
  };
  if (const auto exact = find([&](const auto& column) { return column == name; })) return exact;
  const std::wstring letters = lower_case(name);
  if (letters.empty()) return std::nullopt;
  return find([&](const auto& column) {
    return starts_alike(column, letters) && lower_case(column) == letters;
  });
}

std::optional<int> io::ColumnIndex::find(std::string_view name) {
  if (++searches_ <= 16) return find_column(columns_, name, source_);
  const auto look_up = [&](auto& positions, const auto& key_of) -> std::optional<int> {
    if (positions.empty()) {
      positions.reserve(columns_.size());
      for (int i = 0; i < std::ssize(columns_); ++i) {
        const auto [entry, is_new] = positions.try_emplace(key_of(columns_[i]), i);
        if (!is_new) entry->second = -1;
      }
    }
    const auto key = key_of(name);
    const auto entry = positions.find(key);
    if (entry == positions.end()) return std::nullopt;
    return entry->second >= 0 && !key.empty() ? entry->second
                                              : find_column(columns_, name, source_);
  };
  const std::optional<int> exact = look_up(exact_, [](std::string_view text) { return text; });
  return exact ? exact : look_up(lower_, lower_case);
}

std::vector<int> match_columns(std::span<const std::string> columns,
                               std::span<const std::string> wanted, std::string_view source,
                               bool by_position) {
  std::vector<int> positions;
  io::ColumnIndex index(columns, source);
  std::vector<bool> taken(columns.size());
  for (const std::string& name : wanted) {
    const std::optional<int> position = index.find(name);
    if (!position) break;
    if (taken[*position]) {
      throw InvalidArgument(
          fmt::format("{}: column {} is asked for twice", source, io::quote(name)));
    }
    taken[*position] = true;
    positions.push_back(*position);
  }
  if (positions.size() == wanted.size()) return positions;

  if (!by_position || columns.size() != wanted.size() ||
      !(are_unnamed(columns) || are_unnamed(wanted))) {
    throw InvalidArgument(fmt::format("{}: no column {}; it has {}", source,
                                      io::quote(wanted[positions.size()]), list_names(columns)));
  }
  positions.resize(wanted.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    list += (list.empty() ? "" : ", ") + io::quote(name);
  }
  if (names.size() > most) list += fmt::format(" and {} more", names.size() - most);
  return list;
}

}  // namespace credent
