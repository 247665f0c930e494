#include "host/localize/estimator/pose_stages.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {
namespace {

using kernels::Beam;

constexpr double blurred_outlier_level = 0.1;

/// The log-likelihood, from 0 for an outlier to 255 for a perfect beam.
std::uint8_t likelihood_byte(double likelihood, double outlier_level) {
  const double mixed = std::lerp(outlier_level, 1.0, likelihood);
  return static_cast<std::uint8_t>(
      std::lround(255 * (1 - std::log(mixed) / std::log(outlier_level))));
}

/// What a byte is worth if `beams` of them weigh as much as `weight` beams.
float byte_scale(double outlier_level, double weight, int beams) {
  return static_cast<float>(-std::log(outlier_level) / 255 * std::min(1.0, weight / beams));
}

std::size_t scan_bytes(const LaserOptions& options) {
  const int beams = std::max(options.beams, PoseStages::blurred_lookups);
  return sizeof(kernels::ScanConstants) +
         kernels::padded(beams, kernels::beam_group) * sizeof(Beam);
}

Beam point_on(const Returns& returns, const Return& beam, float distance, std::uint32_t layer) {
  return {static_cast<float>(returns.laser().x) + beam.along_x * distance,
          static_cast<float>(returns.laser().y) + beam.along_y * distance, 0, layer};
}

}  // namespace

PoseStages::PoseStages(kernels::Device& device, const Grid& grid, const ErrorModel& errors,
                       const LaserOptions& options)
    : grid_(grid),
      errors_(errors),
      casts_rays_(options.model == BeamModel::ray_cast),
      independent_beams_(options.independent_beams),
      bytes_(device, tables()),
      free_cells_(device, grid.free_cells()),
      scatter_(device, {{}, free_cells_.data(), static_cast<std::uint32_t>(free_cells_.size())},
               sizeof(kernels::ScatterConstants)),
      drive_(device, {}, sizeof(kernels::DriveConstants)),
      field_(device, {{}, {bytes_.data(), grid.width(), grid.height()}}, scan_bytes(options)),
      rays_(device,
            {{}, {bytes_.data(), grid.width(), grid.height()}, static_cast<float>(errors.window())},
            scan_bytes(options)) {}

const ParticleStage& PoseStages::laser() const {
  if (casts_rays_) return rays_;
  return field_;
}

std::uint32_t PoseStages::start_of(int layer) const {
  return static_cast<std::uint32_t>(layer * grid_.clearances().size());
}

std::vector<std::uint8_t> PoseStages::tables() const {
  const std::size_t cells = grid_.clearances().size();
  const std::size_t size =
      first_band * cells + errors_.bands() * (casts_rays_ ? kernels::error_bins : cells);
  if (size > std::numeric_limits<std::uint32_t>::max()) {
    throw InvalidArgument("the map's tables would pass 4 GiB; crop it or use larger cells");
  }
  std::vector<std::uint8_t> bytes;
  bytes.reserve(size);
  bytes = grid_.clearances();
  bytes.resize(finest_blur * cells);
  for (const std::uint32_t cell : grid_.free_cells()) {
    bytes[start_of(free_space) + std::size_t{cell >> 16} * grid_.width() + (cell & 0xffff)] = 255;
  }

  const std::vector<std::uint16_t>& squares = grid_.squared_distances();
  // Beyond `reach` cells the likelihood is negligible.
  const auto add_field = [&](double outlier_level, double reach, const auto& likelihood) {
    std::vector<std::uint8_t> by_square(Grid::farthest * Grid::farthest + 1);
    const double end = std::min<double>(reach * reach, Grid::farthest * Grid::farthest);
    for (int square = 0; square < end; ++square) {
      const double value = likelihood(std::sqrt(square));
      if (value > 1e-5) by_square[square] = likelihood_byte(value, outlier_level);
    }
    bytes.resize(bytes.size() + cells);
    std::transform(squares.begin(), squares.end(), bytes.end() - static_cast<std::ptrdiff_t>(cells),
                   [table = by_square.data()](std::uint16_t square) { return table[square]; });
  };
  for (int layer = finest_blur; layer < first_band; ++layer) {
    const double width = std::ldexp(grid_.tolerance(), layer - finest_blur);
    add_field(blurred_outlier_level, 5 * width, [=](double distance) {
      return std::exp(-distance * distance / (2 * width * width));
    });
  }
  for (int band = 0; band < errors_.bands(); ++band) {
    if (casts_rays_) {
      for (int bin = 0; bin < kernels::error_bins; ++bin) {
        const double error = errors_.window() * (2.0 * bin / (kernels::error_bins - 1) - 1);
        bytes.push_back(likelihood_byte(errors_.likelihood(band, error), errors_.outlier_level()));
      }
    } else {
      // A distance to the nearest obstacle has no sign.
      add_field(errors_.outlier_level(), errors_.reach(), [&](double distance) {
        return (errors_.likelihood(band, distance) + errors_.likelihood(band, -distance)) / 2;
      });
    }
  }
  return bytes;
}

void PoseStages::write(const Returns& returns, void* constants) const {
  auto* scan = static_cast<kernels::ScanConstants*>(constants);
  *scan = {0, byte_scale(errors_.outlier_level(), independent_beams_, returns.size()),
           static_cast<float>(returns.laser().x), static_cast<float>(returns.laser().y)};
  auto* beams = reinterpret_cast<Beam*>(scan + 1);
  for (const Return& beam : returns.beams()) {
    beams[scan->beams++] =
        casts_rays_
            ? Beam{beam.along_x, beam.along_y, beam.range,
                   start_of(first_band) + beam.band * kernels::error_bins}
            : point_on(returns, beam, returns.end_of(beam), start_of(first_band + beam.band));
  }
  // These end in the margin, where nothing is free.
  while (!casts_rays_ && scan->beams % kernels::beam_group != 0) {
    beams[scan->beams++] = {1e12F, 0, 0, start_of(free_space)};
  }
}

// The look-ups that the returns leave over ask that the robot's own place and the middles of its
// beams be free. A wide field alone would favour any cluttered place.
void PoseStages::write(const Returns& returns, const Blur& blur, void* constants) const {
  constexpr int own_place = 4;
  auto* scan = static_cast<kernels::ScanConstants*>(constants);
  *scan = {0, byte_scale(blurred_outlier_level, blur.weight, blurred_lookups), 0, 0};
  auto* beams = reinterpret_cast<Beam*>(scan + 1);
  const auto spread = [&](int n, int count) -> const Return& {
    return returns.beams()[(2 * n + 1) * returns.size() / (2 * count)];
  };
  for (int n = 0; n < blurred_returns; ++n) {
    const Return& beam = spread(n, blurred_returns);
    const double width = std::hypot(blur.position, blur.heading * beam.range) / grid_.tolerance();
    const int layer = finest_blur + static_cast<int>(std::lround(std::log2(std::max(width, 1.0))));
    beams[scan->beams++] =
        point_on(returns, beam, returns.end_of(beam), start_of(std::min(layer, first_band - 1)));
  }
  constexpr int middles = blurred_lookups - blurred_returns - own_place;
  for (int n = 0; n < middles; ++n) {
    const Return& beam = spread(n, middles);
    beams[scan->beams++] =
        point_on(returns, beam, beam.range * (n % 2 == 0 ? 0.4F : 0.7F), start_of(free_space));
  }
  while (scan->beams < blurred_lookups) beams[scan->beams++] = {0, 0, 0, start_of(free_space)};
}

}  // namespace credent
