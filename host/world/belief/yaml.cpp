// YAML is read by the JSON readers, one entry at a time, so that an error has its place.

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "host/filter/system_file/document.hpp"
#include "host/io/cell.hpp"
#include "host/world/belief/formats.hpp"

namespace credent {
namespace {

using system_file::Entry;

void write_yaml_scalar(JsonWriter& json, const Entry& entry) {
  const std::string_view text = entry.text;
  const char first = entry.source->text[entry.offset];
  if (first != '"' && first != '\'') {
    const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
    double number = 0;
    const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (fault == std::errc{} && end == digits.data() + digits.size() && std::isfinite(number)) {
      json.value(number);
      return;
    }
    const bool yes = text == "true" || text == "True" || text == "TRUE";
    if (yes || text == "false" || text == "False" || text == "FALSE") {
      json.value(yes);
      return;
    }
  }
  json.value(text);
}

void write_yaml_entry(JsonWriter& json, const Entry& entry) {
  if (entry.is(Entry::Kind::scalar)) {
    write_yaml_scalar(json, entry);
  } else if (entry.is(Entry::Kind::list)) {
    json.begin_array();
    for (const Entry& item : entry.items) write_yaml_entry(json, item);
    json.end_array();
  } else if (entry.is(Entry::Kind::mapping)) {
    json.begin_object();
    for (int i = 0; i < entry.size(); ++i) {
      write_yaml_entry(json.key(entry.keys[i].text), entry.items[i]);
    }
    json.end_object();
  } else {
    json.null();
  }
}

/// `owner` is the attribute that the entry is about, if any.
template <class Read>
auto read_attribute_entry(const Entry& entry, std::string_view owner, const Read& read) {
  std::invoke_result_t<Read, const JsonValue&> result;
  read_as_json(
      entry, entry, [&](const JsonValue& value) { result = read(value); }, owner);
  return result;
}

}  // namespace

std::string entry_json(const Entry& entry) {
  std::string text;
  JsonWriter json(text);
  write_yaml_entry(json, entry);
  return text;
}

void read_as_json(const Entry& entry, const Entry& place,
                  const std::function<void(const JsonValue&)>& read, std::string_view attribute) {
  thread_local JsonParser parser;
  try {
    read(parser.parse(entry_json(entry)));
  } catch (const InvalidArgument& error) {
    if (attribute.empty()) place.fail(error.what());
    place.fail(fmt::format("attribute {}: {}", io::quote(attribute), error.what()));
  }
}

Belief read_belief(const Entry& entry, const AttributeScheme& scheme) {
  return read_attribute_entry(entry, {},
                              [&](const JsonValue& value) { return read_belief(value, scheme); });
}

Attributes read_attributes(const Entry& entry, const Scheme& scheme) {
  entry.expect_mapping("from attribute names to values");
  if (entry.size() > max_attributes) {
    entry.fail(fmt::format("there are more than {} attributes", max_attributes));
  }
  Attributes attributes;
  for (int i = 0; i < entry.size(); ++i) {
    const std::string& name = entry.keys[i].text;
    if (entry.items[i].is(Entry::Kind::empty)) continue;
    attribute_slot(attributes, name) = read_attribute_entry(
        entry.items[i], name, [&](const JsonValue& v) { return read_belief(v, scheme[name]); });
  }
  return attributes;
}

Scheme read_scheme(const Entry& entry) {
  entry.expect_mapping("from attribute names to their schemes");
  Scheme scheme;
  for (int i = 0; i < entry.size(); ++i) {
    const std::string& name = entry.keys[i].text;
    scheme.attributes.emplace(name,
                              read_attribute_entry(entry.items[i], name, read_attribute_scheme));
  }
  return scheme;
}

Task read_task(const Entry& entry) {
  return read_attribute_entry(entry, {}, [](const JsonValue& value) { return read_task(value); });
}

Scheme parse_scheme(std::string_view text, const std::string& name) {
  const system_file::Source source{name, system_file::plain_text(text)};
  return read_scheme(system_file::read_document(source));
}

}  // namespace credent
