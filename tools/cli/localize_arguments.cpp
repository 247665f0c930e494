#include "tools/cli/localize_arguments.hpp"

#include <fmt/format.h>

#include "credent/core/error.hpp"
#include "tools/cli/pose_arguments.hpp"

namespace credent::cli {

void LocalizeArguments::declare(Arguments& arguments) {
  arguments.section("Start and particles");
  const auto set_start = [this](const std::string& text) {
    const auto [x, y, heading] = three_numbers(text);
    options_.start = {x, y, heading};
  };
  arguments.add("--start X,Y,HEADING", set_start,
                "The pose at the first scan, in metres and radians; without it, anywhere", "");
  const auto set_deviations = [this](const std::string& text) {
    const Eigen::Vector3d deviations(three_numbers(text).data());
    if (deviations.minCoeff() < 0) throw InvalidArgument("a deviation cannot be negative");
    options_.start_covariance = deviations.cwiseAbs2().asDiagonal();
  };
  const Eigen::Vector3d usual = options_.start_covariance.diagonal().cwiseSqrt();
  arguments.add("--start-deviation X,Y,HEADING", set_deviations, "Of the start, and of resets",
                fmt::format("{:g},{:g},{:g}", usual[0], usual[1], usual[2]));
  arguments.option("--particles N", options_.particles, "The most; fewer are used where enough");
  arguments.flag("--fixed-count", options_.fixed_count, "Always use all particles");
  arguments.option("--budget SECONDS", options_.budget,
                   "Use fewer particles if a scan would take longer");
  arguments.option("--lost-fit SHARE", options_.lost_fit,
                   "Lost once the map keeps explaining less of each scan");
  arguments.flag("--no-search", no_search_, "Never search the map, and so never recover");
  arguments.flag("--no-hold", no_hold_, "Weigh every scan, also while the robot stands still");
  declare_motion(arguments);
  declare_laser(arguments);
}

void LocalizeArguments::declare_motion(Arguments& arguments) {
  MotionOptions& motion = options_.motion;
  arguments.section("Motion");
  arguments.choice("--drive", motion.drive, words_of<Drive>(), "How the robot can move");
  declare_three(
      arguments, "--position-noise A,B,C",
      {&motion.position_per_scan, &motion.position_per_metre, &motion.position_per_radian},
      "Metres of error for each scan, metre driven and radian turned");
  declare_three(arguments, "--heading-noise A,B,C",
                {&motion.heading_per_scan, &motion.heading_per_metre, &motion.heading_per_radian},
                "The same in radians");
  arguments.option("--reversal P", motion.reversal,
                   "The chance of moving against the direction that odometry reports");
}

void LocalizeArguments::declare_laser(Arguments& arguments) {
  LaserOptions& laser = options_.laser;
  arguments.section("Laser");
  declare_mount(arguments, laser.mount, laser.upside_down);
  arguments.choice("--beam-model", laser.model, words_of<BeamModel>(),
                   "Score the beams' ends, or cast each through the map");
  arguments.option("--beams N", laser.beams, "The most returns of a scan to use");
  arguments.option("--independent-beams N", laser.independent_beams,
                   "A scan weighs as much as this many beams at most");
  arguments.option("--max-range METRES", run_.max_range, "Longer ranges are no returns");
  arguments.option("--range-deviation METRES", laser.range_deviation,
                   "Of a range and the map together [0.1, or a cell if larger]");
  arguments.option("--range-errors MODEL", model_path_,
                   "A density of measured minus true range, from credent fit");
}

LocalizerOptions LocalizeArguments::load(std::uint64_t seed) const {
  LocalizerOptions options = options_;
  options.seed = seed;
  options.search = !no_search_;
  options.hold = !no_hold_;
  if (!model_path_.empty()) options.laser.range_errors = read_model(model_path_);
  return options;
}

}  // namespace credent::cli
