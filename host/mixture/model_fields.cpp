#include "host/mixture/model_fields.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "credent/core/error.hpp"

namespace credent {
namespace {

constexpr int max_depth = 32;

class FieldCollector final : public nlohmann::json::json_sax_t {
 public:
  explicit FieldCollector(ModelFields& fields) : fields_(fields) {}

  bool null() override {
    if (field_ == &fields_.given && depth_ == 1) return true;
    return misplaced("null");
  }
  bool boolean(bool value) override { return misplaced(value ? "true" : "false"); }
  bool binary(binary_t& /*value*/) override { return misplaced("binary data"); }
  bool number_integer(number_integer_t value) override { return number(value); }
  bool number_unsigned(number_unsigned_t value) override { return number(value); }
  bool number_float(double value, const string_t& /*text*/) override { return number(value); }

  bool string(string_t& value) override {
    if (!expects_value() || !field_->holds_text) return misplaced("text");
    count_item();
    field_->texts.push_back(value);
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (collecting() && level() < field_->rank) {
      count_item();
      field_->lengths[level()].push_back(0);
    } else {
      misplaced("a list");
    }
    return descend();
  }

  bool start_object(std::size_t /*size*/) override { return misplaced("an object") && descend(); }
  bool end_array() override { return ascend(); }
  bool end_object() override { return ascend(); }

  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    field_ = nullptr;
    for (ModelField* field : {&fields_.format, &fields_.version, &fields_.columns, &fields_.given,
                              &fields_.weights, &fields_.means, &fields_.covariances}) {
      if (field->name != name) continue;
      if (field->present) throw InvalidArgument(fmt::format("\"{}\" appears twice", name));
      field->present = true;
      field_ = field;
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The message starts with the exception's number, and may quote a token of any length.
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);
    throw InvalidArgument(fmt::format("not valid JSON: {}", message.substr(0, 240)));
  }

 private:
  /// The number of open lists within the current field.
  [[nodiscard]] int level() const { return depth_ - 1; }
  [[nodiscard]] bool collecting() const { return field_ != nullptr && field_->flaw.empty(); }
  [[nodiscard]] bool expects_value() const { return collecting() && level() == field_->rank; }

  void count_item() {
    if (level() > 0) ++field_->lengths[level() - 1].back();
  }

  bool number(double value) {
    if (!expects_value() || field_->holds_text) return misplaced("a number");
    count_item();
    field_->numbers.push_back(value);
    return true;
  }

  bool misplaced(std::string_view found) {
    if (!collecting()) return true;
    std::string place(field_->name);
    for (int i = 0; i < level(); ++i) {
      place += fmt::format("[{}]", field_->lengths[i].back() - (i + 1 < level() ? 1 : 0));
    }
    const char* value = field_->holds_text ? "text" : "a number";
    field_->flaw =
        fmt::format("{} is {}, but must be {}", place, found, expects_value() ? value : "a list");
    return true;
  }

  bool descend() {
    if (++depth_ <= max_depth) return true;
    throw InvalidArgument(fmt::format("nested more than {} deep, which no model is", max_depth));
  }

  bool ascend() {
    --depth_;
    return true;
  }

  ModelFields& fields_;
  ModelField* field_ = nullptr;
  int depth_ = 0;
};

/// Tells `collector` of a value as nlohmann's parser would.
void replay_json(simdjson::dom::element value, FieldCollector& collector) {
  using Type = simdjson::dom::element_type;
  std::string text;
  switch (value.type()) {
    case Type::ARRAY: {
      const simdjson::dom::array items = value.get_array().value_unsafe();
      collector.start_array(0);
      for (const simdjson::dom::element item : items) replay_json(item, collector);
      collector.end_array();
      break;
    }
    case Type::OBJECT: {
      const simdjson::dom::object fields = value.get_object().value_unsafe();
      collector.start_object(0);
      for (const simdjson::dom::key_value_pair field : fields) {
        collector.key(text = field.key);
        replay_json(field.value, collector);
      }
      collector.end_object();
      break;
    }
    case Type::STRING:
      collector.string(text = value.get_string().value_unsafe());
      break;
    case Type::BOOL:
      collector.boolean(value.get_bool().value_unsafe());
      break;
    case Type::NULL_VALUE:
      collector.null();
      break;
    default:
      collector.number_float(value.get_double().value_unsafe(), text);
  }
}

}  // namespace

ModelFields parse_model_fields(std::string_view text) {
  ModelFields fields;
  FieldCollector collector(fields);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS) {
    replay_json(root, collector);
  } else {
    // It is ten times slower, but names the line of a fault, and needs no memory for a tree.
    nlohmann::json::sax_parse(text, &collector);
  }
  return fields;
}

}  // namespace credent
