// Maps, logs and the localiser.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "credent/localize/build_map.hpp"
#include "credent/localize/localize_log.hpp"
#include "credent/localize/map_file.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

Pose pose_of(nb::handle given, const char* name) {
  const Numbers numbers(given, name);
  const std::span<const double> values = numbers.span();
  if (values.size() == 3) return {values[0], values[1], values[2]};
  throw InvalidArgument(fmt::format("{} must be x, y and heading", name));
}

nb::tuple as_tuple(const Pose& pose) { return nb::make_tuple(pose.x, pose.y, pose.heading); }

Eigen::Matrix3d pose_covariance(nb::handle given, const char* name) {
  const Eigen::MatrixXd matrix = to_matrix(given, name);
  if (matrix.rows() == 3 && matrix.cols() == 3) return matrix;
  throw InvalidArgument(fmt::format("{} must be 3 x 3", name));
}

/// From the tuple of `credent.Scan`.
Scan scan_of(nb::handle given) {
  Scan scan;
  const Eigen::VectorXf ranges = Numbers(given[0], "ranges").vector().cast<float>();
  scan.ranges.assign(ranges.begin(), ranges.end());
  parse("angle_min", given[1], scan.angle_min);
  parse("angle_increment", given[2], scan.angle_increment);
  parse("time", given[3], scan.time);
  parse("range_min", given[4], scan.range_min);
  parse("range_max", given[5], scan.range_max);
  if (!given[6].is_none()) {
    const Numbers angles(given[6], "angles");
    scan.angles.assign(angles.span().begin(), angles.span().end());
  } else if (scan.angle_increment == 0 && ranges.size() > 1) {
    throw InvalidArgument("a scan needs its angle_increment, or its angles");
  }
  return scan;
}

nb::tuple as_tuple(const Scan& scan) {
  const Eigen::VectorXd ranges =
      Eigen::VectorXf::Map(scan.ranges.data(), std::ssize(scan.ranges)).cast<double>();
  const nb::object angles =
      scan.angles.empty()
          ? nb::object(nb::none())
          : from_vector(Eigen::VectorXd::Map(scan.angles.data(), std::ssize(scan.angles)));
  return nb::make_tuple(ranges, scan.angle_min, scan.angle_increment, scan.time, scan.range_min,
                        scan.range_max, angles);
}

nb::tuple as_tuple(const Localization& own) {
  return nb::make_tuple(own.time, as_tuple(own.pose), own.covariance, own.lost, own.fit,
                        own.mode_weight, own.modes, own.beams, own.particles, own.effective_size,
                        own.latency_seconds);
}

OccupancyMap make_map(const nb::bytes& cells, int width, int height, nb::handle resolution,
                      nb::handle origin) {
  const auto* first = static_cast<const std::int8_t*>(cells.data());
  return {width,
          height,
          parsed<double>("resolution", resolution),
          pose_of(origin, "origin"),
          {first, first + cells.size()}};
}

void read_mount(Options& keywords, Pose& mount, bool& upside_down) {
  if (const nb::handle given = keywords.take("mount")) mount = pose_of(given, "mount");
  keywords.read("upside_down", upside_down);
}

OccupancyMap build_from(const nb::list& records, const nb::dict& given) {
  MapOptions options;
  Options keywords(given);
  keywords.read("resolution", options.resolution)
      .read("max_range", options.max_range)
      .read("hit_share", options.hit_share)
      .read("every", options.every);
  read_mount(keywords, options.mount, options.upside_down);
  keywords.finish();
  std::vector<LogRecord> scans(records.size());
  for (std::size_t i = 0; i < scans.size(); ++i) {
    const nb::object record = records[i];
    scans[i].scan = scan_of(record[0]);
    if (!record[1].is_none()) scans[i].pose = pose_of(record[1], "a scan's pose");
  }
  const WithoutGil without_gil;
  return build_map(scans, options).map;
}

void save_map_to(const OccupancyMap& map, nb::handle path, nb::handle mode, nb::handle png) {
  const MapFormat format{parsed<MapMode>("mode", mode), parsed<bool>("png", png)};
  const auto name = parsed<std::string>("the path", path);
  const WithoutGil without_gil;
  save_map(map, name, format);
}

/// The scans, each with its pose or None, and what was wrong with damaged lines.
nb::tuple read_log_scans(nb::handle path) {
  const auto name = parsed<std::string>("the path", path);
  std::vector<LogRecord> records;
  std::vector<std::string> problems;
  Engine().run([&](Context& context) {
    LogReader log(name);
    for (LogRecord record; log.next(record);) {
      context.report("reading", log.file().fraction());
      if (record.kind == LogRecord::Kind::scan) records.push_back(record);
      if (record.kind == LogRecord::Kind::damaged) problems.push_back(record.problem);
    }
    if (log.counts().cut_short) problems.push_back(name + ": the packed data ends early");
  });
  nb::list scans;
  for (const LogRecord& record : records) {
    const nb::object pose = record.pose ? nb::object(as_tuple(*record.pose)) : nb::none();
    scans.append(nb::make_tuple(as_tuple(record.scan), pose));
  }
  return nb::make_tuple(scans, problems);
}

LocalizerOptions localizer_options(const nb::dict& given) {
  LocalizerOptions options;
  Options keywords(given);
  if (const nb::handle start = keywords.take("start")) options.start = pose_of(start, "start");
  if (const nb::handle covariance = keywords.take("start_covariance")) {
    options.start_covariance = pose_covariance(covariance, "start_covariance");
  }
  if (const nb::handle model = keywords.take("range_errors")) {
    options.laser.range_errors = nb::cast<const HeldModel&>(model).model();
  }
  read_mount(keywords, options.laser.mount, options.laser.upside_down);
  MotionOptions& motion = options.motion;
  keywords.read("particles", options.particles)
      .read("fixed_count", options.fixed_count)
      .read("budget", options.budget)
      .read("lost_fit", options.lost_fit)
      .read("search", options.search)
      .read("hold", options.hold)
      .read("seed", options.seed)
      .read("drive", motion.drive)
      .read("position_per_scan", motion.position_per_scan)
      .read("position_per_metre", motion.position_per_metre)
      .read("position_per_radian", motion.position_per_radian)
      .read("heading_per_scan", motion.heading_per_scan)
      .read("heading_per_metre", motion.heading_per_metre)
      .read("heading_per_radian", motion.heading_per_radian)
      .read("reversal", motion.reversal)
      .read("beam_model", options.laser.model)
      .read("beams", options.laser.beams)
      .read("range_deviation", options.laser.range_deviation)
      .read("independent_beams", options.laser.independent_beams)
      .finish();
  return options;
}

class HeldLocalizer {
 public:
  HeldLocalizer(const OccupancyMap& map, const nb::dict& given)
      : HeldLocalizer(map, localizer_options(given)) {}
  HeldLocalizer(const OccupancyMap& map, const LocalizerOptions& options)
      : engine_(localizer_work(unknown_length, options)) {
    engine_.run(
        [&](Context& context) { localizer_ = std::make_unique<Localizer>(context, map, options); });
  }

  void add_odometry(nb::handle time, nb::handle pose) {
    const Odometry odometry{parsed<double>("time", time), pose_of(pose, "the odometry")};
    engine_.run_briefly([&](Context&) { localizer_->add_odometry(odometry); });
  }

  nb::tuple update(nb::handle given, nb::handle odometry) {
    const Scan scan = scan_of(given);
    std::optional<Pose> pose;
    if (!odometry.is_none()) pose = pose_of(odometry, "the odometry");
    return as_tuple(engine_.compute([&](Context&) {
      return pose ? localizer_->update(*pose, scan) : localizer_->update(scan);
    }));
  }

  void reset(nb::handle given, nb::handle covariance) {
    if (given.is_none()) return engine_.run([&](Context&) { localizer_->reset(); });
    const Pose pose = pose_of(given, "the pose");
    std::optional<Eigen::Matrix3d> spread;
    if (!covariance.is_none()) spread = pose_covariance(covariance, "covariance");
    engine_.run([&](Context&) { localizer_->reset(pose, spread); });
  }

  /// The estimate after each scan, and what was wrong with damaged lines.
  nb::tuple follow_log(nb::handle path) {
    const auto name = parsed<std::string>("the path", path);
    std::vector<Localization> estimates;
    std::vector<std::string> problems;
    engine_.run([&](Context& context) {
      LogReader log(name);
      localize_log(*localizer_, log, [&](const LogRecord& record) {
        context.report("localising", log.file().fraction());
        if (record.kind == LogRecord::Kind::scan) estimates.push_back(localizer_->estimate());
        if (record.kind == LogRecord::Kind::damaged) problems.push_back(record.problem);
      });
      if (log.counts().cut_short) problems.push_back(name + ": the packed data ends early");
    });
    nb::list list;
    for (const Localization& estimate : estimates) list.append(as_tuple(estimate));
    return nb::make_tuple(list, problems);
  }

  nb::tuple estimate() {
    return as_tuple(engine_.compute([&](Context&) { return localizer_->estimate(); }));
  }

  HeldModel modes() {
    return HeldModel({{"x", "y", "heading"}, {}, engine_.compute([&](Context&) {
                        return localizer_->modes();
                      })});
  }

  nb::object particles() {
    const std::vector<Pose> poses =
        engine_.compute([&](Context&) { return localizer_->particles(); });
    Eigen::MatrixXd rows(poses.size(), 3);
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      rows.row(i) << poses[i].x, poses[i].y, poses[i].heading;
    }
    return adopt(std::move(rows));
  }

  nb::dict counts() {
    const LocalizerCounts own = engine_.compute([&](Context&) { return localizer_->counts(); });
    return Fields()
        .set("scans", own.scans)
        .set("empty_scans", own.empty_scans)
        .set("no_returns", own.no_returns)
        .set("backward_stamps", own.backward_stamps)
        .set("bad_odometry", own.bad_odometry)
        .set("particles_off_map", own.particles_off_map)
        .set("lost_scans", own.lost_scans)
        .set("searches", own.searches)
        .set("recoveries", own.recoveries)
        .done();
  }

 private:
  Engine engine_;
  std::unique_ptr<Localizer> localizer_;
};

}  // namespace

void bind_localize(nb::module_& module) {
  nb::class_<OccupancyMap>(module, "OccupancyMap")
      .def_static("make", make_map)
      .def_static("build", build_from)
      .def_static("load",
                  [](nb::handle path) {
                    const auto name = parsed<std::string>("the path", path);
                    const WithoutGil without_gil;
                    return load_map(name);
                  })
      .def("save", save_map_to)
      .def("parts", [](const OccupancyMap& map) {
        return nb::make_tuple(nb::bytes(map.cells().data(), map.cells().size()), map.width(),
                              map.resolution(), as_tuple(map.origin()));
      });
  module.def("read_scans", read_log_scans);
  nb::class_<HeldLocalizer>(module, "Localizer")
      .def(nb::init<const OccupancyMap&, const nb::dict&>())
      .def("add_odometry", &HeldLocalizer::add_odometry, nb::arg().none(), nb::arg().none())
      .def("update", &HeldLocalizer::update, nb::arg(), nb::arg().none())
      .def("reset", &HeldLocalizer::reset, nb::arg().none(), nb::arg().none())
      .def("follow_log", &HeldLocalizer::follow_log)
      .def("estimate", &HeldLocalizer::estimate)
      .def("modes", &HeldLocalizer::modes)
      .def("particles", &HeldLocalizer::particles)
      .def("counts", &HeldLocalizer::counts);
}

}  // namespace credent::python
