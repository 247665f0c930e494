// Trackers, whole tables through them, and scores.

#include <algorithm>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/track/paths_plot.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/feed.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

void read_tracker(Options& keywords, TrackerOptions& options) {
  keywords.read("method", options.method)
      .read("reduction", options.reduction.method)
      .read("components", options.reduction.components)
      .read("detection_probability", options.detection_probability)
      .read("clutter_density", options.clutter_density)
      .read("initial_existence", options.initial_existence)
      .read("gate", options.gate)
      .read("survival", options.survival)
      .read("lifetime", options.lifetime)
      .read("occlusion", options.occlusion)
      .read("reappearance", options.reappearance)
      .read("confirm_existence", options.confirm_existence)
      .read("confirm_hits", options.confirm_hits)
      .read("delete_existence", options.delete_existence)
      .read("max_misses", options.max_misses);
}

void read_box_tracker(Options& keywords, BoxTrackerOptions& options) {
  read_tracker(keywords, options.tracker);
  keywords.read("score_scale", options.score_scale)
      .read("pace", options.pace)
      .read("camera", options.camera)
      .read("report_probability", options.report_probability);
}

void read_layout(Options& keywords, TrackTableLayout& layout) {
  keywords.read("format", layout.format)
      .read("names", layout.names)
      .read("time", layout.time)
      .read("columns", layout.coordinates);
}

/// The model of `credent.Tracker`. Each deviation has one entry per coordinate.
TrackModel model_from(const nb::tuple& deviations, const nb::list& attributes) {
  TrackModel model = track_model({parsed<Eigen::VectorXd>("noise", deviations[0]),
                                  parsed<Eigen::VectorXd>("acceleration", deviations[1]),
                                  parsed<Eigen::VectorXd>("speed", deviations[2])});
  for (const nb::handle given : attributes) {
    TrackAttribute& own = model.attributes.emplace_back();
    parse("an attribute's name", given[0], own.name);
    parse("kind", given[1], own.kind);
    parse("size", given[2], own.size);
    if (!given[3].is_none()) parse("noise", given[3], own.noise);
    if (!given[4].is_none()) parse("memory", given[4], own.memory);
  }
  return model;
}

/// One field of all `items`. An array of its own for each would cost more than the tracking.
template <class Item, class Field>
nb::object field_of(const std::vector<Item>& items, const Field& field) {
  using Value = std::decay_t<std::invoke_result_t<Field, Item>>;
  if constexpr (std::is_arithmetic_v<Value>) {
    nb::list values;
    for (const Item& item : items) values.append(std::invoke(field, item));
    return values;
  } else {
    const Eigen::Index size = items.empty() ? 0 : std::invoke(field, items.front()).size();
    Eigen::VectorXd values(size * std::ssize(items));
    for (Eigen::Index i = 0; i < std::ssize(items); ++i) {
      std::copy_n(std::invoke(field, items[i]).data(), size, values.data() + i * size);
    }
    return from_vector(values);
  }
}

class HeldTracker {
 public:
  HeldTracker(const nb::tuple& deviations, const nb::list& attributes, const nb::dict& given) {
    TrackerOptions options;
    Options keywords(given);
    read_tracker(keywords, options);
    keywords.finish();
    const TrackModel model = model_from(deviations, attributes);
    engine_.run(
        [&](Context& context) { tracker_ = std::make_unique<Tracker>(context, model, options); });
  }

  /// `scan` has the fields of `Detections`, or None. Gives those of `Target`, each for all tracks.
  nb::tuple step(nb::handle given_time, const nb::tuple& scan) {
    const auto time = parsed<double>("time", given_time);
    Detections detections{to_matrix(scan[0], "positions")};
    if (!scan[1].is_none()) detections.covariances = to_matrix(scan[1], "covariances");
    if (!scan[2].is_none()) detections.scores = Numbers(scan[2], "scores").vector();
    if (!scan[3].is_none()) detections.attributes = to_matrix(scan[3], "attributes");
    const auto tracks = engine_.compute([&](Context&) { return tracker_->step(time, detections); });
    return nb::make_tuple(
        field_of(tracks, &Track::id),
        field_of(
            tracks, [](const Track& own) -> const auto& { return own.estimate.mean; }),
        field_of(
            tracks, [](const Track& own) -> const auto& { return own.estimate.covariance; }),
        field_of(tracks, &Track::existence), field_of(tracks, &Track::detection),
        field_of(tracks, &Track::hits), field_of(tracks, &Track::misses),
        field_of(tracks, &Track::attributes));
  }

 private:
  Engine engine_;
  std::unique_ptr<Tracker> tracker_;
};

class HeldBoxTracker {
 public:
  explicit HeldBoxTracker(const nb::dict& given) {
    BoxTrackerOptions options;
    Options keywords(given);
    read_box_tracker(keywords, options);
    keywords.finish();
    engine_.run(
        [&](Context& context) { tracker_ = std::make_unique<BoxTracker>(context, options); });
  }

  nb::tuple step(nb::handle given_boxes, nb::handle given_scores) {
    const Eigen::MatrixXd boxes = to_matrix(given_boxes, "boxes");
    const Eigen::VectorXd scores = Numbers(given_scores, "scores").vector();
    const auto found = engine_.compute([&](Context&) { return tracker_->step(boxes, scores); });
    return nb::make_tuple(field_of(found, &TrackedBox::id), field_of(found, &TrackedBox::box),
                          field_of(found, &TrackedBox::existence),
                          field_of(found, &TrackedBox::detection));
  }

 private:
  Engine engine_;
  std::unique_ptr<BoxTracker> tracker_;
};

/// Calls `work` with the context and the feed, or with the file at the path.
template <class Work>
auto with_table(nb::handle table, const Work& work) {
  if (nb::hasattr(table, "names")) {
    PythonFeed feed(table);
    return Engine().compute([&](Context& context) { return work(context, feed); });
  }
  const auto path = parsed<std::string>("the path", table);
  return Engine().compute([&](Context& context) {
    InputFile file(path);
    return work(context, file);
  });
}

/// Gives the columns, values, labels by column and notes.
nb::tuple track_whole(nb::handle table, const nb::dict& given) {
  TrackTableOptions options;
  PointTrackOptions& points = options.points;
  Options keywords(given);
  read_layout(keywords, options.layout);
  read_box_tracker(keywords, options.boxes);
  Options again(given);
  read_tracker(again, points.tracker);
  keywords.read("min_score", options.min_score)
      .read("noise", points.noise)
      .read("acceleration", points.acceleration)
      .read("speed", points.speed)
      .read("time_scale", points.time_scale)
      .read("period", points.period)
      .read("report_existence", points.report_existence)
      .read("numbers", points.numbers)
      .read("labels", points.labels)
      .read("histograms", points.histograms)
      .read("attributes", points.attributes)
      .read("max_labels", points.max_labels)
      .finish();
  Collector sink(0);
  with_table(table, [&](Context& context, auto& rows) {
    return track_table(context, rows, sink, options);
  });
  nb::dict labels;
  for (const auto& [column, words] : sink.words) labels[nb::int_(column)] = words;
  return nb::make_tuple(sink.columns, adopt(sink.take()), labels, sink.notes);
}

ObjectTable objects_from(nb::handle table, bool truth, const nb::dict& given) {
  ObjectTableOptions options{.truth = truth};
  Options keywords(given);
  read_layout(keywords, options.layout);
  keywords.read("distractors", options.distractors).finish();
  return with_table(table, [&]<class Rows>(Context& context, Rows& rows) {
    if constexpr (std::is_same_v<Rows, InputFile>) {
      return read_objects(context, rows, options);
    } else {
      return read_objects(rows, options);
    }
  });
}

nb::tuple gospa_fields(const Gospa& own) {
  return nb::make_tuple(own.distance, own.localisation, own.missed, own.spurious);
}

nb::dict score_objects(const ObjectTable& truth, const ObjectTable& tracks, const nb::dict& given) {
  TrackScoreOptions options;
  Options(given).read("cutoff", options.cutoff).read("order", options.order).finish();
  const TrackScore score = [&] {
    const WithoutGil without_gil;
    return score_tracks(truth, tracks, options);
  }();
  return Fields()
      .set("mota", score.mota)
      .set("idf1", score.idf1)
      .set("gospa", gospa_fields(score.gospa))
      .set("cutoff", score.cutoff)
      .set("motp", score.motp)
      .set("truth_rows", score.truth_rows)
      .set("false_positives", score.false_positives)
      .set("false_negatives", score.false_negatives)
      .set("switches", score.switches)
      .set("fragmentations", score.fragmentations)
      .set("objects", score.objects)
      .set("mostly_tracked", score.mostly_tracked)
      .set("mostly_lost", score.mostly_lost)
      .done();
}

}  // namespace

void bind_track(nb::module_& module) {
  nb::class_<HeldTracker>(module, "Tracker")
      .def(nb::init<const nb::tuple&, const nb::list&, const nb::dict&>())
      .def("step", &HeldTracker::step, nb::arg().none(), nb::arg());
  nb::class_<HeldBoxTracker>(module, "BoxTracker")
      .def(nb::init<const nb::dict&>())
      .def("step", &HeldBoxTracker::step);
  nb::class_<ObjectTable>(module, "Objects")
      .def_static("read", objects_from)
      .def_ro("notes", &ObjectTable::notes)
      .def("score", score_objects)
      .def("svg", [](const ObjectTable& tracks) { return paths_plot(tracks); });
  module.def("track_table", track_whole);
  module.def("gospa", [](nb::handle truth, nb::handle estimates, nb::handle cutoff,
                         nb::handle order) {
    return gospa_fields(gospa(to_matrix(truth, "truth"), to_matrix(estimates, "estimates"),
                              parsed<double>("cutoff", cutoff), parsed<double>("order", order)));
  });
}

}  // namespace credent::python
