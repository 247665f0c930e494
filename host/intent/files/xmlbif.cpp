// XMLBIF 0.3, and 0.2 with its other names and order of cells.

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

class XmlbifReader {
 public:
  /// The text is UTF-8 by now, whatever it declares. Expat loads no external entities.
  explicit XmlbifReader(const Source& source)
      : source_(source), parser_(XML_ParserCreate(nullptr), &XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
  }

  Network read() {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* tag, const char** attributes) {
          guarded(self, [&](XmlbifReader& reader) { reader.open(tag, attributes); });
        },
        [](void* self, const char* tag) {
          guarded(self, [&](XmlbifReader& reader) { reader.close(tag); });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      guarded(self, [&](XmlbifReader& reader) { reader.content_.append(text, size); });
    });
    // XML allows nothing before its declaration, but editors leave empty lines there.
    const std::string_view text = trimmed(source_.text);
    start_ = text.data() - source_.text.data();
    const auto status = XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), 1);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      fail_at(source_, offset(),
              fmt::format("not valid XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    return network_.build(source_);
  }

 private:
  enum class Block { none, variable, table };

  /// Exceptions must not pass through the C library.
  template <class Work>
  static void guarded(void* self, const Work& work) {
    auto& reader = *static_cast<XmlbifReader*>(self);
    if (reader.failure_) return;
    try {
      work(reader);
    } catch (...) {
      reader.failure_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  static bool is_table(std::string_view tag) {
    return same_letters(tag, "definition") || same_letters(tag, "probability");
  }

  [[nodiscard]] std::size_t offset() const {
    return start_ + std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()), 0);
  }

  void open(std::string_view tag, const char** attributes) {
    const auto attribute = [&](std::string_view key) -> std::string_view {
      for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        if (same_letters(pair[0], key)) return pair[1];
      }
      return {};
    };
    content_.clear();
    if (!std::exchange(has_root_, true)) {
      if (!same_letters(tag, "bif") && !same_letters(tag, "network")) {
        fail_at(source_, offset(),
                fmt::format("this XML starts with {}, so it is no XMLBIF", io::quote(tag)));
      }
      is_version_3_ = attribute("version") >= "0.3";
    }
    if (same_letters(tag, "variable")) {
      block_ = Block::variable;
      network_.variables.push_back({offset()});
      type_ = attribute("type");
    } else if (is_table(tag)) {
      block_ = Block::table;
      network_.tables.push_back(
          {.offset = offset(), .node_slowest = !is_version_3_ && same_letters(tag, "probability")});
    }
  }

  void close(std::string_view tag) {
    const std::string_view text = trimmed(content_);
    if (block_ == Block::variable) {
      close_in(network_.variables.back(), tag, text);
    } else if (block_ == Block::table) {
      close_in(network_.tables.back(), tag, text);
    } else if (same_letters(tag, "name")) {
      network_.name = text;
    }
    content_.clear();
  }

  void close_in(PublishedVariable& variable, std::string_view tag, std::string_view text) {
    if (same_letters(tag, "name")) variable.name = text;
    if (same_letters(tag, "outcome") || same_letters(tag, "value"))
      variable.states.emplace_back(text);
    if (!same_letters(tag, "variable")) return;
    block_ = Block::none;
    if (same_letters(type_, "decision") || same_letters(type_, "utility")) {
      fail_at(source_, variable.offset,
              fmt::format("node {}: only chance nodes can be read, not {}",
                          io::quote(variable.name), io::quote(type_)));
    }
  }

  void close_in(PublishedTable& table, std::string_view tag, std::string_view text) {
    if (same_letters(tag, "for")) table.node = text;
    if (same_letters(tag, "given")) table.parents.emplace_back(text);
    if (is_table(tag)) block_ = Block::none;
    if (!same_letters(tag, "table")) return;
    const auto separates = [](char letter) {
      return letter == ' ' || letter == '\t' || letter == '\n' || letter == ',';
    };
    const std::size_t place = offset();
    while (!text.empty()) {
      const std::string_view number =
          text.substr(0, std::ranges::find_if(text, separates) - text.begin());
      if (!number.empty())
        table.cells.push_back(probability_in(source_, place, number, table.node));
      text.remove_prefix(std::min(number.size() + 1, text.size()));
    }
  }

  const Source& source_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::size_t start_ = 0;
  std::exception_ptr failure_;
  bool has_root_ = false;
  bool is_version_3_ = false;
  Block block_ = Block::none;
  std::string type_;
  std::string content_;
  PublishedNetwork network_;
};

}  // namespace

Network read_xmlbif(const Source& source) { return XmlbifReader(source).read(); }

}  // namespace credent::network_file
