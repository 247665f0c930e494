// The grammar of RDF 1.1 XML Syntax, section 7. Elements for nodes and for properties alternate.

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/world/concepts/rdf_triples.hpp"
#include "host/world/concepts/rdf_xml_events.hpp"

namespace credent {
namespace {

[[noreturn]] void refuse_rdf_xml(std::string_view cause) {
  throw InvalidArgument(fmt::format("not valid RDF/XML: {}", cause));
}

/// What an element inherits: namespaces, the base and the language. Expat can resolve namespaces
/// too, but takes a third longer then.
class XmlScope {
 public:
  explicit XmlScope(TripleSet& triples) : triples_(triples) {}

  void enter(const char** attributes) {
    ++depth_;
    for (; *attributes != nullptr; attributes += 2) {
      if (attributes[0][0] != 'x') continue;
      const std::string_view key = attributes[0];
      const std::string_view value = attributes[1];
      if (key == "xml:lang") languages_.push_back({depth_, {}, std::string(value)});
      if (key == "xml:base") enter_base(value);
      if (key != "xmlns" && !key.starts_with("xmlns:")) continue;
      if (spaces_.size() == most_xml_at_once) {
        throw InvalidArgument("it has more than 1000 namespaces");
      }
      const std::string_view prefix = key.substr(std::min<std::size_t>(key.size(), 6));
      spaces_.push_back({depth_, std::string(prefix), std::string(value)});
      triples_.declare(prefix, value);
      forget_names();
    }
  }

  void leave() {
    if (!spaces_.empty() && spaces_.back().depth == depth_) forget_names();
    for (std::vector<Setting>* settings : {&spaces_, &bases_, &languages_}) {
      while (!settings->empty() && settings->back().depth == depth_) settings->pop_back();
    }
    --depth_;
  }

  /// The namespace and the local part of an element's name, or of an attribute's with a prefix.
  [[nodiscard]] std::pair<std::string_view, std::string_view> parts(std::string_view name) const {
    const std::size_t colon = name.find(':');
    const std::string_view prefix = name.substr(0, colon == io::npos ? 0 : colon);
    const auto found = std::ranges::find(spaces_.rbegin(), spaces_.rend(), prefix, &Setting::name);
    if (found != spaces_.rend()) return {found->value, name.substr(colon + 1)};
    if (colon == io::npos) return {{}, name};
    if (prefix == "xml") return {"http://www.w3.org/XML/1998/namespace", name.substr(colon + 1)};
    throw InvalidArgument(fmt::format("not valid XML: {} has no declared prefix", io::quote(name)));
  }

  /// The IRI that such a name stands for.
  int term(std::string_view name) {
    Known& known = known_[std::hash<std::string_view>()(name) % known_.size()];
    if (known.version == version_ && known.name == name) return known.term;
    const auto [space, local] = parts(name);
    if (space.empty()) refuse_rdf_xml(fmt::format("{} has no namespace", io::quote(name)));
    known = {std::string(name), triples_.iri(space, local), version_};
    return known.term;
  }

  [[nodiscard]] std::string_view base() const { return bases_.back().value; }
  [[nodiscard]] std::string_view language() const { return languages_.back().value; }

 private:
  struct Setting {
    int depth;
    std::string name;
    std::string value;
  };
  struct Known {
    std::string name;
    int term = -1;
    int version = -1;
  };

  void forget_names() { ++version_; }

  /// A base has no query, and at least the path "/".
  void enter_base(std::string_view reference) {
    std::string whole(triples_.text(triples_.resolved_iri(base(), reference)));
    whole.resize(std::min(whole.find_first_of("?#"), whole.size()));
    const std::size_t host = whole.find("://");
    if (host != io::npos && whole.find('/', host + 3) == io::npos) whole += '/';
    bases_.push_back({depth_, {}, std::move(whole)});
  }

  TripleSet& triples_;
  int depth_ = 0;
  std::vector<Setting> spaces_;
  std::vector<Setting> bases_ = {{0, {}, std::string(first_rdf_base)}};
  std::vector<Setting> languages_ = {{0, {}, {}}};
  /// Recent names, which hold while the namespaces stay.
  std::array<Known, 256> known_;
  int version_ = 0;
};

class RdfXmlGrammar final : public XmlListener {
 public:
  explicit RdfXmlGrammar(TripleSet& triples) : triples_(triples), scope_(triples) {}

  void open(std::string_view name, const char** attributes) override {
    scope_.enter(attributes);
    if (open_.empty()) return open_root(name);
    if (open_.back().content == Content::markup) return open_markup(name, attributes);
    const int term = scope_.term(name);
    read_attributes(attributes);
    open_.back().content == Content::properties ? open_property(term) : open_node(term, name);
  }

  void close(std::string_view name) override {
    Element& element = open_.back();
    if (element.content == Content::markup && element.predicate < 0) {
      text_ += fmt::format("</{}>", name);
    } else if (element.content == Content::markup || element.content == Content::object) {
      state(element, triples_.literal(text_, element.datatype, scope_.language()));
    } else if (element.content == Content::collection) {
      append(element, rdf("nil"));
    }
    open_.pop_back();
    scope_.leave();
  }

  void text(std::string_view piece) override {
    if (open_.back().content == Content::object) text_ += piece;
    if (open_.back().content == Content::markup) add_escaped(piece);
  }

 private:
  /// What may come within an element. An `object` is one node, or text.
  enum class Content { nodes, properties, object, nothing, collection, markup };

  struct Element {
    Content content;
    /// Of the properties within, or of the triple that a property awaits the object for.
    int subject = -1;
    int predicate = -1;
    int datatype = -1;
    /// What rdf:ID calls that triple.
    int statement = -1;
    /// The rdf:li so far.
    int members = 0;
  };

  /// The attributes that belong to the syntax.
  struct Syntax {
    /// By rdf:about or rdf:resource, or rdf:nodeID.
    int node = -1;
    int id = -1;
    int datatype = -1;
    std::optional<std::string_view> parse_type;
  };

  int rdf(std::string_view name) { return triples_.iri(rdf_namespace, name); }

  int reference(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return triples_.resolved_iri(scope_.base(), text);
  }

  void open_root(std::string_view name) {
    const auto [space, local] = scope_.parts(name);
    const std::string root = fmt::format("{}{}", space, local);
    if (root == fmt::format("{}RDF", rdf_namespace)) return open_.push_back({Content::nodes});
    std::string syntax = "XML with the root " + io::quote(root);
    if (root.ends_with("Ontology")) syntax = "OWL/XML";
    if (root.ends_with("TriX")) syntax = "TriX";
    if (root.ends_with("html")) syntax = "an HTML page";
    throw InvalidArgument(unread_syntax(syntax));
  }

  /// Sets `syntax_` and `properties_`.
  void read_attributes(const char** attributes) {
    syntax_ = {};
    properties_.clear();
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view name = attributes[0];
      const std::string_view value = attributes[1];
      if (name.starts_with("xml:") || name.starts_with("xmlns:") || name == "xmlns") continue;
      // Early files leave out the prefix of RDF's own attributes.
      const bool is_bare = name.find(':') == io::npos;
      const int term = is_bare ? rdf(name) : scope_.term(name);
      if (term == about_ || term == resource_ || term == node_id_) {
        if (syntax_.node >= 0) refuse_rdf_xml("a node has two names");
        if (term != node_id_ &&
            (term == resource_) != (open_.back().content == Content::properties)) {
          refuse_rdf_xml("a node takes rdf:about, and a property rdf:resource");
        }
        syntax_.node = term == node_id_ ? triples_.blank(value) : reference(value);
      } else if (term == id_) {
        syntax_.id = reference(fmt::format("#{}", value));
      } else if (term == datatype_) {
        syntax_.datatype = reference(value);
      } else if (term == parse_type_) {
        syntax_.parse_type = value;
      } else if (term == type_) {
        properties_.emplace_back(term, reference(value));
      } else if (!is_bare && term != bag_id_) {
        properties_.emplace_back(term, triples_.literal(value, -1, scope_.language()));
      }
    }
  }

  /// The node that the attributes name and describe.
  int described_node(int named) {
    const int node = named < 0 ? triples_.new_blank() : named;
    for (const auto& [predicate, object] : properties_) triples_.add(node, predicate, object);
    return node;
  }

  void open_node(int type, std::string_view name) {
    Element& parent = open_.back();
    if (parent.content == Content::nothing) {
      refuse_rdf_xml(fmt::format("{} is the second object of one property", io::quote(name)));
    }
    if (syntax_.id >= 0 && syntax_.node >= 0) refuse_rdf_xml("a node has two names");
    const int node = described_node(std::max(syntax_.id, syntax_.node));
    if (type != description_) triples_.add(node, type_, type);
    if (parent.content == Content::object) {
      state(parent, node);
      parent.content = Content::nothing;
    } else if (parent.content == Content::collection) {
      const int cell = triples_.new_blank();
      append(parent, cell);
      triples_.add(cell, first_, node);
    }
    open_.push_back({Content::properties, node});
  }

  void open_property(int predicate) {
    Element& parent = open_.back();
    if (predicate == description_) refuse_rdf_xml("rdf:Description stands where a property must");
    if (predicate == item_) predicate = rdf(fmt::format("_{}", ++parent.members));
    Element own{Content::object, parent.subject, predicate, syntax_.datatype, syntax_.id};
    text_.clear();
    if (syntax_.parse_type == "Resource") {
      const int node = described_node(-1);
      state(own, node);
      own = {Content::properties, node};
    } else if (syntax_.parse_type == "Collection" || syntax_.parse_type == "daml:collection") {
      own.content = Content::collection;
    } else if (syntax_.parse_type) {
      own.content = Content::markup;
      own.datatype = rdf("XMLLiteral");
    } else if (syntax_.node >= 0 || !properties_.empty()) {
      state(own, described_node(syntax_.node));
      own.content = Content::nothing;
    }
    open_.push_back(own);
  }

  void state(const Element& property, int object) {
    triples_.add(property.subject, property.predicate, object);
    if (property.statement < 0) return;
    triples_.add(property.statement, type_, rdf("Statement"));
    triples_.add(property.statement, rdf("subject"), property.subject);
    triples_.add(property.statement, rdf("predicate"), property.predicate);
    triples_.add(property.statement, rdf("object"), object);
  }

  /// A list is a chain of cells, each the rdf:rest of the one before.
  void append(Element& list, int cell) {
    state(list, cell);
    list = {Content::collection, cell, rest_};
  }

  void open_markup(std::string_view name, const char** attributes) {
    text_.append("<").append(name);
    for (; *attributes != nullptr; attributes += 2) {
      text_.append(" ").append(attributes[0]).append("=\"");
      add_escaped(attributes[1]);
      text_ += '"';
    }
    text_ += '>';
    open_.push_back({Content::markup});
  }

  void add_escaped(std::string_view text) {
    for (const char& letter : text) {
      text_ += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
               : letter == '>' ? "&gt;"
                               : std::string_view(&letter, 1);
    }
  }

  TripleSet& triples_;
  XmlScope scope_;
  const int type_ = rdf("type");
  const int description_ = rdf("Description");
  const int about_ = rdf("about");
  const int resource_ = rdf("resource");
  const int node_id_ = rdf("nodeID");
  const int id_ = rdf("ID");
  const int bag_id_ = rdf("bagID");
  const int datatype_ = rdf("datatype");
  const int parse_type_ = rdf("parseType");
  const int item_ = rdf("li");
  const int first_ = rdf("first");
  const int rest_ = rdf("rest");
  std::vector<Element> open_;
  Syntax syntax_;
  /// The predicates and objects that the attributes give.
  std::vector<std::pair<int, int>> properties_;
  /// Of the innermost property.
  std::string text_;
};

}  // namespace

void read_rdf_xml(const OntologyText& file, TripleSet& triples) {
  triples.start_file(file.text.size());
  RdfXmlGrammar grammar(triples);
  read_xml_events(file, grammar);
}

}  // namespace credent
