#include "kernels/args/poses.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/particle_reference.hpp"

namespace credent::kernels::check {
namespace {

constexpr int grid_width = 37;
constexpr int grid_height = 29;
constexpr int grid_cells = grid_width * grid_height;

/// These kernels have one dimension, so a few of the sizes are enough.
bool suits_poses(const Size& size) { return size.dimension == 3 && !size.diagonal; }

/// Two tiles of particles in and around the grid, of which a pass covers the second.
struct PoseProblem {
  static constexpr int first = particle_tile;
  static constexpr int stride = 2 * particle_tile;
  NoiseKey key;
  Vector states;
  ParticlePass pass;

  template <class Constants>
  PoseProblem(Trial& trial, const Constants& constants, const std::vector<Beam>& beams = {})
      : key{trial.word(), trial.word()}, states(pose_states * stride) {
    for (int i = 0; i < stride; ++i) {
      states[i] = trial.uniform(-3, grid_width + 3);
      states[stride + i] = trial.uniform(-3, grid_height + 3);
      states[2 * stride + i] = trial.uniform(-3.14, 3.14);
      states[3 * stride + i] = i % 3 == 0 ? -1 : 1;
    }
    const auto room = [&](std::size_t bytes) { return trial.upload<char>(Vector(bytes)); };
    char* numbers = room(sizeof(key) + sizeof(constants) + beams.size() * sizeof(Beam));
    char* own = numbers + sizeof(key);
    trial.device().copy_in(numbers, &key, sizeof(key));
    trial.device().copy_in(own, &constants, sizeof(constants));
    if (!beams.empty()) {
      trial.device().copy_in(own + sizeof(constants), beams.data(), beams.size() * sizeof(Beam));
    }
    pass = {trial.output<float>(states.size()),
            stride,
            trial.output<float>(stride),
            first,
            particle_tile,
            reinterpret_cast<const NoiseKey*>(numbers),
            own};
    const std::vector<float> narrow(states.begin(), states.end());
    trial.device().copy_in(pass.states, narrow.data(), narrow.size() * sizeof(float));
  }

  /// A point in the frame of particle i, on the grid.
  [[nodiscard]] std::array<double, 2> point(int i, double ahead, double left) const {
    const double heading = states[2 * stride + i];
    return {states[i] + std::cos(heading) * ahead - std::sin(heading) * left,
            states[stride + i] + std::sin(heading) * ahead + std::cos(heading) * left};
  }

  [[nodiscard]] std::array<double, 3> noise(const PoseGaussian& gaussian, int i) const {
    std::array<double, 3> sum{};
    for (int n = 0; n < 9; ++n) {
      sum[n / 3] += gaussian.factor[n / 3][n % 3] * particle_normal(key, i, n % 3);
    }
    return sum;
  }

  /// `pose_of(i)` has the states that the pass should have left.
  template <class PoseOf>
  void expect_states(Trial& trial, const PoseOf& pose_of) const {
    const Vector actual = trial.results(pass.states, states.size());
    for (int i = 0; i < first; ++i) trial.require(actual[i] == states[i]);
    for (int i = first; i < stride; ++i) {
      const std::array<double, pose_states> pose = pose_of(i);
      trial.expect(actual[i], {pose[0], grid_width});
      trial.expect(actual[stride + i], {pose[1], grid_width});
      trial.expect(within_half_turn(actual[2 * stride + i] - pose[2]), {0, 4});
      trial.require(actual[3 * stride + i] == pose[3]);
    }
  }

  /// Rounding decides at the edge of a cell, so `bounds_of(i, beam)` has the least and the largest
  /// byte that may be taken. They are nearly always the same.
  template <class BoundsOf>
  void expect_sums(Trial& trial, const ScanConstants& scan, const std::vector<Beam>& beams,
                   int every, const BoundsOf& bounds_of) const {
    const Vector actual = trial.results(pass.log_likelihoods, stride);
    trial.require(std::isnan(actual[first - 1]));
    for (int i = first; i < stride; i += every) {
      double least = 0;
      double most = 0;
      for (const Beam& beam : beams) {
        const auto [low, high] = bounds_of(i, beam);
        least += low * scan.scale;
        most += high * scan.scale;
      }
      trial.expect(actual[i], {std::clamp(actual[i], least, most), most + 1});
    }
  }
};

PoseGaussian random_pose_gaussian(Trial& trial) {
  PoseGaussian gaussian{};
  for (int i = 0; i < 3; ++i) {
    gaussian.mean[i] = static_cast<float>(trial.uniform(-2, 2));
    for (float& entry : gaussian.factor[i]) entry = static_cast<float>(trial.uniform(-0.5, 0.5));
  }
  return gaussian;
}

/// Where a ray enters a square about `centre`, or infinity.
double entry_into_square(const std::array<double, 2>& from, const std::array<double, 2>& along,
                         const std::array<double, 2>& centre, double half_side) {
  double enter = 0;
  double leave = HUGE_VAL;
  for (int axis = 0; axis < 2; ++axis) {
    const double one = (centre[axis] - half_side - from[axis]) / along[axis];
    const double other = (centre[axis] + half_side - from[axis]) / along[axis];
    enter = std::max(enter, std::min(one, other));
    leave = std::min(leave, std::max(one, other));
  }
  return enter <= leave ? enter : HUGE_VAL;
}

}  // namespace

template <>
struct Check<ScatterPoses<float>> {
  static constexpr const char* name = "scatter poses";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    if (!suits_poses(size)) return;
    const ScatterConstants near{random_pose_gaussian(trial), 0};
    const PoseProblem around(trial, near);
    Vector cells(size.rows);
    for (double& cell : cells) cell = static_cast<double>(trial.word() & 0x1f001f);
    const auto* list = trial.upload<std::uint32_t>(cells);
    const auto count = static_cast<std::uint32_t>(cells.size());
    trial.device().run(ScatterPoses<float>{around.pass, list, count});
    around.expect_states(trial, [&](int i) {
      const auto [x, y, heading] = around.noise(near.pose, i);
      const float* mean = near.pose.mean;
      return std::array<double, 4>{mean[0] + x, mean[1] + y, mean[2] + heading, 1};
    });

    // The last particles are padding, and lie past the list.
    const double step = std::ceil(count * 512.0 / 2000) / 512;
    const PoseProblem spread(trial,
                             ScatterConstants{{}, static_cast<std::uint64_t>(step * 0x1p32)});
    trial.device().run(ScatterPoses<float>{spread.pass, list, count});
    spread.expect_states(trial, [&](int i) {
      const auto uniform = [&](int draw) { return particle_uniform(spread.key, i, draw); };
      const double cell = cells[std::min(static_cast<int>((i + uniform(3)) * step), size.rows - 1)];
      return std::array<double, 4>{std::fmod(cell, 65536) + uniform(0) - 0.5,
                                   std::floor(cell / 65536) + uniform(1) - 0.5,
                                   (2 * uniform(2) - 1) * std::numbers::pi, 1};
    });
  }
};

template <>
struct Check<DrivePoses<float>> {
  static constexpr const char* name = "drive poses";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    if (!suits_poses(size)) return;
    const DriveConstants drive{random_pose_gaussian(trial), 0.25F, 0.75F};
    const PoseProblem problem(trial, drive);
    trial.device().run(DrivePoses<float>{problem.pass});
    problem.expect_states(trial, [&](int i) {
      const auto state = [&](int j) { return problem.states[j * PoseProblem::stride + i]; };
      const double chance = state(3) < 0 ? drive.keep_reversing : drive.start_reversing;
      const double sign = particle_uniform(problem.key, i, 3) < chance ? -1 : 1;
      const auto [ahead, left, turn] = problem.noise(drive.step, i);
      const float* mean = drive.step.mean;
      const auto [x, y] = problem.point(i, sign * mean[0] + ahead, sign * mean[1] + left);
      return std::array<double, 4>{x, y, state(2) + mean[2] + turn, sign};
    });
  }
};

template <>
struct Check<WeighByField<float>> {
  static constexpr const char* name = "weigh by field";
  static constexpr int roundings = 2;

  static void run(Trial& trial, const Size& size) {
    if (!suits_poses(size)) return;
    Vector bytes(2 * grid_cells);
    for (double& byte : bytes) byte = static_cast<double>(trial.word() % 256);
    std::vector<Beam> beams(padded(size.records + size.rows / 16, beam_group));
    for (Beam& beam : beams) {
      beam = {static_cast<float>(trial.uniform(-20, 20)), static_cast<float>(trial.uniform(-9, 9)),
              0, trial.word() % 2 == 0 ? 0U : grid_cells};
    }
    const ScanConstants scan{static_cast<int>(beams.size()), 0.03125F, 0, 0};
    const PoseProblem problem(trial, scan, beams);
    trial.device().run(WeighByField<float>{
        problem.pass, {trial.upload<std::uint8_t>(bytes), grid_width, grid_height}});
    problem.expect_sums(trial, scan, beams, 1, [&](int i, const Beam& beam) {
      const auto [x, y] = problem.point(i, beam.x, beam.y);
      std::array<double, 2> bounds = {255, 0};
      for (const double right : {-1e-4, 1e-4}) {
        for (const double up : {-1e-4, 1e-4}) {
          const double byte =
              bytes[beam.table + std::clamp<long>(std::lround(x + right), 0, grid_width - 1) +
                    std::clamp<long>(std::lround(y + up), 0, grid_height - 1) * grid_width];
          bounds = {std::min(bounds[0], byte), std::max(bounds[1], byte)};
        }
      }
      return bounds;
    });
  }
};

template <>
struct Check<WeighByRays<float>> {
  static constexpr const char* name = "weigh by rays";
  static constexpr int roundings = 2;

  /// Against the intersection of each ray with every obstacle. The table counts up.
  static void run(Trial& trial, const Size& size) {
    if (!suits_poses(size)) return;
    constexpr float window = 12;
    std::vector<std::array<double, 2>> obstacles;
    for (int n = 0; n < 15; ++n) {
      obstacles.push_back({5.0 + n, 4.0 + n});
      obstacles.push_back({std::round(trial.uniform(20, grid_width - 4)),
                           std::round(trial.uniform(3, grid_height - 4))});
    }
    Vector bytes(grid_cells, 255);
    for (int cell = 0; cell < grid_cells; ++cell) {
      const int row = cell / grid_width;
      for (const auto& [x, y] : obstacles) {
        bytes[cell] = std::min(bytes[cell], std::floor(std::hypot(cell % grid_width - x, row - y)));
      }
    }
    for (int bin = 0; bin < error_bins; ++bin) bytes.push_back(2 * bin);
    std::vector<Beam> beams(1 + size.records % 4);
    for (Beam& beam : beams) {
      const double angle = trial.uniform(-3, 3);
      beam = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle)),
              static_cast<float>(trial.uniform(1, 20)), grid_cells};
    }
    const ScanConstants scan{static_cast<int>(beams.size()), 0.03125F, 0.75F, -0.5F};
    const PoseProblem problem(trial, scan, beams);
    trial.device().run(WeighByRays<float>{
        problem.pass, {trial.upload<std::uint8_t>(bytes), grid_width, grid_height}, window});
    problem.expect_sums(trial, scan, beams, 3, [&](int i, const Beam& beam) {
      const auto from = problem.point(i, scan.laser_x, scan.laser_y);
      const auto to = problem.point(i, scan.laser_x + beam.x, scan.laser_y + beam.y);
      // The kernel steps a little past each edge, and so past the very tip of a corner.
      const auto byte = [&](double half_side, double overshoot) {
        double entry = HUGE_VAL;
        for (const auto& centre : obstacles) {
          entry = std::min(entry, entry_into_square(from, {to[0] - from[0], to[1] - from[1]},
                                                    centre, half_side));
        }
        const double error = std::clamp((beam.range - entry - overshoot) / window, -1.0, 1.0);
        return 2 * std::round((error_bins - 1) * (1 + error) / 2);
      };
      return std::array<double, 2>{byte(0.48, 0.02), byte(0.501, 0)};
    });
  }
};

template std::vector<Entry> family_entries<PoseKernels>();

}  // namespace credent::kernels::check
