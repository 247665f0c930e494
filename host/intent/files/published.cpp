#include "host/intent/files/published.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "credent/io/column_names.hpp"
#include "host/intent/network/family.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

class TableAssembler {
 public:
  TableAssembler(const Source& source, const PublishedTable& table, const FamilyShape& shape)
      : source_(source), table_(table), shape_(shape), states_(shape.own->size()) {}

  std::vector<double> assemble() {
    if (shape_.rows * states_ > max_table_size) {
      fail(table_.offset, fmt::format("its table has more than {} cells", max_table_size));
    }
    if (!table_.cells.empty()) require_size(table_.offset, table_.cells, shape_.rows * states_);
    if (!table_.default_row.empty()) require_size(table_.offset, table_.default_row, states_);
    std::vector<const PublishedRow*> listed(shape_.rows);
    for (const PublishedRow& row : table_.rows) {
      require_size(row.offset, row.probabilities, states_);
      const std::int64_t position = position_of(row);
      if (listed[position] != nullptr && listed[position]->probabilities != row.probabilities) {
        fail(row.offset, fmt::format("the row for {} is given twice", shape_.describe(position)));
      }
      listed[position] = &row;
    }
    if (table_.rows.empty() && !table_.cells.empty() && !table_.node_slowest) return table_.cells;
    std::vector<double> cells;
    for (std::int64_t row = 0; row < shape_.rows; ++row) {
      if (listed[row] == nullptr && table_.cells.empty() && table_.default_row.empty()) {
        fail(table_.offset, shape_.given.empty()
                                ? "its probabilities are missing"
                                : fmt::format("the row for {} is missing", shape_.describe(row)));
      }
      for (int state = 0; state < states_; ++state) {
        cells.push_back(listed[row] != nullptr ? listed[row]->probabilities[state]
                        : table_.cells.empty() ? table_.default_row[state]
                        : table_.node_slowest  ? table_.cells[state * shape_.rows + row]
                                               : table_.cells[row * states_ + state]);
      }
    }
    return cells;
  }

 private:
  [[noreturn]] void fail(std::size_t offset, std::string_view message) const {
    fail_at(source_, offset, fmt::format("node {}: {}", io::quote(table_.node), message));
  }

  void require_size(std::size_t offset, const std::vector<double>& cells, std::int64_t size) const {
    if (std::ssize(cells) != size) {
      fail(offset, fmt::format("expected {} probabilities, not {}", size, cells.size()));
    }
  }

  [[nodiscard]] std::int64_t position_of(const PublishedRow& row) const {
    if (row.states.size() != shape_.given.size()) {
      fail(row.offset, fmt::format("the row names {} states for {} parents", row.states.size(),
                                   shape_.given.size()));
    }
    std::int64_t position = 0;
    for (std::size_t i = 0; i < row.states.size(); ++i) {
      const int state = shape_.given[i]->find(row.states[i]);
      if (state < 0) {
        fail(row.offset, fmt::format("its parent {} has no state {}; its states are {}",
                                     io::quote(table_.parents[i]), io::quote(row.states[i]),
                                     list_names(shape_.given[i]->states)));
      }
      position = position * shape_.given[i]->size() + state;
    }
    return position;
  }

  const Source& source_;
  const PublishedTable& table_;
  const FamilyShape& shape_;
  int states_;
};

}  // namespace

Network PublishedNetwork::build(const Source& source) const {
  const auto fail = [&](std::size_t offset, std::string_view node, std::string_view message) {
    fail_at(source, offset, fmt::format("node {}: {}", io::quote(node), message));
  };
  std::unordered_map<std::string_view, int> positions;
  std::vector<Domain> domains;
  for (const PublishedVariable& variable : variables) {
    if (!positions.emplace(variable.name, domains.size()).second) {
      fail(variable.offset, variable.name, "it is declared twice");
    }
    if (variable.states.empty()) fail(variable.offset, variable.name, "it has no states");
    domains.push_back({variable.states, {}});
  }
  std::vector<const PublishedTable*> table_of(variables.size());
  for (const PublishedTable& table : tables) {
    const auto node = positions.find(table.node);
    if (node == positions.end())
      fail(table.offset, table.node, "it has a table but is not declared");
    if (table_of[node->second] != nullptr) fail(table.offset, table.node, "it has two tables");
    table_of[node->second] = &table;
  }

  NetworkBuilder builder;
  for (int node = 0; node < std::ssize(variables); ++node) {
    const PublishedVariable& variable = variables[node];
    if (table_of[node] == nullptr) fail(variable.offset, variable.name, "it has no table");
    const PublishedTable& table = *table_of[node];
    std::vector<Parent> parents;
    for (const std::string& parent : table.parents) {
      if (!positions.contains(parent)) {
        fail(table.offset, table.node,
             fmt::format("its parent {} is not declared", io::quote(parent)));
      }
      parents.push_back({positions.at(parent)});
    }
    const FamilyShape shape(node, parents, false,
                            [&](int member) -> const Domain& { return domains[member]; });
    builder.add_discrete(variable.name, variable.states, parents,
                         TableAssembler(source, table, shape).assemble());
  }
  return build_from(source, builder, {.name = name});
}

void fail_at(const Source& source, std::size_t offset, std::string_view message) {
  Entry{&source, offset}.fail(message);
}

double probability_in(const Source& source, std::size_t offset, std::string_view text,
                      std::string_view node) {
  double value = 0;
  if (io::read_cell(text, {}, value) != io::CellKind::number) {
    fail_at(source, offset,
            fmt::format("node {}: {} is not a probability", io::quote(node), io::quote(text)));
  }
  return value;
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\n';
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool same_letters(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char letter, char lower) {
    return (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) == lower;
  });
}

}  // namespace credent::network_file
