#pragma once

// The kernels that move a robot's particles over a grid and weigh them by a laser scan. Lengths are
// in cells, whose centres lie at whole coordinates.

#include <cstdint>

#include "kernels/args/common.hpp"
#include "kernels/args/particle_pass.hpp"

namespace credent::kernels {

/// x, y, the heading, and −1 or 1 for a robot that moves against or with its odometry.
inline constexpr int pose_states = 4;

/// Over x, y and heading.
struct PoseGaussian {
  float mean[3];
  /// Times its transpose, this is the covariance. Row by row.
  float factor[3][3];
};

struct ScatterConstants {
  PoseGaussian pose;
  /// Unless 0, particle i instead lies in the cell ⌊(i + u) · this / 2^32⌋ of the list, with u
  /// uniform in [0, 1), and has any heading.
  std::uint64_t cells_per_particle;
};

/// Draws new particles, as `ScatterConstants` say.
template <class T>
struct ScatterPoses {
  ParticlePass pass;
  /// row · 2^16 + column.
  const std::uint32_t* cells;
  std::uint32_t count;
};

struct DriveConstants {
  /// In the frame of the particle.
  PoseGaussian step;
  /// The chance that the mean's x and y count backwards, after a step with and against odometry.
  float start_reversing;
  float keep_reversing;
};

/// Takes one step, as `DriveConstants` say.
template <class T>
struct DrivePoses {
  ParticlePass pass;
};

/// Layers of one byte for each cell, row after row, and further tables. A point outside the grid
/// counts as in the nearest cell.
struct ByteGrid {
  const std::uint8_t* bytes;
  int width;
  int height;
};

struct alignas(16) Beam {
  /// In the robot's frame: the beam's end for `WeighByField`, its direction for `WeighByRays`.
  float x;
  float y;
  float range;
  /// Where its layer or its table of errors starts among the bytes.
  std::uint32_t table;
};

/// `WeighByField` takes beams in whole groups of this many.
inline constexpr int beam_group = 4;

/// The beams follow it. A particle's log-likelihood is `scale` times the sum of a byte for each.
struct alignas(16) ScanConstants {
  int beams;
  float scale;
  /// Where rays start, in the robot's frame.
  float laser_x;
  float laser_y;
};

/// A beam's byte is that of the cell in which it ends.
template <class T>
struct WeighByField {
  ParticlePass pass;
  ByteGrid grid;
};

inline constexpr int error_bins = 128;

/// A beam's byte is entry (`error_bins` − 1) · (1 + e / `window`) / 2 of its table, rounded and
/// clamped, where e is its range less the distance at which it enters an obstacle. The first layer
/// has the distance from each cell's centre to the nearest obstacle's, rounded down.
template <class T>
struct WeighByRays {
  ParticlePass pass;
  ByteGrid grid;
  T window;
};

CREDENT_KERNEL_FAMILY(
    PoseKernels,
    List<ScatterPoses<float>, DrivePoses<float>, WeighByField<float>, WeighByRays<float>>);

}  // namespace credent::kernels
