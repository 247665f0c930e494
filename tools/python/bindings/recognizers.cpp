// Dynamic networks on rows of all their cells.

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/intent/network_batch.hpp"
#include "credent/intent/network_smoother.hpp"
#include "credent/intent/network_stream.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/module.hpp"
#include "tools/python/bindings/network.hpp"

namespace credent::python {
namespace {

using CellRows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Eigen::Map<const Sequence> in_place(const CellRows& rows) {
  return {rows.data(), static_cast<Eigen::Index>(rows.shape(0)),
          static_cast<Eigen::Index>(rows.shape(1))};
}

nb::object adopt_rows(Sequence&& rows) {
  auto held = std::make_unique<Sequence>(std::move(rows));
  const nb::capsule owner(held.get(),
                          [](void* own) noexcept { delete static_cast<Sequence*>(own); });
  Sequence& kept = *held.release();
  return nb::cast(nb::ndarray<nb::numpy, double>(
      kept.data(), {static_cast<std::size_t>(kept.rows()), static_cast<std::size_t>(kept.cols())},
      owner));
}

/// The usual cells of a row by name, for the `Layout` of credent/_slices.py.
class NamedCells {
 public:
  /// `places` maps names to their cell, their width and the positions of their states.
  explicit NamedCells(nb::dict places) : places_(std::move(places)) {}

  /// Fills `row`, and gives the items that are anything but a known name with a number or state.
  nb::list fill(const nb::dict& named,
                const nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>& row) {
    std::fill_n(row.data(), row.size(), NAN);
    recent_.resize(std::max(recent_.size(), named.size()));
    nb::list others;
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    Py_ssize_t next = 0;
    for (std::size_t i = 0;
         i < recent_.size() && PyDict_Next(named.ptr(), &next, &name, &value) != 0; ++i) {
      Place& place = recent_[i];
      if (place.name.ptr() != name) place = place_of(name);
      const bool known = place.cell < row.size();
      PyObject* state = known && place.positions && PyUnicode_CheckExact(value)
                            ? PyDict_GetItem(place.positions.ptr(), value)
                            : nullptr;
      if (state != nullptr) {
        row.data()[place.cell] = PyLong_AsDouble(state);
      } else if (known && !place.positions && PyFloat_Check(value)) {
        row.data()[place.cell] = PyFloat_AsDouble(value);
      } else {
        others.append(nb::make_tuple(nb::handle(name), nb::handle(value)));
      }
    }
    return others;
  }

 private:
  struct Place {
    nb::object name = {};
    std::size_t cell = SIZE_MAX;
    /// Null for a number.
    nb::object positions = {};
  };

  Place place_of(PyObject* name) const {
    const nb::handle found =
        PyUnicode_CheckExact(name) ? PyDict_GetItem(places_.ptr(), name) : nullptr;
    if (!found || nb::cast<int>(found[1]) != 1) return {};
    const nb::object positions = found[2];
    return {nb::borrow(name), nb::cast<std::size_t>(found[0]),
            nb::len(positions) > 0 ? positions : nb::object()};
  }

  nb::dict places_;
  /// Those of the last row, since the next mostly has the same names in the same order.
  std::vector<Place> recent_;
};

/// Beliefs go to Python as the marginals, the densities or None, the log-likelihood and
/// whether they are approximate.
class HeldRecognizer {
 public:
  /// With `timed`, rows come with their times and may be late.
  HeldRecognizer(const Network& network, bool timed, const nb::dict& given) {
    Options keywords(given);
    ReplayOptions replay;
    if (timed) keywords.read("horizon", replay.horizon);
    const NetworkFilterOptions options = read_recognition(keywords, network, true);
    engine_.run([&](Context& context) {
      NetworkFilter filter(context, network, options);
      timed ? void(stream_.emplace(std::move(filter), replay))
            : void(filter_.emplace(std::move(filter)));
    });
  }

  std::vector<int> watched() { return filter().watched(); }

  nb::tuple step(nb::handle row, nb::handle slices) {
    const Numbers cells(row, "the row");
    const auto gap = parsed<double>("slices", slices);
    return fields(engine_.compute([&](Context&) {
      filter_.value().step(cells.span(), gap);
      return belief();
    }));
  }

  /// Gives the position of its `Arrival`.
  int push(nb::handle time, nb::handle row, nb::handle window_starts) {
    const auto seconds = parsed<double>("time", time);
    const Numbers cells(row, "the row");
    const Numbers starts(window_starts, "window_starts");
    return static_cast<int>(engine_.compute(
        [&](Context&) { return stream_.value().push(seconds, cells.span(), starts.span()); }));
  }

  nb::tuple predict(nb::handle ahead) {
    const auto amount = parsed<double>(stream_ ? "seconds" : "slices", ahead);
    return fields(engine_.compute(
        [&](Context&) { return stream_ ? stream_->predict(amount) : filter().predict(amount); }));
  }

  void restart() {
    engine_.run([&](Context&) { filter_.value().restart(); });
  }

  nb::tuple present() { return fields(copy_of_belief()); }
  nb::dict selection() {
    return selection_fields(filter().selection(), copy_of_belief().selection);
  }

 private:
  NetworkFilter& filter() { return stream_ ? stream_->filter() : filter_.value(); }
  const NetworkBelief& belief() { return stream_ ? stream_->belief() : filter().belief(); }
  NetworkBelief copy_of_belief() {
    return engine_.compute([&](Context&) { return belief(); });
  }

  nb::tuple fields(const NetworkBelief& own) {
    if (own.steps == 0) throw InvalidArgument("there is no belief before the first row");
    const Network& network = filter().network();
    nb::list densities;
    for (const int node : filter().watched()) {
      if (network.discrete(node)) continue;
      const std::optional<GaussianMixture>& density = own.densities[densities.size()];
      densities.append(density ? from_density(network, node, *density) : nb::none());
    }
    return nb::make_tuple(from_span(own.marginals), densities, own.log_likelihood,
                          own.approximate || own.selection.approximate);
  }

  Engine engine_;
  std::optional<NetworkFilter> filter_;
  std::optional<NetworkStream> stream_;
};

class HeldPeople {
 public:
  HeldPeople(const Network& network, nb::handle people, const nb::dict& given)
      : engine_(batch_work(parsed<int>("people", people), 200.0 * network.size(), network.size())) {
    Options keywords(given);
    const NetworkFilterOptions options = read_recognition(keywords, network, false);
    const auto count = parsed<int>("people", people);
    watched_ = watched_nodes(network, options);
    engine_.run([&](Context& context) { batch_.emplace(context, network, count, options); });
  }

  [[nodiscard]] std::vector<int> watched() const { return watched_; }

  /// Gives each person's probabilities and log-likelihood.
  nb::tuple step(const CellRows& rows) {
    auto [probabilities, log_likelihoods] = engine_.compute([&](Context&) {
      batch_.value().step(in_place(rows));
      return std::pair(batch_.value().probabilities(), batch_.value().log_likelihoods());
    });
    return nb::make_tuple(adopt_rows(std::move(probabilities)), log_likelihoods);
  }

  void restart(nb::handle person) {
    const auto index = parsed<int>("person", person);
    engine_.run([&](Context&) { batch_.value().restart(index); });
  }

 private:
  Engine engine_;
  std::vector<int> watched_;
  std::optional<NetworkBatch> batch_;
};

class HeldSmoother {
 public:
  HeldSmoother(const Network& network, const nb::dict& given) {
    Options keywords(given);
    const NetworkFilterOptions options = read_recognition(keywords, network, false);
    engine_.run([&](Context& context) { smoother_.emplace(context, network, options); });
  }

  [[nodiscard]] std::vector<int> watched() const { return smoother_.value().watched(); }

  /// Gives the probabilities, the log-likelihood and whether they are approximate.
  nb::tuple beliefs(const CellRows& rows, nb::handle slices, bool smooth) {
    const Numbers gaps(slices, "slices");
    SequenceBeliefs found = engine_.compute([&](Context&) {
      return smooth ? smoother_.value().smooth(in_place(rows), gaps.span())
                    : smoother_.value().filter(in_place(rows), gaps.span());
    });
    return nb::make_tuple(adopt_rows(std::move(found.probabilities)), found.log_likelihood,
                          found.approximate);
  }

  /// Gives the nodes, their states, the log-probability and whether that is approximate.
  nb::tuple most_likely(const CellRows& rows, nb::handle slices) {
    const Numbers gaps(slices, "slices");
    const StatePath path = engine_.compute(
        [&](Context&) { return smoother_.value().most_likely(in_place(rows), gaps.span()); });
    return nb::make_tuple(path.nodes, adopt(path.states.cast<double>()), path.log_probability,
                          path.approximate);
  }

 private:
  Engine engine_;
  std::optional<NetworkSmoother> smoother_;
};

}  // namespace

NetworkFilterOptions read_recognition(Options& keywords, const Network& network, bool selecting) {
  NetworkFilterOptions options;
  if (const nb::handle names = keywords.take("watch")) {
    options.watch = nodes_named(network, "watch", names);
  }
  keywords.read("components", options.components).read("memory_limit", options.memory_limit);
  SelectionOptions& selection = options.selection;
  if (selecting) {
    keywords.read("select", selection.mode)
        .read("criterion", selection.criterion)
        .read("look_ahead", selection.look_ahead)
        .read("switch_penalty", selection.switch_penalty)
        .read("model_cost", selection.model_cost)
        .read("recheck", selection.recheck)
        .read("situations", selection.situations)
        .read("budget", selection.budget);
  }
  keywords.finish();
  return options;
}

nb::dict selection_fields(const SelectionPlan& plan, const SelectionRecord& record) {
  nb::list submodels;
  for (const Submodel& one : plan.submodels) {
    submodels.append(nb::make_tuple(one.name, one.states));
  }
  return Fields()
      .set("active", plan.active)
      .set("reason", plan.reason)
      .set("submodels", submodels)
      .set("submodel", record.submodel)
      .set("switches", record.switches)
      .set("rechecks", record.rechecks)
      .set("work", record.mean_work())
      .done();
}

void bind_recognizers(nb::module_& module) {
  nb::class_<NamedCells>(module, "NamedCells")
      .def(nb::init<nb::dict>())
      .def("fill", &NamedCells::fill);
  nb::class_<HeldRecognizer>(module, "Recognizer")
      .def(nb::init<const Network&, bool, const nb::dict&>())
      .def("watched", &HeldRecognizer::watched)
      .def("step", &HeldRecognizer::step)
      .def("push", &HeldRecognizer::push)
      .def("predict", &HeldRecognizer::predict)
      .def("restart", &HeldRecognizer::restart)
      .def("belief", &HeldRecognizer::present)
      .def("selection", &HeldRecognizer::selection);
  nb::class_<HeldPeople>(module, "NetworkBatch")
      .def(nb::init<const Network&, nb::handle, const nb::dict&>())
      .def("watched", &HeldPeople::watched)
      .def("step", &HeldPeople::step)
      .def("restart", &HeldPeople::restart);
  nb::class_<HeldSmoother>(module, "NetworkSmoother")
      .def(nb::init<const Network&, const nb::dict&>())
      .def("watched", &HeldSmoother::watched)
      .def("beliefs", &HeldSmoother::beliefs)
      .def("most_likely", &HeldSmoother::most_likely);
}

}  // namespace credent::python
