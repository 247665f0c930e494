#include <fmt/format.h>

#include <memory>

#include "credent/io/csv_writer.hpp"
#include "credent/io/table.hpp"
#include "credent/learn/fit.hpp"
#include "credent/mixture/algebra.hpp"
#include "credent/mixture/conditional.hpp"
#include "credent/mixture/distance.hpp"
#include "credent/mixture/evaluate.hpp"
#include "credent/reduce/optimal_sample.hpp"
#include "credent/reduce/reduce.hpp"
#include "host/learn/random.hpp"
#include "tools/bench/jobs.hpp"
#include "tools/bench/memory_file.hpp"

namespace credent::bench {
namespace {

constexpr int job_dimension = 4;
constexpr int job_rows = 100'000;

Eigen::MatrixXd drawn_rows(Context& context, int count) {
  return sample(context, generated_mixture(job_dimension, 64), count);
}

JobCase fit_job(const std::string& name, int rows, const FitOptions& options) {
  return {name, "rows", [=](Context& context) {
            return Work{[&context, options, data = PointSet(drawn_rows(context, rows))] {
                          (void)fit(context, data, options);
                        },
                        static_cast<double>(rows)};
          }};
}

/// `call` gets the context, a mixture of 64 components and rows from it.
template <class Call>
JobCase rows_job(const std::string& name, int rows, Call call) {
  return {name, "rows", [=](Context& context) {
            return Work{[&context, call, mixture = generated_mixture(job_dimension, 64),
                         points = drawn_rows(context, rows)] { call(context, mixture, points); },
                        static_cast<double>(rows)};
          }};
}

/// `call` gets the context and two mixtures.
template <class Call>
JobCase pair_job(const std::string& name, int components, Call call) {
  return {
      name, "calls", [=](Context& context) {
        return Work{[&context, call, f = generated_mixture(job_dimension, components, 1),
                     g = generated_mixture(job_dimension, components, 2)] { call(context, f, g); }};
      }};
}

Work table_reading(Context& context) {
  const Eigen::MatrixXd rows = drawn_rows(context, job_rows);
  std::string text;
  for (const auto row : rows.rowwise())
    text += fmt::format("{}\n", fmt::join(row.begin(), row.end(), ","));
  const auto file = std::make_shared<MemoryFile>(text);
  return {[&context, file] { (void)read_table(context, {file->path()}); }, job_rows};
}

}  // namespace

GaussianMixture generated_mixture(int dimension, int components, std::uint64_t seed) {
  Random random(seed, 0);
  const auto uniform = [&](int rows, int columns) {
    Eigen::MatrixXd values(rows, columns);
    for (double& value : values.reshaped()) value = random.uniform();
    return values;
  };
  std::vector<Eigen::MatrixXd> covariances(components);
  for (Eigen::MatrixXd& covariance : covariances) {
    const Eigen::MatrixXd factor = uniform(dimension, dimension).array() - 0.5;
    covariance = factor.lazyProduct(factor.transpose());
    covariance.diagonal().array() += 0.05;
  }
  const Eigen::VectorXd weights = uniform(components, 1).array() + 0.1;
  return {weights / weights.sum(), 4 * uniform(components, dimension), covariances};
}

std::vector<JobCase> mixture_jobs() {
  using Mixture = const GaussianMixture&;
  using Points = const Eigen::MatrixXd&;
  const auto score = [](Context& context, Mixture mixture, Points rows) {
    (void)log_density(context, mixture, rows);
  };
  const auto reduction = [](ReduceMethod method, int components) {
    return [=](Context& context, Mixture f, Mixture /*other*/) {
      (void)reduce(context, f, {.method = method, .components = components});
    };
  };
  return {
      {"read CSV, 1e5 x 4", "rows", table_reading},
      rows_job("write CSV, 1e5 x 4", job_rows,
               [](Context& context, Mixture, Points rows) {
                 OutputFile nowhere("/dev/null");
                 write_csv_rows(context, nowhere, rows);
               }),
      fit_job("fit, 1e4 x 4", 10'000, {}),
      fit_job("fit --given, 1e4 x 4", 10'000, {.given = job_dimension - 1}),
      fit_job("fit --method em, 1e5 x 4, K = 32, 10 passes", job_rows,
              {.method = FitMethod::em, .components = 32, .iterations = 10}),
      fit_job("fit --method lcd, 1e3 x 4", 1000, {.method = FitMethod::lcd}),
      rows_job("score, 1e5 x 4, K = 64", job_rows, score),
      rows_job("score, one row", 1, score),
      rows_job("predict, 1e4 x 4, K = 64", 10'000,
               [](Context& context, Mixture mixture, Points rows) {
                 constexpr int inputs = job_dimension - 1;
                 (void)predict(context, {mixture, inputs}, rows.leftCols(inputs), {{0.05, 0.95}});
               }),
      rows_job("sample, 1e5 x 4", job_rows,
               [](Context& context, Mixture mixture, Points rows) {
                 (void)sample(context, mixture, rows.rows());
               }),
      pair_job("sample --optimal, 50 points", 40,
               [](Context& context, Mixture f, Mixture /*other*/) {
                 (void)optimal_sample(context, f, {.points = 50});
               }),
      pair_job("distance, K = 64", 64,
               [](Context& context, Mixture f, Mixture g) { (void)distance(context, f, g); }),
      pair_job("multiply, K = 64", 64,
               [](Context& context, Mixture f, Mixture g) { (void)multiply(context, f, g); }),
      pair_job("reduce, 40 to 8", 40, reduction(ReduceMethod::automatic, 8)),
      pair_job("reduce --method runnalls, 1,000 to 50", 1000,
               reduction(ReduceMethod::runnalls, 50)),
  };
}

}  // namespace credent::bench
