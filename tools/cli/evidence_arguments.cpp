#include "tools/cli/evidence_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {
namespace {

constexpr std::size_t max_evidence_bytes = std::size_t{1} << 28;

/// Between commas; an empty place is NaN.
std::vector<double> listed_numbers(const std::string& text) {
  std::vector<double> numbers;
  std::istringstream list(text + ',');
  for (std::string number; std::getline(list >> std::ws, number, ',');) {
    numbers.push_back(NAN);
    number.erase(number.find_last_not_of(' ') + 1);
    if (!number.empty()) parse_value(number, numbers.back());
  }
  return numbers;
}

std::vector<double> json_numbers(const nlohmann::json& value, const std::string& node) {
  if (value.is_number()) return {value.get<double>()};
  const auto is_cell = [](const nlohmann::json& cell) {
    return cell.is_number() || cell.is_null();
  };
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_cell)) {
    throw InvalidArgument(fmt::format("node \"{}\" takes a list of numbers here", node));
  }
  std::vector<double> numbers;
  for (const nlohmann::json& cell : value)
    numbers.push_back(cell.is_null() ? NAN : cell.get<double>());
  return numbers;
}

}  // namespace

void Findings::add(int node, Finding finding) {
  if (!findings_.emplace(node, std::move(finding)).second) {
    throw InvalidArgument(fmt::format("node \"{}\" is given evidence twice", network_.name(node)));
  }
}

void Findings::add_word(const std::string& word) {
  const std::size_t first = word.find_first_of("=~");
  if (first == std::string::npos) {
    throw InvalidArgument(fmt::format(
        "\"{}\" is no evidence; write NODE=STATE, NODE=NUMBER or NODE~LIKELIHOOD,LIKELIHOOD",
        word));
  }
  // Names of nodes and states may hold these signs themselves.
  std::size_t sign = first;
  while (sign != std::string::npos && network_.find(word.substr(0, sign)) < 0) {
    sign = word.find_first_of("=~", sign + 1);
  }
  const int node = network_.node(word.substr(0, sign == std::string::npos ? first : sign));
  const std::string value = word.substr(sign + 1);
  Finding finding = {.soft = word[sign] == '~'};
  if (!finding.soft && network_.discrete(node)) {
    finding.state = network_.state(node, value);
  } else {
    try {
      finding.numbers = listed_numbers(value);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("node \"{}\": {}", network_.name(node), error.what()));
    }
  }
  add(node, std::move(finding));
}

void Findings::add_file(const std::string& path) {
  InputFile file(path);
  std::string text;
  const bool too_long = file.read(max_evidence_bytes, text);
  try {
    if (too_long) throw InvalidArgument("an evidence file holds less than 256 MiB");
    const auto object = nlohmann::json::parse(text);
    if (!object.is_object() ||
        !(object.empty() || object.contains("hard") || object.contains("soft"))) {
      throw InvalidArgument(R"(expected {"hard": {NODE: VALUE}, "soft": {NODE: [LIKELIHOODS]}})");
    }
    for (const char* key : {"hard", "soft"}) {
      const auto findings = object.find(key);
      if (findings == object.end()) continue;
      if (!findings->is_object())
        throw InvalidArgument(fmt::format("\"{}\" must be an object", key));
      for (const auto& item : findings->items()) {
        const int node = network_.node(item.key());
        const nlohmann::json& value = item.value();
        Finding finding = {.soft = key[0] == 's'};
        if (finding.soft || !network_.discrete(node)) {
          finding.numbers = json_numbers(value, item.key());
        } else if (value.is_primitive()) {
          finding.state =
              network_.state(node, value.is_string() ? value.get<std::string>() : value.dump());
        } else {
          throw InvalidArgument(
              fmt::format("node \"{}\" takes the name of a state here", item.key()));
        }
        add(node, std::move(finding));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    throw InvalidArgument(
        fmt::format("{}: not JSON: {}", file.name(), cause.substr(cause.find(' ') + 1)));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", file.name(), error.what()));
  }
}

bool Findings::settles(int node) const {
  const auto found = findings_.find(node);
  return found != findings_.end() && !found->second.soft &&
         std::ranges::none_of(found->second.numbers, [](double x) { return std::isnan(x); });
}

std::vector<std::string> Findings::hidden_columns(int node) const {
  const auto found = findings_.find(node);
  const std::vector<std::string> all = network_.columns(node);
  std::vector<std::string> hidden;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (found == findings_.end() || std::isnan(found->second.numbers[i])) hidden.push_back(all[i]);
  }
  return hidden;
}

void Findings::declare(InferenceOptions& options) const {
  options.evidence.emplace();
  for (const auto& entry : findings_) {
    (settles(entry.first) ? options.observed : *options.evidence).push_back(entry.first);
  }
}

void Findings::enter(Inference& inference) const {
  for (const auto& [node, finding] : findings_) {
    if (finding.state) {
      inference.observe(node, *finding.state);
    } else if (finding.soft) {
      inference.weigh(node, finding.numbers);
    } else {
      inference.observe(node, finding.numbers);
    }
  }
}

}  // namespace credent::cli
