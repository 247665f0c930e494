// Beliefs as JSON.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/io/cell.hpp"
#include "host/world/belief/axes.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {
namespace {

using JsonKind = JsonValue::Kind;

/// Whether the key belongs to a Gaussian, also in a spelling that is then refused: read as a label,
/// it would silently give nonsense.
bool names_a_moment(std::string_view key) {
  constexpr std::string_view words[] = {"mean",   "covariance", "variance", "deviation",
                                        "stddev", "std",        "cov",      "var"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == key.size() && std::ranges::equal(word, key, [](char lower, char any) {
             return lower == (any | 0x20);
           });
  });
}

/// A number counts as a list of one.
std::span<const JsonValue> listed_in(const JsonValue& value, std::size_t most) {
  if (!value.is(JsonKind::array)) return {&value, 1};
  if (value.items.empty() || value.items.size() > most) {
    value.fail(fmt::format("expected from 1 to {} entries, not {}", most, value.items.size()));
  }
  return value.items;
}

void read_numbers(const JsonValue& value, int count, double* numbers) {
  const auto items = listed_in(value, max_belief_particles);
  if (std::ssize(items) != count) {
    value.fail(fmt::format("expected {} numbers, not {}", count, items.size()));
  }
  for (int i = 0; i < count; ++i) numbers[i] = items[i].as_number();
}

int dimension_in(const JsonValue& vector) {
  return static_cast<int>(listed_in(vector, max_dimension).size());
}

/// From rows, from all d · d numbers in one list, or from one variance for each or every dimension.
void read_covariance(const JsonValue& value, int d, double* matrix) {
  const auto items = listed_in(value, max_dimension * max_dimension);
  const auto count = std::ssize(items);
  if (items.front().is(JsonKind::array)) {
    if (count != d) value.fail(fmt::format("has {} rows, but the mean has {} numbers", count, d));
    for (int i = 0; i < d; ++i) read_numbers(items[i], d, matrix + i * d);
  } else if (count == d * d) {
    read_numbers(value, d * d, matrix);
  } else if (count == d || count == 1) {
    std::fill_n(matrix, d * d, 0.0);
    for (int i = 0; i < d; ++i) matrix[i * d + i] = items[count == 1 ? 0 : i].as_number();
  } else {
    value.fail(fmt::format("has {} numbers, but the mean has {}", count, d));
  }
}

Belief read_plain(const JsonValue& value, const AttributeScheme& scheme) {
  const int d = dimension_in(value);
  std::array<double, max_dimension> numbers;
  read_numbers(value, d, numbers.data());
  return plain_value(Eigen::Map<const Eigen::VectorXd>(numbers.data(), d), scheme);
}

Belief read_gaussian(const JsonValue& value, const AttributeScheme& scheme) {
  value.expect_keys({"mean", "covariance", "variance", "deviation"});
  const JsonValue& centre = value.at("mean");
  if (value.items.size() == 1) return read_plain(centre, scheme);
  if (value.items.size() > 2) value.fail("give one of covariance, variance and deviation");
  const JsonValue& spread = value.items[&centre == value.items.data() ? 1 : 0];
  const int d = dimension_in(centre);
  beliefs::Scratch scratch(d + d * d);
  double* mean = scratch.data();
  double* covariance = mean + d;
  read_numbers(centre, d, mean);
  if (spread.key == "deviation") {
    const auto items = listed_in(spread, d);
    if (items.size() > 1 && std::ssize(items) != d)
      spread.fail(fmt::format("expected {} numbers", d));
    for (const JsonValue& item : items) {
      if (item.as_number() <= 0) spread.fail("must be above 0");
    }
  }
  read_covariance(spread, d, covariance);
  if (spread.key == "deviation") {
    for (int i = 0; i < d * d; ++i) covariance[i] *= covariance[i];
  }
  return beliefs::gaussian_at(d, mean, covariance);
}

/// One column for each entry.
Eigen::MatrixXd read_points(const JsonValue& value, int most) {
  const auto rows = listed_in(value, most);
  const int d = dimension_in(rows.front());
  Eigen::MatrixXd points(d, rows.size());
  for (int k = 0; k < points.cols(); ++k) read_numbers(rows[k], d, points.col(k).data());
  return points;
}

Eigen::VectorXd read_weights(const JsonValue& object, Eigen::Index count) {
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(count);
  if (const JsonValue* given = object.find("weights")) {
    read_numbers(*given, static_cast<int>(count), weights.data());
  }
  return weights;
}

Belief read_mixture(const JsonValue& value) {
  value.expect_keys({"weights", "means", "covariances"});
  const Eigen::MatrixXd means = read_points(value.at("means"), max_belief_components);
  const auto d = static_cast<int>(means.rows());
  const JsonValue& list = value.at("covariances");
  if (std::ssize(list.as_array()) != means.cols()) {
    list.fail(fmt::format("expected one for each of the {} means", means.cols()));
  }
  Eigen::MatrixXd covariances(d, d * means.cols());
  for (int k = 0; k < means.cols(); ++k) {
    read_covariance(list.items[k], d, covariances.col(k * d).data());
  }
  return Belief::mixture(read_weights(value, means.cols()), means, covariances);
}

Belief read_shares(const JsonValue& value) {
  std::vector<LabelShare> shares;
  shares.reserve(value.as_object().size());
  for (const JsonValue& member : value.items) {
    if (!member.is(JsonKind::number)) {
      member.fail(
          "expected the probability of this label; numbers go in \"mean\" and "
          "\"covariance\"");
    }
    shares.push_back({std::string(member.key), member.number});
  }
  return Belief::categorical(std::move(shares));
}

Belief read_form(const JsonValue& value, const AttributeScheme& scheme);

Belief read_joint(const JsonValue& value, AttributeScheme scheme) {
  scheme.labels.clear();
  std::vector<LabelShare> shares;
  std::vector<Belief> cases;
  for (const JsonValue& member : value.as_object()) {
    member.expect_keys({"probability", "value"});
    shares.push_back({std::string(member.key), member.at("probability").as_number()});
    cases.push_back(read_form(member.at("value"), scheme));
  }
  return Belief::joint(std::move(shares), std::move(cases));
}

Belief read_object(const JsonValue& value, const AttributeScheme& scheme) {
  for (const JsonValue& member : value.items) {
    if (names_a_moment(member.key)) return read_gaussian(value, scheme);
    if (member.is(JsonKind::number)) continue;
    if (member.key == "means" || member.key == "covariances") return read_mixture(value);
    if (member.key == "particles") {
      value.expect_keys({"particles", "weights"});
      const Eigen::MatrixXd points = read_points(member, max_belief_particles);
      return Belief::particles(points, read_weights(value, points.cols()));
    }
    if (member.key == "labels" || member.key == "joint") {
      value.expect_keys({member.key});
      return member.key == "labels" ? read_shares(member) : read_joint(member, scheme);
    }
  }
  return read_shares(value);
}

Belief read_form(const JsonValue& value, const AttributeScheme& scheme) {
  if (value.is(JsonKind::null)) return {};
  if (value.is(JsonKind::object)) return read_object(value, scheme);
  const bool only_labels = !scheme.labels.empty() && beliefs::declared_dimension(scheme) == 0;
  if (!value.is(JsonKind::array)) {
    return value.is(JsonKind::number) && !only_labels ? read_plain(value, scheme)
                                                      : Belief::label(label_text(value));
  }
  if (!only_labels) return read_plain(value, scheme);
  if (value.items.size() != scheme.labels.size()) {
    value.fail(fmt::format("expected a probability for each of the scheme's {} labels, not {}",
                           scheme.labels.size(), value.items.size()));
  }
  std::vector<LabelShare> shares;
  for (const JsonValue& item : value.items) {
    shares.push_back({scheme.labels[shares.size()], item.as_number()});
  }
  return Belief::categorical(std::move(shares));
}

void write_covariance(JsonWriter& json, const Belief& belief, int k) {
  const std::size_t d = belief.dimension();
  json.begin_array();
  for (std::size_t i = 0; i < d; ++i) json.value(std::span(belief.covariance(k).data() + i * d, d));
  json.end_array();
}

void write_mean(JsonWriter& json, const Belief& belief, int k) {
  json.value(std::span<const double>(belief.mean(k).data(), belief.dimension()));
}

void write_shares(JsonWriter& json, const Belief& belief) {
  const bool wrapped = std::ranges::any_of(belief.labels(), names_a_moment, &LabelShare::label);
  if (wrapped) json.key("labels").begin_object();
  for (const auto& [label, probability] : belief.labels()) json.field(label, probability);
  if (wrapped) json.end_object();
}

}  // namespace

std::string label_text(const JsonValue& value) {
  if (value.is(JsonKind::boolean)) return value.as_boolean() ? "true" : "false";
  if (value.is(JsonKind::number)) return fmt::format("{}", value.number);
  return std::string(value.as_string());
}

Belief read_belief(const JsonValue& value, const AttributeScheme& scheme) {
  Belief belief = read_form(value, scheme);
  check_belief(belief, scheme);
  return belief;
}

void write_json(JsonWriter& json, const Belief& belief) {
  if (belief.blank()) {
    json.null();
    return;
  }
  const auto list = [&](std::string_view key, const auto& write) {
    json.key(key).begin_array();
    for (int k = 0; k < belief.size(); ++k) write(json, belief, k);
    json.end_array();
  };
  const auto write_weight = [](JsonWriter& out, const Belief& of, int k) {
    out.value(of.weight(k));
  };
  json.begin_object();
  switch (belief.kind()) {
    case BeliefKind::gaussian:
      write_mean(json.key("mean"), belief, 0);
      write_covariance(json.key("covariance"), belief, 0);
      break;
    case BeliefKind::mixture:
      list("weights", write_weight);
      list("means", write_mean);
      list("covariances", write_covariance);
      break;
    case BeliefKind::particles:
      list("weights", write_weight);
      list("particles", write_mean);
      break;
    case BeliefKind::joint:
      json.key("joint").begin_object();
      for (std::size_t i = 0; i < belief.cases().size(); ++i) {
        const auto& [label, probability] = belief.labels()[i];
        json.key(label).begin_object().field("probability", probability);
        write_json(json.key("value"), belief.cases()[i]);
        json.end_object();
      }
      json.end_object();
      break;
    default:
      write_shares(json, belief);
  }
  json.end_object();
}

Attributes read_attributes(const JsonValue& value, const Scheme& scheme) {
  if (value.as_object().size() > max_attributes) {
    value.fail(fmt::format("there are {} attributes, but the most is {}", value.items.size(),
                           max_attributes));
  }
  Attributes attributes;
  attributes.reserve(value.items.size());
  for (const JsonValue& member : value.items) {
    if (member.key.empty() || member.key.size() > max_label_bytes) {
      value.fail(fmt::format("the name of an attribute has from 1 to {} bytes", max_label_bytes));
    }
    if (member.is(JsonKind::null)) continue;
    try {
      attribute_slot(attributes, member.key) = read_belief(member, scheme[member.key]);
    } catch (const InvalidArgument& error) {
      const std::string name = io::quote(member.key) + ": ";
      const bool named = std::string_view(error.what()).starts_with(name);
      throw InvalidArgument(fmt::format("attribute {}{}", named ? "" : name, error.what()));
    }
  }
  return attributes;
}

void write_json(JsonWriter& json, const Attributes& attributes) {
  json.begin_object();
  for (const auto& [name, belief] : attributes) write_json(json.key(name), belief);
  json.end_object();
}

Belief parse_belief(std::string_view json, const AttributeScheme& scheme) {
  thread_local JsonParser parser;
  return read_belief(parser.parse(json), scheme);
}

std::string format_belief(const Belief& belief) {
  std::string text;
  JsonWriter json(text);
  write_json(json, belief);
  return text;
}

}  // namespace credent
