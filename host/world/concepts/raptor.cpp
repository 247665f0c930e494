#include "host/world/concepts/raptor.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <new>

#include "credent/core/error.hpp"

namespace credent {
namespace {

// The part of libraptor2.so.0's binary interface that is used here. Its number fixes the layouts.

struct RaptorTerm {
  enum Type : int { iri = 1, literal = 2, blank = 4 };

  void* world;
  int usage;
  Type type;
  /// An IRI object, or the characters of a literal or a blank node.
  void* value;
  unsigned length;
  void* datatype;
  const char* language;
  unsigned char language_length;
};

struct RaptorStatement {
  void* world;
  int usage;
  RaptorTerm* subject;
  RaptorTerm* predicate;
  RaptorTerm* object;
};

struct RaptorLocator {
  void* iri;
  const char* file;
  int line;
};

struct RaptorMessage {
  int code;
  int domain;
  int level;
  RaptorLocator* locator;
  const char* text;
};

constexpr unsigned raptor_version = 20015;
constexpr int raptor_error_level = 5;
constexpr int raptor_flag_iri_interning = 3;
constexpr int raptor_flag_skip_network_setup = 4;
constexpr int raptor_option_no_network = 15;
constexpr int raptor_option_no_files = 38;
constexpr int raptor_option_external_entities = 41;

class RaptorLibrary {
 public:
  RaptorLibrary() {
    const char* chosen = std::getenv("CREDENT_RDF_LIBRARY");
    library_ = dlopen(chosen != nullptr && *chosen != 0 ? chosen : "libraptor2.so.0",
                      RTLD_LAZY | RTLD_LOCAL);
    if (library_ == nullptr) fail();
    bind(new_parser, "raptor_new_parser");
    bind(free_parser, "raptor_free_parser");
    bind(set_option, "raptor_parser_set_option");
    bind(set_statement_handler, "raptor_parser_set_statement_handler");
    bind(set_namespace_handler, "raptor_parser_set_namespace_handler");
    bind(set_iri_filter, "raptor_parser_set_uri_filter");
    bind(set_log_handler, "raptor_world_set_log_handler");
    bind(parse_start, "raptor_parser_parse_start");
    bind(parse_chunk, "raptor_parser_parse_chunk");
    bind(parse_abort, "raptor_parser_parse_abort");
    bind(new_iri, "raptor_new_uri");
    bind(free_iri, "raptor_free_uri");
    bind(iri_text_, "raptor_uri_as_counted_string");
    bind(namespace_prefix, "raptor_namespace_get_prefix");
    bind(namespace_iri, "raptor_namespace_get_uri");

    void* (*new_world)(unsigned) = nullptr;
    int (*set_flag)(void*, int, int) = nullptr;
    void (*name_blank_nodes)(void*, const char*, int) = nullptr;
    bind(name_blank_nodes, "raptor_world_set_generate_bnodeid_parameters");
    bind(new_world, "raptor_new_world_internal");
    bind(set_flag, "raptor_world_set_flag");
    // Never freed: that would also shut down libxml2, for everyone in the process.
    world = new_world(raptor_version);
    if (world == nullptr) throw std::bad_alloc();
    set_flag(world, raptor_flag_iri_interning, 0);
    set_flag(world, raptor_flag_skip_network_setup, 1);
    // Its own "genid1", "genid2", ... would merge with the nodes that Protégé names just so.
    name_blank_nodes(world, "#", 1);
  }

  [[nodiscard]] std::string_view text_of(void* iri) const {
    std::size_t size = 0;
    const char* text = iri == nullptr ? "" : iri_text_(iri, &size);
    return {text, size};
  }

  void* world = nullptr;
  void* (*new_parser)(void*, const char*) = nullptr;
  void (*free_parser)(void*) = nullptr;
  int (*set_option)(void*, int, const char*, int) = nullptr;
  void (*set_statement_handler)(void*, void*, void (*)(void*, RaptorStatement*)) = nullptr;
  void (*set_namespace_handler)(void*, void*, void (*)(void*, void*)) = nullptr;
  void (*set_iri_filter)(void*, int (*)(void*, void*), void*) = nullptr;
  int (*set_log_handler)(void*, void*, void (*)(void*, RaptorMessage*)) = nullptr;
  int (*parse_start)(void*, void*) = nullptr;
  int (*parse_chunk)(void*, const char*, std::size_t, int) = nullptr;
  void (*parse_abort)(void*) = nullptr;
  void* (*new_iri)(void*, const char*) = nullptr;
  void (*free_iri)(void*) = nullptr;
  const char* (*namespace_prefix)(void*) = nullptr;
  void* (*namespace_iri)(void*) = nullptr;

 private:
  [[noreturn]] static void fail() {
    const char* cause = dlerror();
    throw Error(fmt::format(
        "reading OWL needs the Raptor 2 library ({}); on Debian or Ubuntu, run: sudo apt-get "
        "install libraptor2-0",
        cause == nullptr ? "not found" : cause));
  }

  template <class Function>
  void bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (function == nullptr) fail();
  }

  void* library_ = nullptr;
  const char* (*iri_text_)(void*, std::size_t*) = nullptr;
};

const RaptorLibrary& raptor_library() {
  static const RaptorLibrary loaded;
  return loaded;
}

class RaptorParse {
 public:
  RaptorParse(const OntologyText& file, const RdfHandlers& handlers)
      : raptor_(raptor_library()), file_(file), handlers_(handlers) {}
  RaptorParse(const RaptorParse&) = delete;
  RaptorParse& operator=(const RaptorParse&) = delete;
  ~RaptorParse() {
    raptor_.set_log_handler(raptor_.world, nullptr, [](void*, RaptorMessage*) {});
    if (parser_ != nullptr) raptor_.free_parser(parser_);
    if (base_ != nullptr) raptor_.free_iri(base_);
  }

  void run(std::string_view syntax) {
    syntax_ = syntax;
    raptor_.set_log_handler(raptor_.world, this, on_message);
    parser_ = raptor_.new_parser(raptor_.world, syntax == "Turtle" ? "turtle" : "rdfxml");
    // Relative IRIs do not depend on where the file lies.
    base_ = raptor_.new_iri(raptor_.world, "file:///ontology");
    if (parser_ == nullptr || base_ == nullptr ||
        raptor_.set_option(parser_, raptor_option_no_network, nullptr, 1) != 0 ||
        raptor_.set_option(parser_, raptor_option_no_files, nullptr, 1) != 0 ||
        raptor_.set_option(parser_, raptor_option_external_entities, nullptr, 0) != 0) {
      throw Error(fmt::format("this Raptor library cannot read {} offline", syntax));
    }
    raptor_.set_iri_filter(
        parser_, [](void*, void*) { return 1; }, nullptr);
    raptor_.set_statement_handler(parser_, this, on_statement);
    raptor_.set_namespace_handler(parser_, this, on_namespace);

    // libxml2 refuses to look far ahead in one piece.
    const std::size_t piece = syntax == "Turtle" ? file_.text.size() : 1 << 16;
    int status = raptor_.parse_start(parser_, base_);
    for (std::size_t at = 0; status == 0 && !failure_ && at < file_.text.size(); at += piece) {
      const std::size_t size = std::min(piece, file_.text.size() - at);
      status = raptor_.parse_chunk(parser_, &file_.text[at], size,
                                   at + size == file_.text.size() ? 1 : 0);
    }
    if (failure_) std::rethrow_exception(failure_);
    if (status != 0) throw InvalidArgument(fmt::format("{}: not valid {}", file_.name, syntax));
  }

 private:
  /// Exceptions must not pass through the C library.
  template <class Work>
  static void guarded(void* self, const Work& work) {
    auto& parse = *static_cast<RaptorParse*>(self);
    if (parse.failure_) return;
    try {
      work(parse);
    } catch (...) {
      parse.failure_ = std::current_exception();
      if (parse.parser_ != nullptr) parse.raptor_.parse_abort(parse.parser_);
    }
  }

  [[nodiscard]] RdfTerm term_of(const RaptorTerm& term) const {
    if (term.type == RaptorTerm::iri)
      return {RdfTerm::Kind::iri, raptor_.text_of(term.value), {}, {}};
    const std::string_view text(static_cast<const char*>(term.value), term.length);
    if (term.type == RaptorTerm::blank) return {RdfTerm::Kind::blank, text, {}, {}};
    return {RdfTerm::Kind::literal, text, raptor_.text_of(term.datatype),
            term.language == nullptr ? "" : term.language};
  }

  static void on_statement(void* self, RaptorStatement* statement) {
    guarded(self, [&](const RaptorParse& parse) {
      parse.handlers_.triple(parse.term_of(*statement->subject),
                             parse.term_of(*statement->predicate),
                             parse.term_of(*statement->object));
    });
  }

  static void on_namespace(void* self, void* declared) {
    guarded(self, [&](const RaptorParse& parse) {
      const char* prefix = parse.raptor_.namespace_prefix(declared);
      parse.handlers_.prefix(prefix == nullptr ? "" : prefix,
                             parse.raptor_.text_of(parse.raptor_.namespace_iri(declared)));
    });
  }

  static void on_message(void* self, RaptorMessage* message) {
    if (message->level < raptor_error_level) return;
    guarded(self, [&](const RaptorParse& parse) {
      constexpr std::size_t longest = 300;
      const int line = message->locator == nullptr ? 0 : message->locator->line;
      std::string_view cause = std::string_view(message->text).substr(0, longest);
      // This is how the Turtle parser says that its stack, of a fixed size, is full.
      if (cause == "memory exhausted") cause = "its brackets nest too deep";
      throw InvalidArgument(fmt::format("{}{}: not valid {}: {}", parse.file_.name,
                                        line > 0 ? fmt::format(":{}", line) : "", parse.syntax_,
                                        cause));
    });
  }

  const RaptorLibrary& raptor_;
  const OntologyText& file_;
  const RdfHandlers& handlers_;
  std::string_view syntax_;
  void* parser_ = nullptr;
  void* base_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

void parse_rdf(const OntologyText& file, std::string_view syntax, const RdfHandlers& handlers) {
  static std::mutex turn;
  const std::lock_guard lock(turn);
  RaptorParse(file, handlers).run(syntax);
}

bool can_read_ontologies() {
  try {
    return raptor_library().world != nullptr;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace credent
