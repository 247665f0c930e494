// The world model. Records and queries come as JSON text.

#include "credent/world/world.hpp"

#include <optional>
#include <utility>

#include "credent/io/output_file.hpp"
#include "credent/world/kitchen_simulator.hpp"
#include "credent/world/replay.hpp"
#include "tools/python/bindings/beliefs.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

using Text = const std::string&;

nb::object text_or_none(Text text) { return text.empty() ? nb::none() : shared_text(text); }

/// As an instance of the package's `Representative`, a named tuple, with its `Belief`s.
nb::object representative_of(Representative& one, nb::handle type, nb::handle belief_type) {
  nb::object assembly = nb::none();
  if (one.assembly) {
    assembly =
        Fields().set("centre", one.assembly->position).set("size", one.assembly->size).done();
  }
  const nb::tuple fields =
      nb::make_tuple(one.id, text_or_none(one.entity), text_or_none(one.label),
                     shared_text(status_name(one.status)), one.existence, one.first_seen,
                     one.last_seen, one.observations, one.moving, text_or_none(one.place),
                     text_or_none(one.type), shares_dict(one.types), one.bestimmtheit,
                     attributes_dict(std::move(one.attributes), belief_type),
                     attributes_dict(std::move(one.inferred), belief_type), one.parts, assembly);
  PyObject* made = PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()),
                                       nb::make_tuple(fields).ptr(), nullptr);
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

std::optional<double> time_of(nb::handle time) {
  if (time.is_none()) return {};
  return parsed<double>("time", time);
}

class HeldWorld {
 public:
  HeldWorld(Text text, const nb::dict& given) {
    WorldConfig config{.text = text};
    std::optional<std::string> path;
    Options(given)
        .read("config", path)
        .read("concepts", config.concept_files)
        .read("intentions", config.intention_file)
        .finish();
    engine_.run([&](Context&) {
      if (path) {
        WorldConfig file = load_world_config(*path);
        config.text = std::move(file.text);
        config.path = std::move(file.path);
      }
      world_.emplace(config);
    });
  }

  nb::tuple apply(Text line) {
    WorldChanges changes;
    const auto work = [&](Context&) { changes = world_->apply(line); };
    constexpr std::size_t short_line = 4096;
    line.size() <= short_line ? engine_.run_briefly(work) : engine_.run(work);
    nb::list ids;
    for (const std::int64_t id : changes.representatives) {
      ids.append(id != 0 ? nb::cast(id) : nb::none());
    }
    return nb::make_tuple(values_of(changes.events), ids, changes.suspect_time);
  }

  /// The counts, the first `most` rejected lines with their causes, and the events if wanted.
  nb::tuple replay(nb::handle path, bool with_events, nb::handle features_path, std::size_t most) {
    const auto name = parsed<std::string>("the path", path);
    const auto table =
        features_path.is_none() ? "" : parsed<std::string>("features", features_path);
    std::vector<WorldEvent> events;
    std::vector<std::pair<std::int64_t, std::string>> rejected;
    const WorldReplaySummary summary = engine_.compute([&](Context& context) {
      InputFile log(name);
      std::optional<World> saved = read_state_line(log);
      const int lines_before = saved ? 1 : 0;
      if (saved) world_ = std::move(saved);
      std::optional<OutputFile> file;
      std::optional<FeatureWriter> features;
      if (!table.empty()) {
        if (world_->intentions() == nullptr) {
          throw InvalidArgument("features need a network; give the world its intentions");
        }
        features.emplace(file.emplace(table), *world_->intentions());
      }
      const auto accepted = [&](std::int64_t, const WorldChanges& changes) {
        if (with_events) events.insert(events.end(), changes.events.begin(), changes.events.end());
        if (features) features->write(changes.intentions);
        context.report("replaying", log.fraction());
      };
      const auto refused = [&](std::int64_t line, std::string_view cause) {
        if (rejected.size() < most) rejected.emplace_back(line, cause);
        context.report("replaying", log.fraction());
      };
      const auto done =
          replay_log(*world_, log, {.accepted = accepted, .rejected = refused}, lines_before);
      if (file) file->commit();
      return done;
    });
    nb::list problems;
    for (const auto& [line, cause] : rejected) {
      problems.append(nb::make_tuple(line, nb::bytes(cause.data(), cause.size())));
    }
    return nb::make_tuple(summary.accepted, summary.rejected, problems, values_of(events));
  }

  nb::tuple scene(Text query, nb::handle type, nb::handle belief_type) {
    Scene found = ask([&](const World& own) { return own.scene(parse_scene_query(query)); });
    const PausedCollector paused;
    nb::list representatives;
    for (Representative& one : found.representatives) {
      representatives.append(representative_of(one, type, belief_type));
    }
    return nb::make_tuple(found.time, found.last_event, found.count, representatives,
                          values_of(found.relations), values_of(found.situations));
  }

  std::string snapshot(Text query) {
    return ask([&](const World& own) { return format_json(own.scene(parse_scene_query(query))); });
  }

  /// `query` has the entity and the time.
  nb::object find(Text query, nb::handle type, nb::handle belief_type) {
    const SceneQuery wanted = parse_scene_query(query);
    auto found = ask([&](const World& own) { return own.find(wanted.entity, wanted.time); });
    return found ? representative_of(*found, type, belief_type) : nb::none();
  }

  nb::object relations(const nb::dict& given) {
    RelationQuery query;
    std::optional<double> time;
    Options(given)
        .read("type", query.type)
        .read("network", query.network)
        .read("subject", query.subject)
        .read("object", query.object)
        .read("entity", query.entity)
        .read("min_probability", query.min_probability)
        .read("time", time)
        .finish();
    return values_of(ask([&](const World& own) { return own.relations(query, time); }));
  }

  nb::object situations(nb::handle given) {
    const std::optional<double> time = time_of(given);
    return values_of(ask([&](const World& own) { return own.situations(time); }));
  }

  /// An empty `task` leaves it to the query.
  nb::object assessment(Text query, Text task, nb::handle given) {
    const int requests = parsed<int>("requests", given);
    const Task demands = task.empty() ? Task{} : task_from(task);
    return values_of(ask([&](const World& own) {
      return own.assess(parse_scene_query(query), requests, task.empty() ? nullptr : &demands);
    }));
  }

  std::string status() {
    return ask([](const World& own) { return format_json(own.status()); });
  }
  std::string concepts() {
    return ask([](const World& own) { return own.concepts_json(); });
  }
  std::string places() {
    return ask([](const World& own) { return own.places_json(); });
  }

  nb::bytes state() {
    const std::string bytes = ask([](const World& own) { return own.save(); });
    return nb::bytes(bytes.data(), bytes.size());
  }
  void restore(const nb::bytes& bytes) {
    const std::string_view state(bytes.c_str(), bytes.size());
    engine_.run([&](Context&) { world_ = World::load(state); });
  }

  void save(nb::handle path) {
    const auto name = parsed<std::string>("the path", path);
    engine_.run([&](Context&) {
      OutputFile file(name);
      file.write(state_line(world_->save()) + '\n');
      file.commit();
    });
  }

 private:
  template <class Question>
  std::invoke_result_t<Question, const World&> ask(const Question& question) {
    return engine_.compute([&](Context&) { return question(*world_); });
  }

  std::optional<World> world_;
  Engine engine_;
};

KitchenSceneOptions kitchen_options(nb::handle scene, const nb::dict& given) {
  KitchenSceneOptions options;
  options.scene = static_cast<KitchenScene>(
      find_word("scene", scene, {"breakfast", "memory", "watering", "intentions"}));
  Options(given)
      .read("seconds", options.seconds)
      .read("people", options.people)
      .read("objects", options.objects)
      .read("noise", options.noise)
      .read("detection_probability", options.detection_probability)
      .read("clutter", options.clutter)
      .read("occlusion", options.occlusion)
      .read("seed", options.seed)
      .finish();
  return options;
}

/// The log and the truth of the next frame, or None at the end.
nb::object next_frame(KitchenSimulator& kitchen) {
  if (!kitchen.step()) return nb::none();
  return nb::make_tuple(kitchen.log(), kitchen.truth_line());
}

}  // namespace

void bind_world(nb::module_& module) {
  nb::class_<KitchenSimulator>(module, "Kitchen")
      .def_static("make",
                  [](nb::handle scene, const nb::dict& given) {
                    return KitchenSimulator(kitchen_options(scene, given));
                  })
      .def("step", next_frame);
  nb::class_<HeldWorld>(module, "World")
      .def(nb::init<Text, const nb::dict&>())
      .def("apply", &HeldWorld::apply)
      .def("replay", &HeldWorld::replay, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("scene", &HeldWorld::scene)
      .def("snapshot", &HeldWorld::snapshot)
      .def("find", &HeldWorld::find)
      .def("relations", &HeldWorld::relations)
      .def("situations", &HeldWorld::situations, nb::arg().none())
      .def("assess", &HeldWorld::assessment)
      .def("status", &HeldWorld::status)
      .def("concepts", &HeldWorld::concepts)
      .def("places", &HeldWorld::places)
      .def("state", &HeldWorld::state)
      .def("restore", &HeldWorld::restore)
      .def("save", &HeldWorld::save);
}

}  // namespace credent::python
