#include "credent/intent/network_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"
#include "host/io/utf8.hpp"

namespace credent {
namespace network_file {
namespace {

using Reader = Network (*)(const Source&);

/// The first line that starts a block of one format tells which it is.
Reader reader_for(std::string_view text) {
  if (trimmed(text).starts_with('<')) return read_xmlbif;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view words = trimmed(line);
    const std::string_view first = words.substr(0, words.find_first_of(" \t{(\""));
    if (line.starts_with("nodes:") || line.starts_with("fragments:")) return read_yaml;
    if (words.empty() || words.substr(0, words.find('{')).find(':') != io::npos) continue;
    // The brace may be on the next line.
    if (words.find('{') == io::npos && !trimmed(text).starts_with('{')) continue;
    for (const std::string_view keyword : {"network", "variable", "probability"}) {
      if (same_letters(first, keyword)) return read_bif;
    }
    for (const std::string_view keyword : {"net", "class", "node", "discrete", "potential"}) {
      if (same_letters(first, keyword)) return read_hugin;
    }
  }
  return read_yaml;
}

}  // namespace

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

Network build_from(const Source& source, NetworkBuilder& builder, NetworkSettings settings) {
  try {
    return builder.build(std::move(settings));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", source.path, error.what()));
  }
}

}  // namespace network_file

Network parse_network(const std::string& text, const std::string& source) {
  using namespace network_file;
  if (text.find('\0') != io::npos) {
    throw InvalidArgument(
        fmt::format("{}: this is no UTF-8 text; save the network as that", source));
  }
  const auto require_at_most = [&](std::size_t bytes) {
    if (text.size() <= bytes) return;
    throw InvalidArgument(
        fmt::format("{}: a network file of this format has at most {} MiB", source, bytes >> 20));
  };
  require_at_most(max_published_bytes);
  std::string plain = system_file::plain_text(text, max_published_bytes);
  const Reader read = reader_for(plain);
  if (read == read_yaml) require_at_most(max_yaml_bytes);
  // XML declares its own encoding.
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  if (read != read_xmlbif && !std::ranges::all_of(plain, is_ascii)) plain = io::as_utf8(plain);
  return read({source, std::move(plain), max_yaml_bytes});
}

Network read_network(const std::string& path) {
  InputFile file(path);
  std::string text;
  while (text.size() <= network_file::max_published_bytes && file.read(1 << 20, text)) {
  }
  return parse_network(text, file.name());
}

std::string format_network(const Network& network, NetworkFormat format) {
  if (format == NetworkFormat::bif) return network_file::write_bif(network);
  if (format == NetworkFormat::graphviz) return network_file::write_graphviz(network);
  return network_file::write_yaml(network);
}

NetworkFormat network_format_of(const std::string& path) {
  using network_file::same_letters;
  const std::string extension = std::filesystem::path(path).extension();
  if (same_letters(extension, ".bif")) return NetworkFormat::bif;
  if (same_letters(extension, ".dot") || same_letters(extension, ".gv"))
    return NetworkFormat::graphviz;
  if (same_letters(extension, ".net") || same_letters(extension, ".xmlbif") ||
      same_letters(extension, ".xml")) {
    throw InvalidArgument(
        fmt::format("{}: this format is only read; write .yaml, .bif or .dot", path));
  }
  return NetworkFormat::yaml;
}

}  // namespace credent
