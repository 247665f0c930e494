#pragma once

// Choosing and matching the named columns of models. `source` names a model in messages, and each
// function throws InvalidArgument for a name that does not fit.

#include <string>
#include <vector>

#include "credent/mixture/model.hpp"

namespace credent {

/// The marginal over the given columns and `columns`, or all of `model` if `columns` is empty.
[[nodiscard]] Model select_columns(Model model, const std::vector<std::string>& columns,
                                   const std::string& source);

/// Makes `columns` inputs, after the model's own.
void add_given(Model& model, const std::vector<std::string>& columns, const std::string& source);

/// The given columns, and then the others.
[[nodiscard]] std::vector<std::string> ordered_columns(const Model& model);

/// Where each of `wanted` stands among `columns`, which must be the same ones in any order.
[[nodiscard]] std::vector<int> pair_columns(const std::vector<std::string>& columns,
                                            const std::string& source,
                                            const std::vector<std::string>& wanted,
                                            const std::string& wanted_source);

/// The mixture of a model for a fit to build on, in the order of the `columns` of `data_source`. A
/// joint model suits any fit, and a conditional one a fit with the same inputs: the first `given`.
[[nodiscard]] GaussianMixture mixture_over(const Model& model, const std::string& source,
                                           const std::vector<std::string>& columns, int given,
                                           const std::string& data_source);

}  // namespace credent
