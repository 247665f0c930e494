#include "tools/cli/probe_arguments.hpp"

#include "credent/core/error.hpp"
#include "tools/cli/inputs.hpp"

namespace credent::cli {

void ProbeArguments::declare(Arguments& arguments) {
  arguments.section("Discrete probes");
  const Choices<ProbeFamily> words = words_of<ProbeFamily>();
  arguments.choice("--probes", family_, {words.begin(), words.end()},
                   "What to compare the distributions by");
  arguments.option("--probe-count N", count_, "More see finer differences [256 d^2, up to 4096]");
  arguments.option("--probe-model MODEL", model_path_, "Its weighted components are the probes");
}

std::optional<ProbeOptions> ProbeArguments::options(Session& session,
                                                    const std::vector<std::string>& columns,
                                                    const std::string& source) const {
  if (count_ && *count_ < 1) throw InvalidArgument("--probe-count must be at least 1");
  if (model_path_.empty()) {
    if (!family_ && !count_) return std::nullopt;
    return ProbeOptions{family_.value_or(ProbeFamily::gaussian), count_.value_or(0),
                        session.options().seed};
  }
  if (family_ || count_) {
    throw InvalidArgument("--probe-model gives all probes; leave out --probes and --probe-count");
  }
  session.protect({model_path_});
  return ProbeOptions{
      .given = GaussianProbes{components_of(load_mixture(model_path_, columns, 0, source))}};
}

}  // namespace credent::cli
