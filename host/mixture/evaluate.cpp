#include "credent/mixture/evaluate.hpp"

#include <algorithm>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/layouts.hpp"
#include "host/mixture/model_terms.hpp"
#include "kernels/args/density.hpp"
#include "kernels/device.hpp"

namespace credent {

Eigen::VectorXd log_density(Context& context, const GaussianMixture& mixture,
                            const Eigen::Ref<const Eigen::MatrixXd>& points, Precision precision) {
  check_columns(points, mixture.dimension());
  check_finite(points, "row");
  return MappedTerms(mixture, precision).log_density(context, points);
}

Eigen::MatrixXd sample(Context& context, const GaussianMixture& mixture, std::int64_t count,
                       const SampleOptions& options) {
  if (count < 0 || options.first < 0) {
    throw InvalidArgument("the number of draws and the first draw cannot be negative");
  }
  const int d = mixture.dimension();
  Eigen::MatrixXd result(count, d);
  if (count == 0) return result;

  const Eigen::MatrixXd records = sample_records(mixture);
  const auto components = static_cast<int>(records.cols());
  kernels::Device& device = context.device();
  const kernels::Buffer<double> on_device(device, std::span(records.data(), records.size()));
  // Pieces stay in the caches of a CPU, and are long enough to fill a GPU.
  const bool on_cpu = device.kind() == "cpu";
  const std::int64_t piece =
      kernels::padded(std::min<std::int64_t>(count, (on_cpu ? 15'000 : 1 << 22) / d));
  const std::int64_t pieces = kernels::padded(count, piece) / piece;
  context.for_each(pieces, on_cpu ? 1 : pieces, [&](std::int64_t begin, std::int64_t end) {
    const kernels::Buffer<double> out(device, piece * d);
    for (std::int64_t first = begin * piece; first < end * piece; first += piece) {
      context.poll();
      const std::int64_t wanted = std::min(piece, count - first);
      const std::int64_t drawn = kernels::padded(wanted);
      device.run(kernels::Sample<double>{on_device.data(), components, d, options.seed,
                                         options.first + first, drawn, out.data()});
      for (int j = 0; j < d; ++j) out.download(std::span(&result(first, j), wanted), j * drawn);
    }
  });
  return result;
}

}  // namespace credent
