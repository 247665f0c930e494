#pragma once

#include "credent/mixture/model.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Writes a model to the output, or into the report where both would go to standard output.
void write_model(Session& session, Report& report, const Model& model);

/// A model file holds covariances and not their factors. This widens those that are so thin that
/// writing them out could round them flat, by a few roundings of their variances, with a note.
[[nodiscard]] GaussianMixture thick_enough_to_write(Session& session,
                                                    const GaussianMixture& mixture);

}  // namespace credent::cli
