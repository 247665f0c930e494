#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "credent/world/replay.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/signals.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/world_arguments.hpp"

namespace credent::cli {
namespace {

constexpr int rejections_noted = 20;
constexpr int rejections_listed = 1000;
constexpr int representatives_listed = 20;
/// Of the events that the JSON object holds where they have no other place to go.
constexpr std::size_t embedded_event_bytes = 16 << 20;

/// Writes the scene whenever the records pass a multiple of an interval, and at the end.
class SnapshotWriter {
 public:
  SnapshotWriter(OutputFile& file, std::optional<double> every) : file_(file), every_(every) {}

  void before(const World& world, std::optional<double> time) {
    pending_.clear();
    const std::optional<double> now = every_ && time ? world.status().time : std::nullopt;
    if (!now) return;
    const double due = std::max(*now, std::ceil(*now / *every_ - 1e-9) * *every_);
    if (*time > due) pending_ = format_json(world.scene({.time = due})) + '\n';
  }
  void after(const WorldChanges& changes) {
    if (!pending_.empty() && !changes.suspect_time) file_.write(pending_);
  }
  void finish(const World& world) { file_.write(format_json(world.scene()) + '\n'); }

 private:
  OutputFile& file_;
  std::optional<double> every_;
  std::string pending_;
};

std::string scene_table(const Scene& scene) {
  std::vector<std::vector<std::string>> lines = {
      {"id", "name", "type", "existence", "Bestimmtheit", "position"}};
  for (const Representative& each : scene.representatives) {
    const Belief* position = find_attribute(each.attributes, "position");
    const Eigen::VectorXd mean = position != nullptr ? position->mean() : Eigen::VectorXd();
    lines.push_back(
        {std::to_string(each.id), printable(each.label.empty() ? each.entity : each.label),
         printable(each.type), fmt::format("{:.2f}", each.existence),
         fmt::format("{:.2f}", each.bestimmtheit),
         fmt::format("{:.2f}", fmt::join(mean.data(), mean.data() + mean.size(), ", "))});
  }
  return scene.representatives.empty() ? "" : align("><<>><", lines);
}

class WorldReplayCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("OBSERVATIONS", log_path_, "JSON Lines, plain or packed; - is standard input");
    world_arguments_.declare(arguments);
    arguments.option("--events KINDS", kinds_,
                     "Write only these, such as created,deleted; or none");
    arguments.option("--snapshots FILE", snapshots_path_,
                     "The scene at the end, as a line of JSON");
    arguments.option("--every SECONDS", every_, "Also one whenever a multiple of this has passed");
    arguments.option("--state FILE", state_path_, "The exact state at the end; it can begin a log");
    arguments.option("--features FILE", features_path_,
                     "The people's features, as CSV for credent train");
    arguments.flag("--strict", strict_, "Fail at the first line that is rejected");
  }

  void run(Session& session) override {
    choose_kinds();
    if (every_ && (!(*every_ > 0) || snapshots_path_.empty())) {
      throw InvalidArgument("--every takes a positive time, and needs --snapshots FILE");
    }
    const auto open = [&](const std::string& path) {
      return path.empty() ? nullptr : &session.by_product(path);
    };
    if (OutputFile* file = open(snapshots_path_)) snapshots_.emplace(*file, every_);
    OutputFile* state = open(state_path_);
    OutputFile* features = open(features_path_);
    std::vector<std::string> inputs = world_arguments_.files();
    inputs.push_back(log_path_);
    session.protect(inputs);

    InputFile log(log_path_);
    std::optional<World> saved = read_state_line(log);
    if (saved && world_arguments_.given()) {
      throw InvalidArgument(log.name() + ": begins with a saved state, which has its own " +
                            "configuration; leave out --config, --concepts and --intentions");
    }
    World world = saved ? std::move(*saved) : World(world_arguments_.config());
    if (features != nullptr) {
      if (world.intentions() == nullptr) throw InvalidArgument("--features needs --intentions");
      features_.emplace(*features, *world.intentions());
    }

    observations_before_ = world.status().observations;
    std::optional<InputEndsOnSignal> live;
    if (log.size() == 0) live.emplace(log);
    const Stopwatch stopwatch;
    const WorldReplaySummary summary =
        replay_log(world, log, listener(session, world, log), saved ? 1 : 0);
    const double seconds = stopwatch.seconds();
    if (summary.accepted + summary.rejected == 0 && !saved && !log.interrupted()) {
      throw InvalidArgument(log.name() + ": the log is empty");
    }
    if (summary.accepted == 0 && summary.rejected > 0 && !saved) {
      const Json& first = rejections_.front();
      throw InvalidArgument(fmt::format("{}: no line is a record that could be used; line {}: {}",
                                        log.name(), first["line"].get<std::int64_t>(),
                                        first["cause"].get<std::string>()));
    }
    flush(session);
    if (snapshots_) snapshots_->finish(world);
    if (state != nullptr) state->write(state_line(world.save()) + '\n');
    session.finish(report(session, world, summary, seconds));
  }

 private:
  void choose_kinds() {
    std::vector<std::string_view> names;
    for (int kind = 0; kind <= static_cast<int>(WorldEventKind::situation_ended); ++kind) {
      names.push_back(event_kind_name(static_cast<WorldEventKind>(kind)));
      wanted_.push_back(kinds_.empty() || std::ranges::count(kinds_, names.back()) > 0);
    }
    for (const std::string& kind : kinds_) {
      if (kind != "none" && std::ranges::count(names, kind) == 0) {
        throw InvalidArgument(
            fmt::format("--events: \"{}\" is not one of none, {}", kind, fmt::join(names, ", ")));
      }
    }
  }

  ReplayListener listener(Session& session, const World& world, const InputFile& log) {
    ReplayListener heard;
    if (snapshots_) heard.before = [&](auto time) { snapshots_->before(world, time); };
    heard.accepted = [&](std::int64_t line, const WorldChanges& changes) {
      for (const WorldEvent& event : changes.events) {
        if (!wanted_[static_cast<int>(event.kind)]) continue;
        if (session.embeds_product() && events_.size() > embedded_event_bytes) {
          ++events_left_out_;
          continue;
        }
        append_json(events_, event);
        events_ += session.embeds_product() ? ',' : '\n';
      }
      if (snapshots_) snapshots_->after(changes);
      if (features_ && !changes.intentions.empty()) features_->write(changes.intentions);
      if (changes.suspect_time && ++suspects_ <= 3) {
        session.note(
            fmt::format("{}:{}: its time is far from the scene's, and is not believed "
                        "unless the next records agree; see max_gap",
                        log.name(), line));
      }
    };
    heard.rejected = [&](std::int64_t line, std::string_view cause) {
      const std::string message = fmt::format("{}:{}: {}", log.name(), line, cause);
      if (strict_) throw InvalidArgument(message);
      if (rejections_.size() < rejections_noted) session.note(message);
      if (rejections_.size() < rejections_listed) {
        rejections_.push_back({{"line", line}, {"cause", cause}});
      }
    };
    heard.caught_up = [&] { flush(session); };
    return heard;
  }

  void flush(Session& session) {
    if (session.embeds_product()) return;
    session.product().write(events_);
    events_.clear();
  }

  Report report(Session& session, const World& world, const WorldReplaySummary& summary,
                double seconds) {
    const WorldStatus status = world.status();
    Report report{Json::parse(format_json(status))};
    report.fields.update({{"accepted", summary.accepted},
                          {"rejected", summary.rejected},
                          {"rejections", rejections_},
                          {"seconds", seconds}});
    if (session.embeds_product()) {
      if (!events_.empty()) events_.pop_back();
      report.fields["events"] = Json::parse('[' + events_ + ']');
    }
    if (events_left_out_ > 0) {
      session.note(fmt::format("the last {} are left out; -o FILE takes them all",
                               count_of(events_left_out_, "event")));
    }
    if (session.options().json) report.fields["scene"] = Json::parse(format_json(world.scene()));
    report.text = fmt::format("Applied {} with {}, and rejected {}. The scene has {}.\n",
                              count_of(summary.accepted, "record"),
                              count_of(status.observations - observations_before_, "observation"),
                              count_of(summary.rejected, "line"),
                              count_of(status.representatives, "representative"));
    if (status.representatives <= representatives_listed) report.text += scene_table(world.scene());
    return report;
  }

  std::string log_path_;
  WorldArguments world_arguments_;
  std::vector<std::string> kinds_;
  std::string snapshots_path_;
  std::optional<double> every_;
  std::string state_path_;
  std::string features_path_;
  bool strict_ = false;

  std::vector<bool> wanted_;
  std::optional<SnapshotWriter> snapshots_;
  std::optional<FeatureWriter> features_;
  std::string events_;
  std::int64_t events_left_out_ = 0;
  std::int64_t observations_before_ = 0;
  std::int64_t suspects_ = 0;
  Json rejections_ = Json::array();
};

}  // namespace

std::unique_ptr<Command> world_replay_command() { return std::make_unique<WorldReplayCommand>(); }

}  // namespace credent::cli
