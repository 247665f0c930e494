#include <fmt/core.h>

#include <optional>

#include "credent/core/error.hpp"
#include "tools/cli/estimate_product.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/track_arguments.hpp"

namespace credent::cli {
namespace {

/// MOTChallenge's files have no header.
class TracksProduct final : public EstimateProduct {
 public:
  using EstimateProduct::EstimateProduct;

  void start(const std::vector<std::string>& columns) override {
    EstimateProduct::start(columns);
    if (columns == mot_columns()) table().omit_header();
  }

  /// Also a run without a track has a product.
  void finish() {
    if (table().rows() == 0) table().append_while_room({});
  }
};

void report_tracking(const TrackTableSummary& run, TrackMethod method, Report& report) {
  report.fields.update({{"format", run.objects.boxes ? "mot" : "table"},
                        {"method", word_for(method)},
                        {"scans", run.tracker.scans},
                        {"detections", run.tracker.detections},
                        {"left_out", run.left_out},
                        {"attributes", run.attributes},
                        {"tracks", run.tracks},
                        {"rows", run.rows}});
  if (run.noise) report.fields["noise"] = *run.noise;
  report.text += fmt::format("{} from {} in {}, by {}.\n", count_of(run.tracks, "track"),
                             count_of(run.tracker.detections, "detection"),
                             count_of(run.tracker.scans, run.objects.boxes ? "frame" : "scan"),
                             word_for(method));
}

void report_track_score(const TrackScore& score, Report& report) {
  report.fields.update({{"mota", score.mota},
                        {"idf1", score.idf1},
                        {"gospa", score.gospa.distance},
                        {"gospa_localisation", score.gospa.localisation},
                        {"gospa_missed", score.gospa.missed},
                        {"gospa_spurious", score.gospa.spurious},
                        {"cutoff", score.cutoff},
                        {"motp", score.motp},
                        {"truth_rows", score.truth_rows},
                        {"false_positives", score.false_positives},
                        {"false_negatives", score.false_negatives},
                        {"switches", score.switches},
                        {"fragmentations", score.fragmentations},
                        {"objects", score.objects},
                        {"mostly_tracked", score.mostly_tracked},
                        {"mostly_lost", score.mostly_lost}});
  report.text += fmt::format(
      "MOTA {:.1f}%, IDF1 {:.1f}%, mean GOSPA {:.4g} at a cutoff of {:.4g}.\n"
      "False positives {}, misses {} of {}, identity switches {}.\n",
      100 * score.mota, 100 * score.idf1, score.gospa.distance, score.cutoff, score.false_positives,
      score.false_negatives, score.truth_rows, score.switches);
}

class TrackCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("DETECTIONS", path_, "A table of points or boxes; - is standard input");
    declare_track_options(arguments, options_, reduction_);
    arguments.section("Scoring");
    arguments.option("--truth FILE", truth_path_, "Report MOTA, IDF1 and GOSPA against this");
    arguments.flag("--score-only", score_only_, "DETECTIONS holds finished tracks");
    arguments.option("--cutoff D", scoring_.cutoff,
                     "The farthest match, and GOSPA's cutoff [5 x the noise; boxes 0.5 of IoU]");
    arguments.add(
        "--order P", [this](const std::string& text) { parse_value(text, scoring_.order); },
        "GOSPA's exponent", "2");
    arguments.add(
        "--distractors A,B", [this](const std::string& text) { set_distractors(text); },
        "Classes of the truth on which a box is no error; MOT20 adds 6", "2,7,8,12");
  }

  void prepare(CommonOptions& /*options*/) override {
    if (score_only_ && truth_path_.empty()) throw InvalidArgument("--score-only needs --truth");
    if (path_ == "-" && truth_path_ == "-") {
      throw InvalidArgument("the detections and the truth cannot both come from standard input");
    }
    options_.boxes.tracker.method = options_.points.tracker.method;
    options_.boxes.tracker.reduction.components = options_.points.tracker.reduction.components;
    if (reduction_) {
      options_.boxes.tracker.reduction.method = *reduction_;
      options_.points.tracker.reduction.method = *reduction_;
    }
    options_.keep = !truth_path_.empty();
  }

  void run(Session& session) override {
    session.protect({path_});
    Report report;
    std::optional<ObjectTable> truth;
    if (!truth_path_.empty()) {
      session.protect({truth_path_});
      reading_.truth = true;
      reading_.layout = options_.layout;
      reading_.layout.names.clear();
      reading_.layout.text.header.reset();
      truth = load(session, truth_path_, reading_);
      scoring_.boxes = truth->boxes;
      static_cast<void>(TrackScorer(scoring_));
    }
    TracksProduct product(session, report);
    TrackTableSummary run{.noise = options_.points.noise};
    if (score_only_) {
      run.objects = load(session, path_, {options_.layout});
    } else {
      run = track_table(session.context(), product.open(path_), product, options_);
      product.finish();
      report_tracking(run, options_.points.tracker.method, report);
    }
    if (truth) {
      if (!scoring_.cutoff && !truth->boxes) scoring_.cutoff = 5 * run.noise.value_or(1);
      const TrackScore score = score_tracks(*truth, run.objects, scoring_);
      if (score.track_rows > 0 &&
          score.frames == std::ssize(truth->frames) + std::ssize(run.objects.frames)) {
        session.note("the truth has none of the tracks' times");
      }
      report_track_score(score, report);
    }
    session.finish(report);
  }

 private:
  static ObjectTable load(Session& session, const std::string& path,
                          const ObjectTableOptions& options) {
    InputFile file(path);
    ObjectTable objects = read_objects(session.context(), file, options);
    for (const std::string& note : objects.notes) session.note(note);
    return objects;
  }

  void set_distractors(const std::string& text) {
    std::vector<std::string> words;
    if (text != "none") parse_value(text, words);
    reading_.distractors.clear();
    for (const std::string& word : words) parse_value(word, reading_.distractors.emplace_back());
  }

  std::string path_;
  std::string truth_path_;
  bool score_only_ = false;
  TrackTableOptions options_;
  std::optional<ReduceMethod> reduction_;
  ObjectTableOptions reading_;
  TrackScoreOptions scoring_;
};

}  // namespace

std::unique_ptr<Command> track_command() { return std::make_unique<TrackCommand>(); }

}  // namespace credent::cli
