#pragma once

// What BIF, XMLBIF and Hugin files have in common: variables and tables, in any order, that refer
// to each other by name.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "host/intent/files/formats.hpp"

namespace credent::network_file {

/// Each `offset` is a place in the source's text.
struct PublishedVariable {
  std::size_t offset = 0;
  std::string name;
  std::vector<std::string> states;
};

struct PublishedRow {
  std::size_t offset = 0;
  /// One for each parent.
  std::vector<std::string> states;
  std::vector<double> probabilities;
};

struct PublishedTable {
  std::size_t offset = 0;
  std::string node;
  std::vector<std::string> parents;
  /// The whole table, with the last parent faster than the first.
  std::vector<double> cells;
  /// Whether the node's own state changes slowest in `cells`, and not fastest.
  bool node_slowest = false;
  /// They take precedence over `cells`.
  std::vector<PublishedRow> rows;
  /// For rows that are not given.
  std::vector<double> default_row;
};

struct PublishedNetwork {
  std::string name;
  std::vector<PublishedVariable> variables;
  std::vector<PublishedTable> tables;

  [[nodiscard]] Network build(const Source& source) const;
};

[[noreturn]] void fail_at(const Source& source, std::size_t offset, std::string_view message);

/// The probability that `text` spells, in the table of `node`.
[[nodiscard]] double probability_in(const Source& source, std::size_t offset, std::string_view text,
                                    std::string_view node);

[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] bool same_letters(std::string_view text, std::string_view lower_case);

}  // namespace credent::network_file
