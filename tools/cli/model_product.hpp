#pragma once

#include "credent/mixture/model.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Writes a model to the output, or into the report where both would go to standard output.
void write_model(Session& session, Report& report, const Model& model);

/// `widen_to_write`, which passes on the note.
[[nodiscard]] GaussianMixture thick_enough_to_write(Session& session,
                                                    const GaussianMixture& mixture);

}  // namespace credent::cli
