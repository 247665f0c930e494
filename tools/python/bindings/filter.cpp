// Systems, and their filters step by step.

#include "tools/python/bindings/filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/filter_stream.hpp"
#include "credent/filter/mixture_filter.hpp"
#include "credent/filter/particle_filter.hpp"
#include "credent/io/input_file.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {

void read_filter_options(Options& keywords, FilterOptions& options) {
  ParticleOptions& particles = options.particles;
  keywords.read("method", options.method)
      .read("gate", options.gate)
      .read("seed", options.seed)
      .read("alpha", options.sigma_points.alpha)
      .read("beta", options.sigma_points.beta)
      .read("kappa", options.sigma_points.kappa);
  // An option of one method chooses it.
  const auto belong_to = [&](FilterMethod method, std::size_t from) {
    const std::string given = keywords.first_given(from);
    if (given.empty()) return;
    if (options.method == FilterMethod::automatic) options.method = method;
    if (options.method == method) return;
    throw InvalidArgument(fmt::format("{} belongs to the method {}", given, word_for(method)));
  };
  std::size_t from = keywords.asked();
  keywords.read("particles", particles.count)
      .read("resampling", particles.resampling)
      .read("threshold", particles.threshold)
      .read("quantum", particles.quantum)
      .read("innovations", particles.innovations)
      .read(particles.weak);
  belong_to(FilterMethod::particle, from);
  from = keywords.asked();
  keywords.read("components", options.mixture.components)
      .read("tolerance", options.mixture.tolerance);
  belong_to(FilterMethod::mixture, from);
}

void read_stream_options(Options& keywords, FilterTableOptions& options) {
  keywords.read("time", options.time)
      .read("time_scale", options.time_scale)
      .read("horizon", options.replay.horizon);
}

nb::dict fields_of(const FilterSummary& summary) {
  nb::list innovations;
  for (const InnovationSummary& one : summary.innovations) {
    innovations.append(nb::make_tuple(one.sensor, one.column, one.count, one.mean, one.mean_square,
                                      one.correlation));
  }
  nb::object accuracy = nb::none();
  if (const std::optional<Accuracy>& own = summary.accuracy) {
    nb::dict by_state;
    for (std::size_t i = 0; i < own->states.size(); ++i) {
      by_state[nb::cast(own->states[i])] = own->state_rmse[i];
    }
    accuracy = nb::make_tuple(own->rows, own->rmse, by_state, own->nll, own->nees,
                              own->expected_nees, own->coverage);
  }
  return Fields()
      .set("steps", summary.steps)
      .set("log_likelihood", summary.log_likelihood)
      .set("used", summary.used)
      .set("gated", summary.gated)
      .set("unexplained", summary.unexplained)
      .set("unknown_landmark", summary.unknown_landmark)
      .set("incomplete", summary.incomplete)
      .set("replayed", summary.replayed)
      .set("too_late", summary.too_late)
      .set("innovations", innovations)
      .set("accuracy", accuracy)
      .set("warnings", summary.warnings())
      .done();
}

namespace {

/// A filter on its own, or within a stream.
class HeldFilter {
 public:
  HeldFilter(System system, const std::optional<std::vector<std::string>>& columns,
             const nb::dict& given)
      : system_(std::move(system)),
        values_(system_.initial_values().begin(), system_.initial_values().end()) {
    FilterTableOptions options;
    Options keywords(given);
    read_filter_options(keywords, options.filter);
    if (columns) read_stream_options(keywords, options);
    keywords.finish();
    method_ = method_of(system_, options);
    engine_ =
        std::make_shared<Engine>(filter_work(unknown_length, system_.dimension(), options.filter));
    engine_->run([&](Context& context) {
      own_ = make_filter(context, system_, options.filter);
      if (!columns) return;
      RowLayout layout = match_rows(system_, *columns, "the stream", options.time);
      layout.time_scale = options.time_scale;
      stream_ = std::make_unique<FilterStream>(system_, std::move(own_), layout, options.replay);
    });
  }

  HeldFilter(HeldFilter&&) = default;
  HeldFilter& operator=(HeldFilter&&) = delete;
  ~HeldFilter() = default;

  [[nodiscard]] HeldFilter copy() {
    return {*this, with([](Filter& own) { return own.clone(); })};
  }
  [[nodiscard]] std::string method() const { return word_for(method_); }
  [[nodiscard]] double time() {
    return with([&](Filter&) { return stream_ ? stream_->time() : values_[time_value]; });
  }

  /// Gives what `work(filter)` does, which must not touch Python.
  template <class Work>
  auto with(const Work& work) -> decltype(work(std::declval<Filter&>())) {
    std::optional<decltype(work(*own_))> result;
    const auto call = [&](Context&) { result.emplace(work(stream_ ? stream_->filter() : *own_)); };
    const bool slow = method_ == FilterMethod::particle || method_ == FilterMethod::mixture;
    slow ? engine_->run(call) : engine_->run_briefly(call);
    return std::move(result).value();
  }

  void predict(nb::handle elapsed, const nb::dict& controls) {
    const Changes changes = read_values(controls);
    const Steps steps =
        system_.steps(elapsed.is_none() ? system_.dt() : parsed<double>("elapsed", elapsed));
    with([&](Filter& filter) {
      apply(changes);
      values_[dt_value] = steps.dt;
      for (std::int64_t step = 0; step < steps.count; ++step) {
        values_[time_value] += steps.dt;
        filter.predict(values_);
      }
      return true;
    });
  }

  Innovation update(int sensor, nb::handle measured, const nb::dict& named) {
    const Sensor& own = system_.sensors().at(sensor);
    const auto require = [&](const std::string& name) {
      if (named.contains(name.c_str())) return;
      throw InvalidArgument(fmt::format("the sensor {} needs {}=...", own.name, name));
    };
    for (const int input : own.inputs) require(system_.inputs()[input].name);
    for (const int set : own.landmarks) require(system_.landmarks()[set].column);
    const Changes changes = read_values(named);
    const Numbers reading(measured, "the measurement");
    return with([&](Filter& filter) {
      apply(changes);
      return filter.update(sensor, reading.span(), values_);
    });
  }

  HeldModel mixture(nb::handle most) {
    const int components = parsed<int>("components", most);
    return HeldModel(
        {system_.states(), {}, with([&](Filter& filter) -> GaussianMixture {
           if (auto* own = dynamic_cast<MixtureFilter*>(&filter)) return own->mixture();
           if (auto* own = dynamic_cast<ParticleFilter*>(&filter)) return own->mixture(components);
           const Estimate& estimate = filter.estimate();
           return {Eigen::VectorXd::Ones(1), estimate.mean.transpose(), {estimate.covariance}};
         })});
  }

  nb::tuple particles() {
    if (method_ != FilterMethod::particle) {
      throw InvalidArgument(fmt::format("the method {} has no particles", method()));
    }
    const PointSet set =
        with([](Filter& filter) { return dynamic_cast<ParticleFilter&>(filter).particles(); });
    return nb::make_tuple(set.points(), set.weights());
  }

  // The rest is for a stream.

  /// The positions of a row's cells among the columns, those of the landmarks' ids within the row,
  /// and the notes.
  [[nodiscard]] nb::tuple layout() const {
    const RowLayout& own = stream_->layout();
    return nb::make_tuple(own.columns, own.landmarks, own.notes);
  }

  double landmark(int set, const std::string& id) {
    return with([&](Filter&) { return stream_->landmark(set, id); });
  }

  nb::tuple push(nb::handle cells) {
    const Numbers row(cells, "the row");
    const RowResult result = with([&](Filter&) { return stream_->push(row.span()); });
    return nb::make_tuple(result.time, result.log_likelihood, result.gated, result.unexplained,
                          result.ignored, static_cast<int>(result.arrival));
  }

  nb::dict summary() {
    return fields_of(with([&](Filter&) { return stream_->summary(); }));
  }

 private:
  struct Changes {
    std::vector<std::pair<int, double>> values;
    std::vector<std::pair<const Landmarks*, int>> landmarks;
  };

  HeldFilter(const HeldFilter& other, std::unique_ptr<Filter> filter)
      : engine_(other.engine_),
        system_(other.system_),
        method_(other.method_),
        values_(other.values_),
        own_(std::move(filter)) {}

  [[nodiscard]] Changes read_values(const nb::dict& named) const {
    Changes changes;
    for (const auto& [key, value] : named) {
      const auto name = nb::cast<std::string>(key);
      const auto input = std::ranges::find(system_.inputs(), name, &InputColumn::name);
      const auto set = std::ranges::find(system_.landmarks(), name, &Landmarks::column);
      if (input != system_.inputs().end()) {
        const auto number = parsed<double>(name.c_str(), value);
        if (!std::isfinite(number)) throw InvalidArgument(name + " must be finite");
        changes.values.emplace_back(input->value, number);
      } else if (set != system_.landmarks().end()) {
        const std::string id = nb::str(value).c_str();
        if (set->find(id) < 0) throw InvalidArgument(fmt::format("there is no {} {}", name, id));
        changes.landmarks.emplace_back(&*set, set->find(id));
      } else {
        throw InvalidArgument(
            fmt::format("the system has no control, column or landmark {}", name));
      }
    }
    return changes;
  }

  void apply(const Changes& changes) {
    for (const auto& [position, value] : changes.values) values_[position] = value;
    for (const auto& [set, position] : changes.landmarks) set->select(position, values_.data());
  }

  /// Copies share it.
  std::shared_ptr<Engine> engine_;
  System system_;
  FilterMethod method_ = FilterMethod::automatic;
  std::vector<double> values_;
  /// One of these two.
  std::unique_ptr<Filter> own_;
  std::unique_ptr<FilterStream> stream_;
};

/// Of a file that is too long for a system, enough to show that.
nb::bytes read_system_text(nb::handle path) {
  constexpr std::size_t enough = 4 << 20;
  const auto name = parsed<std::string>("the path", path);
  std::string text;
  {
    const WithoutGil without_gil;
    InputFile(name).read(enough, text);
  }
  return nb::bytes(text.data(), text.size());
}

System make_system(const nb::bytes& content, nb::handle path, const nb::dict& given) {
  Parameters overrides;
  for (const auto& [key, value] : given) {
    const std::string name = nb::str(key).c_str();
    parse(name.c_str(), value, overrides[name]);
  }
  const auto name = parsed<std::string>("the path", path);
  const std::string text(content.c_str(), content.size());
  const WithoutGil without_gil;
  return parse_system(text, name, overrides);
}

nb::dict describe(const System& system) {
  nb::dict sensors;
  for (const Sensor& sensor : system.sensors()) sensors[nb::cast(sensor.name)] = sensor.columns;
  nb::list inputs;
  for (const InputColumn& input : system.inputs()) inputs.append(input.name);
  for (const Landmarks& set : system.landmarks()) inputs.append(set.column);
  return Fields()
      .set("states", system.states())
      .set("time", system.time_column())
      .set("dt", system.dt())
      .set("inputs", inputs)
      .set("sensors", sensors)
      .done();
}

}  // namespace

void bind_filter(nb::module_& module) {
  using Self = HeldFilter&;
  nb::class_<System>(module, "System")
      .def_static("read", read_system_text, nb::arg().none())
      .def_static("make", make_system)
      .def("describe", describe);
  nb::class_<HeldFilter>(module, "Filter")
      .def(nb::init<System, const std::optional<std::vector<std::string>>&, const nb::dict&>(),
           nb::arg(), nb::arg().none(), nb::arg())
      .def("copy", &HeldFilter::copy)
      .def("method", &HeldFilter::method)
      .def("time", &HeldFilter::time)
      .def("predict", &HeldFilter::predict, nb::arg().none(), nb::arg())
      .def("update", &HeldFilter::update, nb::arg(), nb::arg().none(), nb::arg())
      .def("mean", [](Self self) { return self.with([](Filter& f) { return f.estimate().mean; }); })
      .def("covariance",
           [](Self self) { return self.with([](Filter& f) { return f.estimate().covariance; }); })
      .def("log_likelihood",
           [](Self self) { return self.with([](Filter& f) { return f.log_likelihood(); }); })
      .def("log_density",
           [](Self self, nb::handle state) {
             const Numbers numbers(state, "the state");
             return self.with([&](Filter& f) { return f.log_density(numbers.span()); });
           })
      .def("mixture", &HeldFilter::mixture)
      .def("particles", &HeldFilter::particles)
      .def("layout", &HeldFilter::layout)
      .def("landmark", &HeldFilter::landmark)
      .def("push", &HeldFilter::push)
      .def("summary", &HeldFilter::summary);
}

}  // namespace credent::python
