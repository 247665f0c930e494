// Kalman filters from matrices.

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/kalman_batch.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/module.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {
namespace {

const char* outcome_word(UpdateOutcome outcome) {
  if (outcome == UpdateOutcome::used) return "used";
  if (outcome == UpdateOutcome::missing) return "missing";
  return outcome == UpdateOutcome::gated ? "gated" : "unexplained";
}

LinearModel linear_model(const nb::dict& given) {
  LinearModel model;
  Options(given)
      .read("transition", model.transition)
      .read("transition_covariance", model.transition_covariance)
      .read("observation", model.observation)
      .read("observation_covariance", model.observation_covariance)
      .read("control", model.control)
      .read("state_angles", model.state_angles)
      .read("measured_angles", model.measured_angles)
      .finish();
  return model;
}

Estimate estimate_of(nb::handle mean, nb::handle covariance) {
  return {Numbers(mean, "mean").vector(), to_matrix(covariance, "covariance")};
}

KalmanOptions gated(nb::handle gate) { return {parsed<double>("gate", gate)}; }

nb::tuple run_over_array(const nb::dict& given, nb::handle mean, nb::handle covariance,
                         nb::handle gate, const nb::list& measured, const nb::list& controls,
                         bool smooth) {
  const LinearModel model = linear_model(given);
  const Estimate prior = estimate_of(mean, covariance);
  const KalmanOptions options = gated(gate);
  const Blocks y(measured);
  const Blocks u(controls);
  KalmanTrack track;
  {
    const WithoutGil without_gil;
    track = (smooth ? kalman_smooth : kalman_filter)(model, prior, y.matrix(), options, u.matrix());
  }
  std::string used(track.outcomes.size(), 0);
  for (std::size_t i = 0; i < used.size(); ++i) {
    used[i] = static_cast<char>(track.outcomes[i] == UpdateOutcome::used);
  }
  return nb::make_tuple(adopt(std::move(track.means)), adopt(std::move(track.covariances)),
                        nb::bytes(used.data(), used.size()), track.squared_distances,
                        track.log_likelihood);
}

/// A step factors a matrix of about twice the states, and takes about as many numbers as states.
Workload work_of_batch(const Eigen::MatrixXd& means) {
  const auto states = static_cast<double>(means.cols());
  return batch_work(static_cast<double>(means.rows()), 10 * states * states * states, states);
}

class HeldBatch {
 public:
  /// The covariances stand on top of each other.
  HeldBatch(const std::vector<nb::dict>& given, nb::handle means, nb::handle covariances,
            nb::handle gate)
      : engine_(work_of_batch(to_matrix(means, "means"))) {
    std::vector<LinearModel> models;
    models.reserve(given.size());
    for (const nb::dict& one : given) models.push_back(linear_model(one));
    const Eigen::MatrixXd all = to_matrix(means, "means");
    const Eigen::MatrixXd stacked = to_matrix(covariances, "covariances");
    const Eigen::Index n = all.cols();
    if (stacked.rows() != all.size()) throw InvalidArgument("give one covariance for each mean");
    std::vector<Estimate> priors(all.rows());
    for (Eigen::Index i = 0; i < all.rows(); ++i) {
      priors[i] = {all.row(i), stacked.middleRows(i * n, n)};
    }
    const KalmanOptions options = gated(gate);
    engine_.run([&](Context& context) {
      batch_ = std::make_unique<KalmanBatch>(context, models, priors, options);
    });
  }

  /// `work(batch)` gives a matrix.
  template <class Work>
  nb::object with(const Work& work) {
    return adopt(engine_.compute([&](Context&) -> Eigen::MatrixXd { return work(*batch_); }));
  }
  void change(const std::function<void(KalmanBatch&)>& work) {
    engine_.run([&](Context&) { work(*batch_); });
  }

 private:
  Engine engine_;
  std::unique_ptr<KalmanBatch> batch_;
};

Eigen::MatrixXd covariances_side_by_side(const KalmanBatch& batch) {
  const std::vector<Estimate> estimates = batch.estimates();
  const Eigen::Index n = estimates[0].mean.size();
  Eigen::MatrixXd all(n, n * batch.size());
  for (Eigen::Index i = 0; i < batch.size(); ++i)
    all.middleCols(i * n, n) = estimates[i].covariance;
  return all;
}

void bind_batch(nb::module_& module) {
  using Self = HeldBatch&;
  using List = const nb::list&;
  nb::class_<HeldBatch>(module, "KalmanBatch")
      .def(nb::init<const std::vector<nb::dict>&, nb::handle, nb::handle, nb::handle>())
      .def("predict",
           [](Self self, List controls) {
             const Blocks u(controls);
             self.change([&](KalmanBatch& batch) { batch.predict(u.matrix()); });
           })
      .def("update",
           [](Self self, List measured) {
             const Blocks y(measured);
             self.change([&](KalmanBatch& batch) { batch.update(y.matrix()); });
           })
      .def(
          "run",
          [](Self self, List measured, List controls) {
            const Blocks y(measured);
            const Blocks u(controls);
            return self.with([&](KalmanBatch& batch) { return batch.run(y.matrix(), u.matrix()); });
          })
      .def("reset",
           [](Self self, nb::handle filter, nb::handle mean, nb::handle covariance) {
             const auto index = parsed<std::int64_t>("the index", filter);
             const Estimate prior = estimate_of(mean, covariance);
             self.change([&](KalmanBatch& batch) { batch.reset(index, prior); });
           })
      .def("means", [](Self self) { return self.with(std::mem_fn(&KalmanBatch::means)); })
      .def("covariances", [](Self self) { return self.with(covariances_side_by_side); })
      .def("log_likelihoods",
           [](Self self) { return self.with(std::mem_fn(&KalmanBatch::log_likelihoods)); })
      .def("squared_distances",
           [](Self self) { return self.with(std::mem_fn(&KalmanBatch::squared_distances)); })
      .def("rejected", [](Self self) {
        return self.with([](KalmanBatch& batch) { return batch.rejected().cast<double>().eval(); });
      });
}

void bind_innovation(nb::module_& module) {
  using Self = const Innovation&;
  nb::class_<Innovation>(module, "Innovation", "How one measurement compares with its prediction.")
      .def_prop_ro(
          "outcome", [](Self self) { return outcome_word(self.outcome); },
          "used, missing, gated or unexplained. Only the first changes the belief.")
      .def_ro("log_likelihood", &Innovation::log_likelihood,
              "ln p(measurement | earlier ones); 0 unless it was used.")
      .def_ro("residual", &Innovation::residual,
              "Measured minus predicted: wrapped for angles, NaN if missing.")
      .def_ro("deviation", &Innovation::deviation, "The predicted deviation of each residual.")
      .def_ro("squared_distance", &Innovation::squared_distance,
              "The squared Mahalanobis length of the residuals that are present.")
      .def("__getstate__",
           [](Self self) {
             return nb::make_tuple(static_cast<int>(self.outcome), self.log_likelihood,
                                   self.residual, self.deviation, self.squared_distance);
           })
      .def("__setstate__",
           [](Innovation& self, const nb::tuple& state) {
             Innovation read;
             read.outcome = static_cast<UpdateOutcome>(nb::cast<int>(state[0]));
             read.log_likelihood = nb::cast<double>(state[1]);
             read.residual = Numbers(state[2], "residual").vector();
             read.deviation = Numbers(state[3], "deviation").vector();
             read.squared_distance = nb::cast<double>(state[4]);
             new (&self) Innovation(std::move(read));
           })
      .def("__repr__", [](Self self) {
        return fmt::format("<Innovation: {}, residual [{:.4g}], squared distance {:.4g}>",
                           outcome_word(self.outcome),
                           fmt::join(self.residual.begin(), self.residual.end(), ", "),
                           self.squared_distance);
      });
}

}  // namespace

// The steps of one filter keep the GIL, which also keeps other threads out.
void bind_kalman(nb::module_& module) {
  using Self = KalmanFilter&;
  bind_innovation(module);
  bind_batch(module);
  module.def("kalman_track", run_over_array);
  nb::class_<KalmanFilter>(module, "KalmanFilter")
      .def("__init__",
           [](KalmanFilter* self, const nb::dict& model, nb::handle mean, nb::handle covariance,
              nb::handle gate) {
             new (self)
                 KalmanFilter(linear_model(model), estimate_of(mean, covariance), gated(gate));
           })
      .def("copy", [](Self self) { return KalmanFilter(self); })
      .def("predict", [](Self self) { self.predict(); })
      .def(
          "predict_with",
          [](Self self, nb::handle control) { self.predict(Numbers(control, "control").vector()); })
      .def(
          "update",
          [](Self self, nb::handle measured) -> Innovation {
            return self.update(Numbers(measured, "the measurement").vector());
          },
          nb::arg().none())
      .def("set_transition",
           [](Self self, nb::handle matrix, nb::handle covariance) {
             self.set_transition(to_matrix(matrix, "transition"),
                                 to_matrix(covariance, "covariance"));
           })
      .def("set_observation",
           [](Self self, nb::handle matrix, nb::handle covariance, nb::handle angles) {
             self.set_observation(to_matrix(matrix, "observation"),
                                  to_matrix(covariance, "covariance"),
                                  parsed<std::vector<int>>("angles", angles));
           })
      .def("mean", [](Self self) { return from_vector(self.mean()); })
      .def("covariance", [](Self self) { return from_matrix(self.estimate().covariance); })
      .def("log_likelihood", &KalmanFilter::log_likelihood);
}

}  // namespace credent::python
