#include "credent/mixture/model_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"

namespace credent {

Model select_columns(Model model, const std::vector<std::string>& columns,
                     const std::string& source) {
  if (columns.empty()) return model;
  std::vector<int> positions = match_columns(model.columns, model.given, source);
  for (const int position : match_columns(model.columns, columns, source)) {
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  Model selected{.given = model.given, .mixture = model.mixture.marginal(positions)};
  for (const int position : positions) selected.columns.push_back(model.columns[position]);
  return selected;
}

std::vector<int> pair_columns(const std::vector<std::string>& columns, const std::string& source,
                              const std::vector<std::string>& wanted,
                              const std::string& wanted_source) {
  if (columns.size() != wanted.size()) {
    throw InvalidArgument(fmt::format("{} has the columns {}, but {} has {}; choose with --columns",
                                      wanted_source, list_names(wanted), source,
                                      list_names(columns)));
  }
  return match_columns(columns, wanted, source, /*by_position=*/true);
}

void add_given(Model& model, const std::vector<std::string>& columns, const std::string& source) {
  const std::vector<int> inputs = match_columns(model.columns, model.given, source);
  for (const int column : match_columns(model.columns, columns, source)) {
    if (std::ranges::count(inputs, column) == 0) model.given.push_back(model.columns[column]);
  }
}

std::vector<std::string> ordered_columns(const Model& model) {
  std::vector<std::string> names;
  for (const int column : inputs_first(model)) names.push_back(model.columns[column]);
  return names;
}

GaussianMixture mixture_over(const Model& model, const std::string& source,
                             const std::vector<std::string>& columns, int given,
                             const std::string& data_source) {
  const std::vector<int> order = pair_columns(model.columns, source, columns, data_source);
  std::vector<std::string> inputs(given);
  for (int j = 0; j < given; ++j) inputs[j] = model.columns[order[j]];
  if (!model.given.empty() && !std::ranges::is_permutation(model.given, inputs)) {
    throw InvalidArgument(source + ": the model is conditional on " + list_names(model.given) +
                          "; name the same columns with --given");
  }
  return model.mixture.marginal(order);
}

}  // namespace credent
