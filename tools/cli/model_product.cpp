#include "tools/cli/model_product.hpp"

#include <string>
#include <utility>

#include "host/mixture/widen.hpp"

namespace credent::cli {

void write_model(Session& session, Report& report, const Model& model) {
  const std::string text = format_model(model);
  if (session.embeds_product()) {
    report.fields["model"] = Json::parse(text);
  } else {
    session.product().write(text);
  }
}

GaussianMixture thick_enough_to_write(Session& session, const GaussianMixture& mixture) {
  Widened result = widen_to_write(mixture);
  if (!result.note.empty()) session.note(result.note);
  return std::move(result.mixture);
}

}  // namespace credent::cli
