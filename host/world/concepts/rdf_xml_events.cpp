#include "host/world/concepts/rdf_xml_events.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <new>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// Expat itself bounds what entities expand to within one attribute.
class BoundedXml {
 public:
  BoundedXml(const OntologyText& file, XmlListener& listener)
      : file_(file),
        listener_(listener),
        parser_(XML_ParserCreate(nullptr), &XML_ParserFree),
        budget_(std::min(max_ontology_bytes, max_growth * file.text.size() + (1 << 20))) {
    if (!parser_) throw std::bad_alloc();
  }

  void run() {
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetEntityDeclHandler(parser, on_entity);
    XML_SetElementHandler(parser, on_open, on_close);
    XML_SetCharacterDataHandler(parser, on_text);
    // Comments and instructions, which an entity can hold too.
    XML_SetDefaultHandlerExpand(parser, [](void* self, const char* /*text*/, int size) {
      guarded(self, [&](BoundedXml& xml) { xml.spend(size); });
    });
    // Expat copies each piece, and counts the lines of all but the last.
    constexpr std::size_t piece = 1 << 24;
    auto status = XML_STATUS_OK;
    for (std::size_t at = 0; status == XML_STATUS_OK && at < file_.text.size(); at += piece) {
      const std::size_t size = std::min(piece, file_.text.size() - at);
      status = XML_Parse(parser, &file_.text[at], static_cast<int>(size),
                         at + size == file_.text.size() ? 1 : 0);
    }
    if (failure_) std::rethrow_exception(failure_);
    if (status == XML_STATUS_OK) return;
    const XML_Error error = XML_GetErrorCode(parser);
    if (error == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    throw placed(error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH
                     ? too_much
                     : fmt::format("not valid XML: {}", XML_ErrorString(error)));
  }

 private:
  static constexpr std::size_t max_growth = 20;
  static constexpr const char* too_much = "its XML entities expand to too much text";
  static constexpr const char* outside =
      "it refers to an external entity or DTD, and credent opens nothing but the file itself";

  [[nodiscard]] InvalidArgument placed(std::string_view cause) const {
    return InvalidArgument(
        fmt::format("{}:{}: {}", file_.name, XML_GetCurrentLineNumber(parser_.get()), cause));
  }

  /// Exceptions must not pass through the C library.
  template <class Work>
  static void guarded(void* self, const Work& work) {
    auto& xml = *static_cast<BoundedXml*>(self);
    if (xml.failure_) return;
    try {
      return work(xml);
    } catch (const InvalidArgument& error) {
      xml.failure_ = std::make_exception_ptr(xml.placed(error.what()));
    } catch (...) {
      xml.failure_ = std::current_exception();
    }
    XML_StopParser(xml.parser_.get(), XML_FALSE);
  }

  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > budget_) throw InvalidArgument(too_much);
  }

  static void on_doctype(void* self, const char* /*name*/, const char* system_id,
                         const char* /*public_id*/, int /*has_subset*/) {
    guarded(self, [&](BoundedXml&) {
      if (system_id != nullptr) throw InvalidArgument(outside);
    });
  }

  static void on_entity(void* self, const char* /*name*/, int is_parameter, const char* value,
                        int /*length*/, const char* /*base*/, const char* /*system_id*/,
                        const char* /*public_id*/, const char* /*notation*/) {
    guarded(self, [&](BoundedXml&) {
      if (value == nullptr) throw InvalidArgument(outside);
      if (is_parameter != 0) throw InvalidArgument("XML parameter entities are not supported");
    });
  }

  static void on_open(void* self, const char* tag, const char** attributes) {
    guarded(self, [&](BoundedXml& xml) {
      if (++xml.depth_ > most_xml_at_once) {
        throw InvalidArgument("its elements nest more than 1000 deep");
      }
      const std::string_view name = tag;
      xml.spend(name.size());
      int count = 0;
      for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        const std::string_view key = pair[0];
        xml.spend(key.size() + std::strlen(pair[1]));
        count += key.starts_with("xmlns") ? 0 : 1;
      }
      if (count > most_xml_at_once) {
        throw InvalidArgument("an element has more than 1000 attributes");
      }
      xml.listener_.open(name, attributes);
    });
  }

  static void on_close(void* self, const char* tag) {
    guarded(self, [&](BoundedXml& xml) {
      --xml.depth_;
      xml.listener_.close(tag);
    });
  }

  static void on_text(void* self, const char* text, int size) {
    guarded(self, [&](BoundedXml& xml) {
      xml.spend(size);
      xml.listener_.text({text, static_cast<std::size_t>(size)});
    });
  }

  const OntologyText& file_;
  XmlListener& listener_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::size_t budget_;
  std::size_t spent_ = 0;
  int depth_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void read_xml_events(const OntologyText& file, XmlListener& listener) {
  BoundedXml(file, listener).run();
}

}  // namespace credent
