#pragma once

// Simulated scenes that the tests and the benchmarks share.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "credent/track/tracker.hpp"
#include "tests/solve/draws.hpp"

namespace credent::test {

/// Targets in the plane, moving as `constant_velocity_model` says, with a scan each unit of time.
struct PlaneScene {
  int targets = 1;
  /// Of the square in which they start and clutter falls.
  double side = 400;
  int clutter = 0;
  double detection_probability = 0.9;
  double acceleration = 0.1;
  double speed = 1;
  /// Whether the clutter's square is centred on the first target.
  bool around_target = false;

  [[nodiscard]] TrackModel model() const {
    return constant_velocity_model(2, 1, acceleration, speed);
  }
};

class PlaneSimulation {
 public:
  PlaneSimulation(const PlaneScene& scene, std::uint64_t seed)
      : scene_(scene), draws_(seed), states_(scene.targets, 4) {
    for (auto state : states_.rowwise()) {
      state.head(2) = anywhere();
      state.tail(2) = scene.speed * draws_.normals(1, 2);
    }
  }

  /// One row for each target: x, y and their rates.
  [[nodiscard]] Eigen::MatrixXd& states() { return states_; }

  /// Moves the targets, and detects them with noise of deviation 1.
  Detections next() {
    Eigen::MatrixXd rows(scene_.targets + scene_.clutter, 2);
    Eigen::Index count = 0;
    for (auto state : states_.rowwise()) {
      const Eigen::RowVector2d push = scene_.acceleration * draws_.normals(1, 2);
      const Eigen::RowVector2d jolt = scene_.acceleration * draws_.normals(1, 2);
      state.head(2) += state.tail(2) + push / 2 + jolt / std::sqrt(12);
      state.tail(2) += push;
      if (draws_.uniform() < scene_.detection_probability) {
        rows.row(count++) = state.head(2) + draws_.normals(1, 2);
      }
    }
    Eigen::RowVector2d corner = Eigen::RowVector2d::Zero();
    if (scene_.around_target) corner = states_.row(0).head(2).array() - scene_.side / 2;
    for (int i = 0; i < scene_.clutter; ++i) rows.row(count++) = corner + anywhere();
    return {rows.topRows(count)};
  }

 private:
  Eigen::RowVector2d anywhere() {
    const double x = draws_.uniform();
    return scene_.side * Eigen::RowVector2d(x, draws_.uniform());
  }

  PlaneScene scene_;
  Draws draws_;
  Eigen::MatrixXd states_;
};

/// Two people walk up to each other, stay together for a second, and then either pass or turn back,
/// `meetings` times. Each has a noisy colour histogram, size and class, in the columns 0-7, 8 and
/// 9-11. Returns how often a person's track has another id after a meeting than before.
inline int identity_switches(Context& context, TrackMethod method,
                             const std::vector<TrackAttribute>& attributes, int first_column,
                             int meetings, std::uint64_t seed) {
  constexpr int walk = 40;
  constexpr int together = 10;
  TrackModel model = constant_velocity_model(2, 0.1, 0.7, 1);
  model.attributes = attributes;
  int columns = 0;
  for (const TrackAttribute& attribute : attributes) columns += attribute.size;
  Tracker tracker(context, model, {.method = method, .reduction = {ReduceMethod::runnalls}});
  Eigen::MatrixXd looks(2, 12);
  looks << 6, 4, 2, 1, 1, 1, 2, 3, 1.62, 1, 0, 0,  //
      1, 2, 2, 3, 6, 3, 2, 1, 1.85, 0, 1, 0;

  Draws draws(seed);
  std::int64_t ids[2] = {0, 0};
  int switches = 0;
  double side = 1;
  int scan = 0;
  for (int meeting = 0; meeting <= meetings; ++meeting) {
    // Starts and ends together, with the two farthest apart in the middle of the walk.
    for (int phase = meeting == 0 ? 10 : 0; phase < walk + together; ++phase) {
      const double x =
          phase < walk ? side * 1.5 * std::pow(std::sin(EIGEN_PI * phase / walk), 2) : 0;
      Eigen::Matrix2d places;
      places << x, 0.05, -x, -0.05;
      Eigen::MatrixXd rows(3, 14);
      int count = 0;
      for (int person = 0; person < 3; ++person) {
        // The third is clutter that looks like either.
        if (draws.uniform() > (person < 2 ? 0.9 : 0.3)) continue;
        auto row = rows.row(count++);
        row.tail(12) = looks.row(person < 2 ? person : scan % 2);
        row.head(2) = (person < 2 ? 0.1 : 3) * draws.normals(1, 2);
        if (person < 2) row.head(2) += places.row(person);
        row.segment(2, 8).array() *= (0.35 * draws.normals(1, 8)).array().exp();
        row[10] += 0.04 * draws.normal();
        if (draws.uniform() < 0.1) {
          row.tail(3) = Eigen::RowVector3d::Unit(static_cast<int>(3 * draws.uniform()));
        }
      }
      const std::vector<Track>& tracks = tracker.step(
          0.1 * scan++, {.positions = rows.topLeftCorner(count, 2),
                         .attributes = rows.block(0, 2 + first_column, count, columns)});
      for (int person = 0; person < 2 && phase == walk / 2 + 5; ++person) {
        std::int64_t id = -scan;  // a person without a track counts as a switch
        double nearest = 0.6;
        for (const Track& track : tracks) {
          const double gap = (track.estimate.mean.head(2) - places.row(person).transpose()).norm();
          if (gap < nearest && track.existence > 0.05) id = track.id;
          if (id == track.id) nearest = gap;
        }
        switches += meeting > 0 && id != ids[person] ? 1 : 0;
        ids[person] = id;
      }
    }
    if (draws.uniform() < 0.5) side = -side;
  }
  return switches;
}

}  // namespace credent::test
