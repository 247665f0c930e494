#pragma once

// The reader and writer of each format. Readers take text from `system_file::plain_text`, and
// throw InvalidArgument with the file and the line or node.

#include <cstddef>
#include <string>
#include <string_view>

#include "credent/intent/network.hpp"
#include "host/filter/system_file/document.hpp"

namespace credent::network_file {

using system_file::Entry;
using system_file::Source;

inline constexpr std::size_t max_yaml_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_published_bytes = std::size_t{512} << 20;

[[nodiscard]] Network read_bif(const Source& source);
[[nodiscard]] Network read_hugin(const Source& source);
[[nodiscard]] Network read_xmlbif(const Source& source);
[[nodiscard]] Network read_yaml(const Source& source);

[[nodiscard]] std::string write_bif(const Network& network);
[[nodiscard]] std::string write_graphviz(const Network& network);
[[nodiscard]] std::string write_yaml(const Network& network);

/// In double quotes, with a backslash before each quote and backslash.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// `builder.build`, with the file in its messages.
[[nodiscard]] Network build_from(const Source& source, NetworkBuilder& builder,
                                 NetworkSettings settings);

}  // namespace credent::network_file
