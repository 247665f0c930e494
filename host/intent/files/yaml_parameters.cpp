#include "host/intent/files/yaml_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/mixture/model.hpp"
#include "host/intent/files/name_index.hpp"
#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

using Kind = NodeParameters::Kind;

/// Of all stand-in densities of one node.
constexpr double max_untrained_numbers = 1e7;

class ParameterReader {
 public:
  explicit ParameterReader(const ParameterUser& user)
      : user_(user), shape_(user.shape), size_(shape_.own->size()) {}

  NodeParameters read(const Entry& entry, bool initial) {
    result_.kind = shape_.kind();
    result_.fixed = flag_in(entry, "fixed");
    if (const Entry* form = entry.find("covariance")) {
      result_.diagonal =
          form->position_in(std::vector<std::string>{"full", "diagonal"}, "the forms") == 1;
    }
    const auto [key, given] = numbers_of(entry);
    if (!initial && key == "action") result_.kind = Kind::action;
    const Entry* numbers = initial ? entry.find("initial") : given;
    if (result_.kind != Kind::action && shape_.rows * size_ > max_table_size) {
      fail(entry, fmt::format("its table has more than {} cells", max_table_size));
    }
    if (!initial && !key.empty()) check_key(*given, key);
    if (numbers == nullptr || numbers->text == "learn") {
      stand_in(entry);
      // A uniform start is a fair choice for a network that is complete otherwise.
      result_.untrained =
          numbers != nullptr || result_.kind != Kind::table ||
          !(entry.find("shared") != nullptr || (given != nullptr && given->text != "learn"));
      if (result_.untrained && result_.fixed) fail(entry, "it is fixed, but has no parameters");
    } else {
      read_numbers(*numbers, !initial && key == "rates");
    }
    return std::move(result_);
  }

 private:
  [[noreturn]] void fail(const Entry& entry, std::string_view message) const {
    entry.fail(fmt::format("node {}: {}", io::quote(user_.node), message));
  }

  [[nodiscard]] std::pair<std::string_view, const Entry*> numbers_of(const Entry& entry) const {
    std::pair<std::string_view, const Entry*> found;
    for (const std::string_view key : {"table", "action", "rates", "gate", "density"}) {
      if (entry.find(key) == nullptr) continue;
      if (found.second != nullptr)
        fail(entry.at(key), fmt::format("give \"{}\" or \"{}\", not both", found.first, key));
      found = {key, entry.find(key)};
    }
    return found;
  }

  void check_key(const Entry& entry, std::string_view key) const {
    const Kind kind = shape_.kind();
    if (kind == (key == "density" ? Kind::density : key == "gate" ? Kind::gate : Kind::table)) {
      if (key == "rates" && entry.text == "learn") fail(entry, "give rates to start learning from");
      return;
    }
    fail(entry, kind == Kind::density ? "without \"states\" it is continuous, and needs \"density\""
                : kind == Kind::gate  ? "with states and a continuous parent, it needs \"gate\""
                                      : "with states and no continuous parent, it needs \"table\"");
  }

  void stand_in(const Entry& entry) {
    const std::int64_t rows = result_.kind == Kind::action ? 2 : shape_.rows;
    if (result_.kind != Kind::density) result_.probabilities.assign(rows * size_, 1.0 / size_);
    if (result_.kind == Kind::table || result_.kind == Kind::action) return;
    const bool gate = result_.kind == Kind::gate;
    const bool joint = !gate && shape_.inputs > 0 && flag_in(entry, "joint");
    const int dimension = gate ? shape_.inputs : joint ? shape_.inputs + size_ : size_;
    const std::int64_t count = gate ? rows * size_ : rows;
    const double components = entry.find("components") ? number_in(entry.at("components")) : 1;
    if (components < 1 || components != std::floor(components) ||
        components * count * (dimension + 4) * (dimension + 4) > max_untrained_numbers) {
      fail(entry, "\"components\" must be a whole number from 1 up, and few enough to be learned");
    }
    const int size = static_cast<int>(components);
    NodeDensity density{GaussianMixture::from_factors(
                            Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Zero(size, dimension),
                            Eigen::MatrixXd::Identity(dimension, dimension).replicate(1, size)),
                        {},
                        joint};
    if (!gate && !joint && shape_.inputs > 0) density.gain.setZero(size_, shape_.inputs);
    result_.densities.assign(count, density);
  }

  void read_numbers(const Entry& entry, bool rates) {
    static const Domain activity{{"inactive", "active"}};
    std::vector<const Entry*> rows;
    collect(entry, result_.kind == Kind::action ? std::vector{&activity} : shape_.given, rows);
    for (int row = 0; row < std::ssize(rows); ++row) {
      if (result_.kind == Kind::density) {
        result_.densities.push_back(read_density(*rows[row], shape_.inputs, size_));
      } else if (result_.kind == Kind::gate) {
        read_gate(*rows[row]);
      } else {
        std::vector<double> cells = read_row(*rows[row]);
        if (rates && rows[row]->is(Entry::Kind::mapping) && row < size_) {
          cells[row] -= std::accumulate(cells.begin(), cells.end(), 0.0);
        }
        std::vector<double>& table = rates ? result_.rates : result_.probabilities;
        table.insert(table.end(), cells.begin(), cells.end());
      }
    }
  }

  /// For each state, the value of the key that names it, matches it first, or is `otherwise`.
  [[nodiscard]] std::vector<const Entry*> by_state(const Entry& mapping,
                                                   const Domain& domain) const {
    const NameIndex& index = indices_.try_emplace(&domain, domain.states).first->second;
    std::vector<const Entry*> values(domain.size());
    const Entry* otherwise = nullptr;
    for (int i = 0; i < mapping.size(); ++i) {
      const std::string& key = mapping.keys[i].text;
      const std::vector<int> states = index.find(key);
      if (states.empty() && key == "otherwise") {
        otherwise = &mapping.items[i];
      } else if (states.empty()) {
        fail(mapping.keys[i],
             fmt::format("{} is none of the states {}", io::quote(key), list_names(domain.states)));
      }
      for (const int state : states) {
        if (values[state] == nullptr || domain.states[state] == key)
          values[state] = &mapping.items[i];
      }
    }
    std::replace(values.begin(), values.end(), static_cast<const Entry*>(nullptr), otherwise);
    return values;
  }

  /// A mapping goes by the states of the first parent, and a list holds all rows in order.
  void collect(const Entry& entry, const std::vector<const Domain*>& given,
               std::vector<const Entry*>& rows) const {
    if (given.empty()) {
      rows.push_back(&entry);
    } else if (entry.is(Entry::Kind::mapping)) {
      const std::vector<const Domain*> rest(given.begin() + 1, given.end());
      for (int state = 0; const Entry* value : by_state(entry, *given[0])) {
        if (value == nullptr)
          fail(entry, fmt::format("the row for {} is missing", io::quote(given[0]->states[state])));
        collect(*value, rest, rows);
        ++state;
      }
    } else {
      std::int64_t count = 1;
      for (const Domain* domain : given) count *= domain->size();
      if (entry.size() != count) {
        fail(entry, fmt::format("expected a list of {} rows, or a mapping from {}", count,
                                list_names(given[0]->states)));
      }
      for (const Entry& item : entry.items) rows.push_back(&item);
    }
  }

  /// The states that one key stands for share its number evenly.
  [[nodiscard]] std::vector<double> read_row(const Entry& entry) const {
    if (!entry.is(Entry::Kind::mapping)) return read_cells(entry, size_);
    const std::vector<const Entry*> values = by_state(entry, *shape_.own);
    std::vector<int> sharing(entry.size());
    for (const Entry* value : values) {
      if (value != nullptr) ++sharing[value - entry.items.data()];
    }
    std::vector<double> cells;
    cells.reserve(size_);
    for (const Entry* value : values) {
      cells.push_back(value != nullptr ? number_in(*value) / sharing[value - entry.items.data()]
                                       : 0);
    }
    return cells;
  }

  [[nodiscard]] std::vector<double> read_cells(const Entry& entry, int count) const {
    std::vector<double> cells = numbers_in(entry);
    if (std::ssize(cells) != count)
      fail(entry, fmt::format("expected {} numbers, not {}", count, cells.size()));
    return cells;
  }

  /// A list of rows; a single row or column may be one list.
  [[nodiscard]] Eigen::MatrixXd read_matrix(const Entry& entry, int rows, int columns) const {
    std::vector<double> cells;
    if (entry.size() == rows && entry.items[0].is(Entry::Kind::list)) {
      for (const Entry& row : entry.items) {
        for (const double cell : read_cells(row, columns)) cells.push_back(cell);
      }
    } else if (rows == 1 || columns == 1) {
      cells = read_cells(entry, rows * columns);
    } else {
      fail(entry, fmt::format("expected {} lists of {} numbers", rows, columns));
    }
    return Eigen::Map<const Eigen::MatrixXd>(cells.data(), columns, rows).transpose();
  }

  void read_gate(const Entry& entry) {
    std::vector<const Entry*> states;
    collect(entry, {shape_.own}, states);
    std::vector<double> shares;
    for (const Entry* state : states) {
      result_.densities.push_back(read_density(*state, 0, shape_.inputs));
      shares.push_back(state->find("share") ? number_in(state->at("share")) : 1);
    }
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (const double share : shares) result_.probabilities.push_back(share / std::abs(sum));
  }

  [[nodiscard]] NodeDensity read_density(const Entry& entry, int inputs, int outputs) const {
    entry.expect_keys(
        {"mean", "deviation", "covariance", "mixture", "model", "gain", "joint", "share"});
    if (entry.find("share") && result_.kind != Kind::gate) fail(entry, "only a gate has shares");
    if (!!entry.find("model") + !!entry.find("mixture") +
            !!(entry.find("deviation") || entry.find("covariance") || entry.find("mean")) !=
        1) {
      fail(entry, "a density has one of \"deviation\", \"covariance\", \"mixture\" and \"model\"");
    }
    const Entry* gain = entry.find("gain");
    const Entry* model = entry.find("model");
    const bool joint = inputs > 0 && (model != nullptr ? gain == nullptr : flag_in(entry, "joint"));
    NodeDensity density{model != nullptr ? read_fitted(*model, joint ? inputs : 0, outputs)
                                         : read_mixture(entry, joint ? inputs + outputs : outputs),
                        {},
                        joint};
    if (inputs > 0 && !joint) {
      if (gain == nullptr)
        fail(entry, "with a continuous parent, a density needs \"gain\", \"joint\" or \"model\"");
      density.gain = read_matrix(*gain, outputs, inputs);
    } else if (gain != nullptr) {
      fail(*gain, "a gain needs a continuous node with a continuous parent, and no \"joint\"");
    }
    return density;
  }

  [[nodiscard]] GaussianMixture read_mixture(const Entry& entry, int dimension) const {
    const Entry* list = entry.find("mixture");
    const std::span<const Entry> components = list != nullptr ? list->each() : std::span(&entry, 1);
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(std::ssize(components));
    Eigen::MatrixXd means = Eigen::MatrixXd::Zero(weights.size(), dimension);
    std::vector<Eigen::MatrixXd> covariances;
    for (int k = 0; k < weights.size(); ++k) {
      const Entry& component = components[k];
      if (list != nullptr) component.expect_keys({"weight", "mean", "deviation", "covariance"});
      if (const Entry* weight = component.find("weight")) weights[k] = number_in(*weight);
      if (const Entry* mean = component.find("mean"))
        means.row(k) = read_matrix(*mean, 1, dimension);
      covariances.push_back(read_covariance(component, dimension));
    }
    try {
      return {weights, means, covariances};
    } catch (const InvalidArgument& error) {
      fail(entry, error.what());
    }
  }

  [[nodiscard]] Eigen::MatrixXd read_covariance(const Entry& component, int dimension) const {
    const Entry* covariance = component.find("covariance");
    if ((covariance != nullptr) == (component.find("deviation") != nullptr)) {
      fail(component, "a Gaussian has either \"deviation\" or \"covariance\"");
    }
    if (covariance != nullptr) return read_matrix(*covariance, dimension, dimension);
    const Entry& entry = component.at("deviation");
    const std::vector<double> deviations =
        read_cells(entry, entry.is(Entry::Kind::list) ? dimension : 1);
    Eigen::MatrixXd result = Eigen::MatrixXd::Zero(dimension, dimension);
    for (int i = 0; i < dimension; ++i) {
      const double deviation = deviations[i % deviations.size()];
      if (deviation <= 0) fail(entry, "a deviation must be positive");
      result(i, i) = deviation * deviation;
    }
    return result;
  }

  /// A model of `credent fit`, with its columns in the node's order: by name, or else by position.
  [[nodiscard]] GaussianMixture read_fitted(const Entry& file, int inputs, int outputs) const {
    const std::string path =
        std::filesystem::path(file.source->path).parent_path() / file.scalar("a file");
    try {
      const Model model = read_model(path);
      const std::span wanted = std::span(user_.columns).last(inputs + outputs);
      const std::vector<int> positional = inputs_first(model);
      std::vector<int> order;
      bool moved = false;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        auto found = find_column(model.columns, wanted[i], path);
        if (!found)
          found = find_column(model.columns, wanted[i].substr(wanted[i].rfind('.') + 1), path);
        if (!found || std::ranges::count(order, *found) > 0) continue;
        order.push_back(*found);
        moved = moved || i >= positional.size() || positional[i] != *found;
      }
      if (order.size() < wanted.size())
        order = moved || positional.size() != wanted.size() ? std::vector<int>() : positional;
      const auto given = std::ssize(model.given);
      if (order.empty() || (given > 0 && (given != inputs ||
                                          !std::is_permutation(order.begin(), order.begin() + given,
                                                               positional.begin())))) {
        throw InvalidArgument(fmt::format(
            "{} is over {} with {} given, but must be over {} with the first {} or none given",
            path, list_names(model.columns), given, list_names(wanted), inputs));
      }
      return model.mixture.marginal(order);
    } catch (const InvalidArgument& error) {
      fail(file, error.what());
    }
  }

  const ParameterUser& user_;
  const FamilyShape& shape_;
  int size_;
  NodeParameters result_;
  mutable std::map<const Domain*, NameIndex> indices_;
};

}  // namespace

NodeParameters read_parameters(const Entry& entry, bool initial, const ParameterUser& user) {
  return ParameterReader(user).read(entry, initial);
}

bool flag_in(const Entry& entry, std::string_view key) {
  const Entry* value = entry.find(key);
  if (value == nullptr) return false;
  if (same_letters(value->text, "true") || same_letters(value->text, "yes")) return true;
  if (same_letters(value->text, "false") || same_letters(value->text, "no")) return false;
  value->fail("expected true or false");
}

double number_in(const Entry& entry) {
  double value = 0;
  if (io::read_cell(entry.scalar("a number"), {}, value) != io::CellKind::number) {
    entry.fail(fmt::format("expected a number, not {}", io::quote(entry.text)));
  }
  return value;
}

std::vector<double> numbers_in(const Entry& entry) {
  std::vector<double> numbers;
  for (const Entry& item : entry.each()) numbers.push_back(number_in(item));
  return numbers;
}

std::vector<std::string> names_in(const Entry& entry) {
  std::vector<std::string> names;
  for (const Entry& item : entry.each()) names.push_back(item.scalar("a name"));
  return names;
}

}  // namespace credent::network_file
