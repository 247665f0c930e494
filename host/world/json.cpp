#include "host/world/json.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {
namespace {

std::string_view json_fault(simdjson::error_code code) {
  switch (code) {
    case simdjson::EMPTY:
      return "there is no JSON value";
    case simdjson::DEPTH_ERROR:
      return "JSON is nested more than 32 levels deep";
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8";
    case simdjson::NUMBER_ERROR:
      return "not JSON: a number is malformed or out of range";
    case simdjson::UNCLOSED_STRING:
      return "not JSON: a string is not closed";
    case simdjson::UNESCAPED_CHARS:
    case simdjson::STRING_ERROR:
      return "not JSON: a string holds a control character or a bad escape";
    default:
      return "not JSON: look for a missing bracket, a stray comma, single quotes, NaN or Infinity";
  }
}

/// Copies a scalar, and for a container only its kind.
JsonValue json_node(simdjson::dom::element element, std::string_view key) {
  using Type = simdjson::dom::element_type;
  JsonValue node;
  node.key = key;
  switch (element.type()) {
    case Type::ARRAY:
      node.kind = JsonValue::Kind::array;
      break;
    case Type::OBJECT:
      node.kind = JsonValue::Kind::object;
      break;
    case Type::STRING:
      node.kind = JsonValue::Kind::string;
      node.text = element.get_string().value_unsafe();
      break;
    case Type::BOOL:
      node.kind = JsonValue::Kind::boolean;
      node.number = element.get_bool().value_unsafe() ? 1 : 0;
      break;
    case Type::NULL_VALUE:
      break;
    default:
      node.kind = JsonValue::Kind::number;
      node.number = element.get_double().value_unsafe();
  }
  return node;
}

void refuse_repeated_keys(std::span<const JsonValue> members) {
  const char* const fault = "this key appears twice";
  if (members.size() <= 16) {
    for (std::size_t i = 1; i < members.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (members[i].key == members[j].key) members[i].fail(fault);
      }
    }
    return;
  }
  std::vector<JsonValue> sorted(members.begin(), members.end());
  std::ranges::sort(sorted, {}, &JsonValue::key);
  const auto twin = std::ranges::adjacent_find(sorted, {}, &JsonValue::key);
  if (twin != sorted.end()) twin->fail(fault);
}

/// The start of a long name, ending at a whole character.
std::string abridged_key(std::string_view name) {
  std::size_t length = 60;
  if (name.size() <= length) return std::string(name);
  while ((static_cast<unsigned char>(name[length]) & 0xC0) == 0x80) --length;
  return std::string(name.substr(0, length)) + "...";
}

}  // namespace

const JsonValue* JsonValue::find(std::string_view name) const {
  if (!is(Kind::object)) return nullptr;
  const auto member = std::ranges::find(items, name, &JsonValue::key);
  return member == items.end() ? nullptr : &*member;
}

const JsonValue& JsonValue::at(std::string_view name) const {
  if (!is(Kind::object)) fail("expected an object");
  const JsonValue* member = find(name);
  if (member == nullptr) fail(fmt::format("\"{}\" is missing", name));
  return *member;
}

bool JsonValue::as_boolean() const {
  if (!is(Kind::boolean)) fail("expected true or false");
  return number != 0;
}

double JsonValue::as_number() const {
  if (!is(Kind::number)) {
    fail(is(Kind::string) ? "expected a number, without quotes" : "expected a number");
  }
  return number;
}

std::int64_t JsonValue::as_integer() const {
  if (as_number() != std::floor(number) || std::abs(number) >= 0x1p53) {
    fail("expected a whole number below 2^53");
  }
  return static_cast<std::int64_t>(number);
}

std::string_view JsonValue::as_string() const {
  if (!is(Kind::string)) fail("expected a string");
  return text;
}

std::span<const JsonValue> JsonValue::as_array() const {
  if (!is(Kind::array)) fail("expected an array");
  return items;
}

std::span<const JsonValue> JsonValue::as_object() const {
  if (!is(Kind::object)) fail("expected an object");
  return items;
}

void JsonValue::expect_keys(std::initializer_list<std::string_view> known) const {
  for (const JsonValue& member : as_object()) {
    if (std::ranges::find(known, member.key) == known.end()) {
      fail(fmt::format("unknown key \"{}\"; the keys are {}", abridged_key(member.key),
                       fmt::join(known, ", ")));
    }
  }
}

void JsonValue::fail(std::string_view message) const {
  if (key.empty()) throw InvalidArgument(std::string(message));
  throw InvalidArgument(fmt::format("\"{}\": {}", abridged_key(key), message));
}

struct JsonParser::Storage {
  struct Container {
    simdjson::dom::element element;
    std::size_t node = 0;
    /// Its items are the nodes from here to the next container's.
    std::size_t first = 0;
  };

  simdjson::dom::parser parser;
  std::string padded;
  std::vector<JsonValue> nodes;
  std::vector<Container> containers;

  void add(simdjson::dom::element element, std::string_view key) {
    nodes.push_back(json_node(element, key));
    if (nodes.back().kind >= JsonValue::Kind::array) {
      containers.push_back({element, nodes.size() - 1, 0});
    }
  }
};

JsonParser::JsonParser() : storage_(std::make_unique<Storage>()) {
  if (storage_->parser.allocate(4096, max_depth + 1) != simdjson::SUCCESS) throw std::bad_alloc();
}

JsonParser::~JsonParser() = default;

const JsonValue& JsonParser::parse(std::string_view text) {
  auto& [parser, padded, nodes, containers] = *storage_;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::dom::element root;
  if (const auto code = parser.parse(padded.data(), text.size(), false).get(root)) {
    throw InvalidArgument(std::string(json_fault(code)));
  }
  nodes.clear();
  containers.clear();
  storage_->add(root, {});
  // Breadth first, so that the items of a container lie side by side.
  for (std::size_t i = 0; i < containers.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    containers[i].first = nodes.size();
    const simdjson::dom::element element = containers[i].element;
    if (element.is_object()) {
      const simdjson::dom::object members = element.get_object().value_unsafe();
      for (const auto member : members) storage_->add(member.value, member.key);
    } else {
      const std::string_view key = nodes[containers[i].node].key;
      const simdjson::dom::array elements = element.get_array().value_unsafe();
      for (const auto item : elements) storage_->add(item, key);
    }
  }
  for (std::size_t i = 0; i < containers.size(); ++i) {
    const std::size_t end = i + 1 < containers.size() ? containers[i + 1].first : nodes.size();
    JsonValue& node = nodes[containers[i].node];
    node.items = {nodes.data() + containers[i].first, end - containers[i].first};
    if (node.is(JsonValue::Kind::object)) refuse_repeated_keys(node.items);
  }
  return nodes.front();
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_->push_back(':');
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::array<char, 32> digits{};
  char* const first = digits.data();
  // Written out in full, a large number would be an integer that parsers refuse.
  return raw(
      {first, std::abs(number) < 1e18
                  ? std::to_chars(first, first + 32, number).ptr
                  : std::to_chars(first, first + 32, number, std::chars_format::scientific).ptr});
}

JsonWriter& JsonWriter::integer(std::int64_t number) {
  std::array<char, 24> digits{};
  return raw({digits.data(), std::to_chars(digits.data(), digits.data() + 24, number).ptr});
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const auto special = [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; };
  raw("\"");
  const auto plain =
      std::ranges::find_if(text, [&](unsigned char c) { return special(c) || c >= 0x80; });
  text_->append(text.data(), plain - text.begin());
  if (plain != text.end()) {
    const bool unicode = simdjson::validate_utf8(text.data(), text.size());
    for (const unsigned char c : text.substr(plain - text.begin())) {
      if (c < 0x20) {
        text_->append(fmt::format("\\u{:04x}", int{c}));
      } else if (c >= 0x80 && !unicode) {
        text_->append("\\ufffd");
      } else {
        if (special(c)) text_->push_back('\\');
        text_->push_back(static_cast<char>(c));
      }
    }
  }
  text_->push_back('"');
  return *this;
}

JsonWriter& JsonWriter::value(std::span<const double> numbers) {
  begin_array();
  for (const double number : numbers) value(number);
  return end_array();
}

JsonWriter& JsonWriter::value(const JsonValue& tree) {
  switch (tree.kind) {
    case JsonValue::Kind::boolean:
      return value(tree.number != 0);
    case JsonValue::Kind::number:
      return value(tree.number);
    case JsonValue::Kind::string:
      return value(tree.text);
    case JsonValue::Kind::array:
      begin_array();
      for (const JsonValue& item : tree.items) value(item);
      return end_array();
    case JsonValue::Kind::object:
      begin_object();
      for (const JsonValue& member : tree.items) field(member.key, member);
      return end_object();
    default:
      return null();
  }
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (needs_comma_) text_->push_back(',');
  text_->append(json);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  text_->push_back(bracket);
  needs_comma_ = true;
  return *this;
}

}  // namespace credent
