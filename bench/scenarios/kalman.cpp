#include "credent/filter/kalman.hpp"

#include <fstream>
#include <memory>
#include <span>
#include <utility>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/filter/kalman_batch.hpp"
#include "credent/io/table.hpp"

namespace credent::bench {
namespace {

LinearModel read_linear_model(const std::string& path) {
  const nlohmann::json fields = nlohmann::json::parse(std::ifstream(path));
  const auto matrix = [&](const char* name) {
    const auto rows = fields.at(name).get<std::vector<std::vector<double>>>();
    return Eigen::MatrixXd(Eigen::MatrixXd::NullaryExpr(
        std::ssize(rows), std::ssize(rows.at(0)),
        [&](Eigen::Index i, Eigen::Index j) { return rows[i].at(j); }));
  };
  return {matrix("f"), matrix("q"), matrix("h"), matrix("r")};
}

Estimate centred_prior(const LinearModel& model, double variance) {
  const Eigen::Index n = model.transition.rows();
  return {Eigen::VectorXd::Zero(n), variance * Eigen::MatrixXd::Identity(n, n)};
}

/// What both sides must agree on, after the last step.
nlohmann::json outcome_of(double seconds, double log_likelihood, const Estimate& last) {
  return {{"seconds", seconds},
          {"log_likelihood", log_likelihood},
          {"mean", last.mean.sum()},
          {"covariance", last.covariance.sum()}};
}

}  // namespace

nlohmann::json time_kalman(const std::vector<std::string>& paths) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const LinearModel model = read_linear_model(paths[0]);
  const System system = load_system(paths[1]);
  const Eigen::MatrixXd rows = read_table(context, {paths[2]}).values;
  const Eigen::MatrixXd columns = rows.transpose();
  const Estimate prior = centred_prior(model, 1);
  nlohmann::json results;

  KalmanTrack track;
  double seconds = best_seconds([&] { track = kalman_filter(model, prior, rows); });
  const Eigen::Index last = rows.rows() - 1;
  results["array"] =
      outcome_of(seconds, track.log_likelihood, {track.means.row(last), track.covariance(last)});

  // Like the peers, each step gives the covariance itself.
  KalmanFilter stepped(model, prior);
  seconds = best_seconds([&] {
    stepped = KalmanFilter(model, prior);
    for (Eigen::Index t = 0; t <= last; ++t) {
      if (t > 0) stepped.predict();
      stepped.update(columns.col(t));
      (void)stepped.estimate();
    }
  });
  results["steps"] = outcome_of(seconds, stepped.log_likelihood(), stepped.estimate());

  for (const auto& [name, method] :
       {std::pair{"kalman", FilterMethod::kalman}, std::pair{"ukf", FilterMethod::ukf}}) {
    std::vector<double> values(system.initial_values().begin(), system.initial_values().end());
    std::unique_ptr<Filter> filter;
    const FilterOptions options{.method = method};
    seconds = best_seconds([&] {
      filter = make_filter(context, system, options);
      for (Eigen::Index t = 0; t <= last; ++t) {
        values[time_value] = static_cast<double>(t) * system.dt();
        if (t > 0) filter->predict(values);
        filter->update(0, std::span(&columns(0, t), columns.rows()), values);
        (void)filter->estimate();
      }
    });
    results[name] = outcome_of(seconds, filter->log_likelihood(), filter->estimate());
  }
  return results;
}

nlohmann::json time_kalman_batch(const std::vector<std::string>& paths) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const LinearModel model = read_linear_model(paths[0]);
  const Eigen::MatrixXd rows = read_table(context, {paths[1]}).values;
  std::vector<Estimate> priors(rows.rows());
  for (std::size_t i = 0; i < priors.size(); ++i) {
    priors[i] = centred_prior(model, static_cast<double>(i + 1));
  }
  Eigen::VectorXd log_likelihoods;
  Estimate last;
  const double seconds = best_seconds([&] {
    KalmanBatch batch(context, {model}, priors);
    (void)batch.run(rows);
    log_likelihoods = batch.log_likelihoods();
    last = batch.estimates().back();
  });
  return outcome_of(seconds, log_likelihoods.sum(), last);
}

}  // namespace credent::bench
