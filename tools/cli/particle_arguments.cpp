#include "tools/cli/particle_arguments.hpp"

#include "credent/core/error.hpp"
#include "tools/cli/weak_arguments.hpp"

namespace credent::cli {

void ParticleArguments::declare(Arguments& arguments) {
  arguments.section("Particle filter (each of these chooses it)");
  arguments.option("--particles N", given_.count, "How many [10000, or 500 with weak resampling]");
  const Choices<Resampling> words = words_of<Resampling>();
  arguments.choice("--resampling", resampling_, {words.begin(), words.end()},
                   "ldq and weak also move the particles [systematic]");
  arguments.option("--threshold SHARE", threshold_,
                   "Resample when the effective size falls below this share [0.5]");
  arguments.add(
      "--quantum A,B", [this](const std::string& text) { given_.quantum = parse_column(text); },
      "ldq: the jitter's deviation, for all states or each [from the spread]", "");
  arguments.add(
      "--blur VARIANCE", [this](const std::string& text) { given_.weak.blur = parse_column(text); },
      "weak: finer shape is not kept, for all states or each [from the spread]", "");
}

void ParticleArguments::apply(FilterOptions& options) const {
  if (given_.quantum.size() > 0 && resampling_ != Resampling::ldq) {
    throw InvalidArgument("--quantum needs --resampling ldq");
  }
  if (!given_.weak.empty() && resampling_ != Resampling::weak) {
    throw InvalidArgument("--blur needs --resampling weak");
  }
  if (!given_.count && !resampling_ && !threshold_) return;
  if (options.method == FilterMethod::automatic) options.method = FilterMethod::particle;
  if (options.method != FilterMethod::particle) {
    throw InvalidArgument("--particles, --resampling and --threshold need --method particle");
  }
  options.particles = given_;
  options.particles.resampling = resampling_.value_or(given_.resampling);
  options.particles.threshold = threshold_.value_or(given_.threshold);
}

}  // namespace credent::cli
