#include "host/intent/files/yaml_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "host/intent/files/published.hpp"

namespace credent::network_file {
namespace {

using Kind = NodeParameters::Kind;

/// With more parents, rows are written as one list.
constexpr std::size_t max_named_parents = 3;

std::string vector_text(const Eigen::VectorXd& values) {
  return values.size() == 1 ? fmt::format("{}", values[0])
                            : yaml_list({values.data(), static_cast<std::size_t>(values.size())});
}

std::string matrix_text(const Eigen::MatrixXd& matrix) {
  if (matrix.rows() == 1) return vector_text(matrix.transpose());
  std::vector<std::string> rows;
  rows.reserve(matrix.rows());
  for (int i = 0; i < matrix.rows(); ++i) rows.push_back(vector_text(matrix.row(i).transpose()));
  return fmt::format("[{}]", fmt::join(rows, ", "));
}

/// Values are one line without its end, or a block of whole lines.
std::string keyed(std::string_view key, std::string_view value) {
  return value.ends_with('\n') ? fmt::format("{}:\n{}", key, indented(value))
                               : fmt::format("{}: {}\n", key, value);
}

std::string listed(std::string_view value) {
  return value.ends_with('\n') ? "- " + indented(value).substr(2) : fmt::format("- {}\n", value);
}

std::string density_text(const NodeDensity& density, const double* share) {
  const GaussianMixture& mixture = density.mixture;
  const auto component = [&](int k) {
    return "mean: " + vector_text(mixture.means().row(k).transpose()) +
           (mixture.axis_aligned()
                ? ", deviation: " + vector_text(mixture.covariance_factor(k).diagonal())
                : ", covariance: " + matrix_text(mixture.covariance(k)));
  };
  std::vector<std::string> keys;
  if (share != nullptr) keys.push_back(fmt::format("share: {}", *share));
  if (density.joint) keys.emplace_back("joint: true");
  if (density.gain.size() > 0) keys.push_back("gain: " + matrix_text(density.gain));
  if (mixture.size() == 1) {
    keys.push_back(component(0));
    return fmt::format("{{{}}}", fmt::join(keys, ", "));
  }
  std::string components;
  const Eigen::VectorXd weights = mixture.weights();
  for (int k = 0; k < mixture.size(); ++k)
    components += listed(fmt::format("{{weight: {}, {}}}", weights[k], component(k)));
  keys.push_back(keyed("mixture", components));
  return fmt::format("{}", fmt::join(keys, "\n"));
}

/// `rows` by the states of `given`; as a list if that is empty.
std::string rows_text(std::span<const std::string> rows, std::span<const Domain* const> given) {
  std::string text;
  if (given.empty()) {
    for (const std::string& row : rows) text += listed(row);
    return text;
  }
  const std::size_t each = rows.size() / given[0]->size();
  for (std::size_t state = 0; state < given[0]->states.size(); ++state) {
    const std::span part = rows.subspan(state * each, each);
    text += keyed(yaml_name(given[0]->states[state]),
                  given.size() == 1 ? part[0] : rows_text(part, given.subspan(1)));
  }
  return text;
}

std::string numbers_text(const NodeParameters& parameters, const FamilyShape& shape, bool by_name) {
  const std::size_t size = shape.own->size();
  const std::span<const double> cells =
      parameters.rates.empty() ? parameters.probabilities : parameters.rates;
  std::vector<std::string> rows;
  if (parameters.kind == Kind::density) {
    for (const NodeDensity& density : parameters.densities)
      rows.push_back(density_text(density, nullptr));
  }
  for (std::size_t first = 0; first < cells.size(); first += size) {
    std::vector<std::string> states;
    for (std::size_t cell = first; parameters.kind == Kind::gate && cell < first + size; ++cell) {
      states.push_back(density_text(parameters.densities[cell], &cells[cell]));
    }
    rows.push_back(states.empty() ? yaml_list(cells.subspan(first, size))
                                  : rows_text(states, {&shape.own, by_name ? 1U : 0U}));
  }
  if (parameters.kind == Kind::action) return keyed("inactive", rows[0]) + keyed("active", rows[1]);
  if (shape.given.empty()) return rows[0];
  return rows_text(
      rows,
      std::span(shape.given)
          .first(by_name && shape.given.size() <= max_named_parents ? shape.given.size() : 0));
}

}  // namespace

std::string yaml_name(std::string_view name) {
  const auto is_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  const auto is_plain = [&](char letter) {
    return is_word(letter) || std::string_view("()/.+- ").find(letter) != std::string_view::npos;
  };
  if (!name.empty() && is_word(name[0]) && name.back() != ' ' &&
      std::ranges::all_of(name, is_plain) && !same_letters(name, "null")) {
    return std::string(name);
  }
  std::string text;
  for (const char letter : in_quotes(name)) {
    text += std::iscntrl(static_cast<unsigned char>(letter)) != 0
                ? fmt::format("\\x{:02x}", +letter)
                : std::string(1, letter);
  }
  return text;
}

std::string yaml_list(std::span<const std::string> names) {
  constexpr std::size_t line_length = 80;
  std::string text = "[";
  std::size_t line_start = 0;
  for (const std::string& name : names) {
    const std::string item = yaml_name(name);
    if (text.size() > 1) {
      const bool wraps = text.size() - line_start + item.size() > line_length;
      text += wraps ? ",\n    " : ", ";
      if (wraps) line_start = text.size();
    }
    text += item;
  }
  return text + "]";
}

std::string yaml_list(std::span<const double> numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string indented(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (result.empty() || result.back() == '\n') result += "  ";
    result += letter;
  }
  return result;
}

std::string yaml_parameters(const NodeParameters& parameters, const FamilyShape& shape,
                            bool by_name, bool initial) {
  const std::string numbers =
      parameters.untrained ? "learn" : numbers_text(parameters, shape, by_name);
  if (initial) return keyed("initial", numbers);
  constexpr std::string_view keys[] = {"table", "action", "gate", "density"};
  std::string text =
      keyed(parameters.rates.empty() ? keys[static_cast<int>(parameters.kind)] : "rates", numbers);
  if (parameters.fixed) text += "fixed: true\n";
  if (parameters.diagonal) text += "covariance: diagonal\n";
  if (parameters.untrained && !parameters.densities.empty()) {
    text += fmt::format("components: {}\n", parameters.densities[0].mixture.size());
    if (parameters.densities[0].joint) text += "joint: true\n";
  }
  return text;
}

}  // namespace credent::network_file
