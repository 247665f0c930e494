#include "host/intent/online/table_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"

namespace credent::online {
namespace {

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// NaN unless all of the text is a number, with a decimal point or comma.
double number_in(std::string text) {
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size()
             ? value
             : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

int find_state(const Domain& domain, const std::string& text) {
  if (const int exact = domain.find(text); exact >= 0) return exact;
  const auto resembles = [lower = in_lower_case(text),
                          value = number_in(text)](const std::string& state) {
    return in_lower_case(state) == lower || number_in(state) == value;
  };
  if (std::ranges::count_if(domain.states, resembles) != 1) return -1;
  return static_cast<int>(std::ranges::find_if(domain.states, resembles) - domain.states.begin());
}

std::vector<std::string> known_columns(const Network& network) {
  constexpr std::size_t enough = 1000;
  std::vector<std::string> names;
  for (const Classifier& classifier : network.settings().classifiers) {
    names.insert(names.end(), classifier.columns.begin(), classifier.columns.end());
  }
  for (int node = 0; node < network.size() && names.size() < enough; ++node) {
    if (!network.children(node).empty()) continue;
    for (std::string& name : network.columns(node)) names.push_back(std::move(name));
  }
  return names;
}

std::vector<bool> inferred_nodes(const Network& network, const RecognizeOptions& options) {
  std::vector<bool> inferred(network.size());
  for (int node = 0; node < network.size(); ++node) {
    inferred[node] = !network.parents(node).empty() && !network.children(node).empty();
  }
  for (const int node : watched_nodes(network, options.filter)) inferred[node] = true;
  for (const std::string& name : options.observe) inferred[network.node(name)] = false;
  return inferred;
}

TableColumns::TableColumns(const Network& network, const RecognizeOptions& options, int scored_node,
                           std::vector<std::string> names, std::string source, Nodes nodes)
    : network_(network),
      cells_(network),
      time_scale_(options.time_scale),
      scored_node_(scored_node),
      names_(std::move(names)),
      source_(std::move(source)),
      taken_(names_.size()) {
  for (int i = 0; i < std::ssize(names_); ++i) {
    const auto [entry, is_new] = positions_.try_emplace(names_[i], i);
    if (!is_new) entry->second = -1;
    const auto [lower, is_alone] = lower_positions_.try_emplace(in_lower_case(names_[i]), i);
    if (!is_alone) lower->second = -1;
  }
  if (!options.time.empty()) time_ = take({require(options.time), {}, true});
  const int ids = options.sequence.empty() ? find_free("sequence") : require(options.sequence);
  if (ids >= 0)
    sequence_ = take({ids, [this](const std::string& id) { return sequence_code(id); }});
  if (!options.label.empty()) label_ = take_states(require(options.label), scored_node);
  match_classifiers();
  match_nodes(options, nodes);
  if (options.time.empty()) match_time();
  // A row with a time or an index of its own is never empty, so an empty one is then no slice.
  selection_.empty_rows = time_ < 0 && sequence_ < 0 && selection_.columns.size() == names_.size();
}

int TableColumns::find(const std::string& name) const {
  const auto exact = positions_.find(name);
  if (exact != positions_.end() && exact->second >= 0) return exact->second;
  const auto lower = lower_positions_.find(in_lower_case(name));
  if (lower == lower_positions_.end()) return -1;
  const int position =
      lower->second >= 0 ? lower->second : find_column(names_, name, source_).value_or(-1);
  // A column that is spelled exactly like one node is not another's.
  const bool elsewhere =
      position >= 0 && names_[position] != name && network_.find(names_[position]) >= 0;
  return elsewhere ? -1 : position;
}

int TableColumns::find_free(const std::string& name) const {
  const int position = find(name);
  return position < 0 || taken_[position] || network_.find(names_[position]) >= 0 ? -1 : position;
}

int TableColumns::require(const std::string& name) const {
  return match_columns(names_, std::span(&name, 1), source_)[0];
}

int TableColumns::take(FeedColumn column) {
  if (taken_[column.position]) {
    throw InvalidArgument(
        fmt::format("{}: column \"{}\" is given two roles", source_, names_[column.position]));
  }
  taken_[column.position] = true;
  selection_.columns.push_back(std::move(column));
  return static_cast<int>(selection_.columns.size()) - 1;
}

int TableColumns::take_states(int position, int node) {
  return take({.position = position,
               .code = [this, node](const std::string& text) { return state_code(node, text); },
               .knows =
                   [this, node](const std::string& text) {
                     return find_state(network_.domain(node), text) >= 0;
                   }});
}

void TableColumns::match_classifiers() {
  const std::vector<Classifier>& classifiers = network_.settings().classifiers;
  for (int i = 0; i < std::ssize(classifiers); ++i) {
    const Classifier& own = classifiers[i];
    if (std::ranges::none_of(own.columns, [&](const auto& name) { return find(name) >= 0; }))
      continue;
    int cell = cells_.classifiers[i];
    for (const std::string& name : own.columns) {
      numbers_.push_back({take({require(name)}), cell++, own.node});
    }
    const int start = find(own.columns[0] + "_start");
    if (start >= 0) windows_.push_back({take({start, {}, true}), i, own.node});
  }
}

void TableColumns::match_nodes(const RecognizeOptions& options, Nodes nodes) {
  std::vector<bool> inferred(network_.size());
  if (nodes == Nodes::measured) {
    inferred = inferred_nodes(network_, options);
  } else if (label_ >= 0) {
    inferred[scored_node_] = true;
  }
  for (const std::string& name : options.observe) {
    static_cast<void>(require(network_.columns(network_.node(name))[0]));
  }
  std::vector<std::string> ignored;
  std::vector<std::string> absent;
  for (int node = 0; node < network_.size(); ++node) {
    int cell = cells_.values[node];
    for (const std::string& name : network_.columns(node)) {
      const int position = find(name);
      if (position < 0) {
        const bool expected = network_.children(node).empty() || node == scored_node_;
        if (!inferred[node] && expected) absent.push_back(name);
      } else if (!inferred[node] && network_.discrete(node)) {
        states_.push_back({take_states(position, node), cell, node});
      } else if (!inferred[node]) {
        numbers_.push_back({take({position}), cell, node});
      } else if (node == scored_node_ && label_ < 0) {
        label_ = take_states(position, node);
      } else if (!taken_[position]) {
        ignored.push_back(name);
      }
      ++cell;
    }
  }
  if (numbers_.empty() && states_.empty()) {
    throw InvalidArgument(fmt::format(
        "{}: the network measures {}, but the columns are {}; name them in order with --names",
        source_, list_names(known_columns(network_)), list_names(names_)));
  }
  if (!absent.empty()) {
    notes_.push_back("not in the table, and so never measured: " + list_names(absent));
  }
  if (!ignored.empty()) {
    notes_.push_back(
        fmt::format("inferred and not read, unless named with --observe: {}", list_names(ignored)));
  }
}

void TableColumns::match_time() {
  bool doubtful = false;
  for (const char* name : {"time", "t", "timestamp"}) {
    const int position = find_free(name);
    if (position < 0) continue;
    // This is more often a temperature.
    if (names_[position] == "T") {
      doubtful = true;
      continue;
    }
    time_ = take({position, {}, true});
    return;
  }
  if (doubtful)
    notes_.emplace_back("column \"T\" is not taken as the time; name it with --time if it is");
  if (network_.settings().step_seconds == 0) return;
  notes_.push_back(
      fmt::format("no column \"time\", so the rows are {} s apart; --time names another",
                  network_.settings().step_seconds));
}

std::string TableColumns::time_name() const {
  return time_ < 0 ? "time" : names_[selection_.columns[time_].position];
}

std::string TableColumns::sequence_name() const {
  return sequence_ < 0 ? "" : names_[selection_.columns[sequence_].position];
}

double TableColumns::state_code(int node, const std::string& text) {
  const int state = find_state(network_.domain(node), text);
  if (state >= 0) return state;
  unknown_.push_back(text);
  return -static_cast<double>(unknown_.size());
}

double TableColumns::sequence_code(const std::string& id) {
  const auto [entry, is_new] = sequence_numbers_.try_emplace(id, std::ssize(sequences_));
  if (is_new) sequences_.push_back(id);
  return entry->second;
}

double TableColumns::checked_state(int node, double code) const {
  return code < 0 ? network_.state(node, unknown_[static_cast<std::size_t>(-code) - 1]) : code;
}

void TableColumns::read(std::span<const double> record, std::span<double> row,
                        std::span<double> window_starts) const {
  for (const Link& link : numbers_) row[link.to] = record[link.from];
  for (const Link& link : states_) row[link.to] = checked_state(link.node, record[link.from]);
  for (const Link& link : windows_) window_starts[link.to] = record[link.from] * time_scale_;
}

double TableColumns::label(std::span<const double> record) const {
  if (label_ < 0) return std::numeric_limits<double>::quiet_NaN();
  return checked_state(scored_node_, record[label_]);
}

int TableColumns::sequence(std::span<const double> record) const {
  if (sequence_ < 0) return 0;
  if (std::isnan(record[sequence_])) throw InvalidArgument("the id of the sequence is missing");
  return static_cast<int>(record[sequence_]);
}

}  // namespace credent::online
