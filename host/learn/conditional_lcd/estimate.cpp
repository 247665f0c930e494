// Krauthausen's Algorithm 2 for conditional densities, with Algorithm 3's search around it.

#include "host/learn/conditional_lcd/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "credent/core/error.hpp"
#include "host/learn/conditional_lcd/heights.hpp"
#include "host/learn/finishing.hpp"
#include "host/learn/selector.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::RowVectorXd;

/// Hyperparameters and free means are chosen on this many rows. With more, the kernels' spacing
/// and not the noise decides how wide they should be.
constexpr std::int64_t search_rows = 4096;
/// The losses `joint` and `support_vector` compare rows with each other.
constexpr std::int64_t most_paired_rows = 2048;
constexpr std::int64_t most_known_means = 1024;

/// What the options and the size of the problem settle before any search.
class Plan {
 public:
  explicit Plan(const Problem& problem);

  [[nodiscard]] Evidence evidence(const Sample& sample) const {
    return {slices(sample, sample.size()), Layout(sample, anchors_, layout_), known_means_};
  }
  [[nodiscard]] Slices slices(const Sample& sample, std::int64_t most) const {
    const bool paired = loss_ != LcdLoss::slices;
    return {sample, paired ? std::min(most, most_paired_rows) : most, options_.seed};
  }
  /// A point of the search has one entry per column and one for ε: octaves from the start.
  [[nodiscard]] HeightOptions at(const RowVectorXd& octaves, const Evidence& evidence) const;
  /// The directions in which the search may move, one per row.
  [[nodiscard]] std::vector<RowVectorXd> directions(int dimension) const;
  /// In the frame, with the background.
  [[nodiscard]] GaussianMixture finish(const Sample& sample,
                                       const GaussianMixture& standard) const {
    const GaussianMixture mixture = StandardAxes(sample.frame()).to_frame(standard);
    return background_ ? with_background(sample.frame(), sample.count(), mixture) : mixture;
  }

 private:
  const FitOptions& options_;
  LcdLoss loss_;
  bool background_;
  LayoutOptions layout_;
  MatrixXd known_means_;
  /// Those of the known means that get a kernel.
  MatrixXd anchors_;
};

Plan::Plan(const Problem& problem)
    : options_(problem.options),
      loss_(options_.lcd.loss),
      background_(problem.max_components() >= least_size_with_background) {
  const std::int64_t rows = problem.all.size();
  if (loss_ != LcdLoss::slices && rows > most_paired_rows) {
    problem.summary.notes.push_back(fmt::format(
        "this loss compares rows in pairs, so it saw {} of the {}; the loss \"slices\" sees all",
        most_paired_rows, rows));
  }

  // Unless the number of centres is given, all kernels together stay within the limit.
  int room = problem.max_components() - (background_ ? 1 : 0);
  if (const MatrixXd& known = options_.prior.known_means; known.rows() > 0) {
    if (known.rows() > most_known_means) {
      problem.summary.notes.push_back(
          fmt::format("{} of the {} known means were used", most_known_means, known.rows()));
    }
    const Frame& frame = problem.all.frame();
    known_means_ = StandardAxes(frame).from_frame(
        frame.enter(known(spread_rows(known.rows(), most_known_means, options_.seed), Eigen::all)));
    if (!(known_means_.cwiseAbs().maxCoeff() < 1e6)) {
      throw InvalidArgument(
          "a known mean lies over a million deviations from the rows; check its units");
    }
    anchors_ = known_means_(spread_rows(known_means_.rows(), room / 4, options_.seed), Eigen::all);
    room -= static_cast<int>(anchors_.rows());
  }
  layout_.free_means =
      std::min(options_.lcd.free_means.value_or(std::min(layout_.free_means, room / 8)), room - 1);
  room -= layout_.free_means;
  constexpr int usual_centres = 256;
  layout_.centres =
      std::min(room, options_.components.value_or(options_.max_components ? room : usual_centres));
  layout_.neighbours = options_.lcd.neighbours.value_or(layout_.neighbours);
  layout_.seed = options_.seed;
}

HeightOptions Plan::at(const RowVectorXd& octaves, const Evidence& evidence) const {
  const LcdOptions& lcd = options_.lcd;
  RowVectorXd deviations = evidence.layout.starting_deviations();
  if (options_.bandwidth) deviations.setConstant(*options_.bandwidth);
  const RowVectorXd factors = octaves.unaryExpr([](double octave) { return std::exp2(octave); });
  return {
      .loss = loss_,
      .mass = lcd.mass,
      .regulariser = lcd.regulariser,
      .b_max = lcd.b_max,
      .deviations = deviations.cwiseProduct(factors.head(deviations.size())),
      .epsilon = lcd.epsilon.value_or(factors[deviations.size()] * 0.1 / evidence.slices.count)};
}

std::vector<RowVectorXd> Plan::directions(int dimension) const {
  std::vector<RowVectorXd> result;
  const auto add = [&](int first, int count, double length) {
    result.emplace_back(RowVectorXd::Zero(dimension + 1)).segment(first, count).setConstant(length);
  };
  if (!options_.bandwidth && options_.bandwidth_rule == BandwidthRule::cross_validated) {
    const int inputs = options_.given;
    add(0, inputs, 1);
    add(inputs, dimension - inputs, 1);
    for (int j = 0; j < dimension; ++j) {
      if ((j < inputs ? inputs : dimension - inputs) > 1) add(j, 1, 2);
    }
  }
  if (loss_ == LcdLoss::support_vector && !options_.lcd.epsilon) add(dimension, 1, 3);
  return result;
}

struct SearchResult {
  RowVectorXd octaves;
  double lambda;
};

std::string candidate_name(const RowVectorXd& octaves, double lambda) {
  const Eigen::Index d = octaves.size() - 1;
  std::vector<double> factors;
  for (const double octave : octaves) factors.push_back(std::exp2(octave));
  return fmt::format("lcd, widths x {:.2g}, lambda {:g}{}",
                     fmt::join(factors.begin(), factors.begin() + d, " "), lambda,
                     octaves[d] == 0 ? "" : fmt::format(", epsilon x {:.2g}", factors[d]));
}

/// A compass search: along each direction for as long as that gains, then with half the step.
SearchResult search_widths(const Problem& problem, const Plan& plan) {
  const int d = problem.all.dimension();
  const std::vector<RowVectorXd> directions = plan.directions(d);
  const std::optional<double>& fixed_lambda = problem.options.lcd.lambda;
  if (directions.empty() && fixed_lambda) return {RowVectorXd::Zero(d + 1), *fixed_lambda};

  // In order, so that each solve starts close to its solution.
  const std::vector<double> lambdas =
      fixed_lambda ? std::vector{*fixed_lambda} : std::vector{0.1, 2.0, 40.0};
  Selector selector(problem, search_rows, Selector::Keep::scores);
  std::vector<Evidence> evidence;
  for (const Fold& fold : selector.folds()) evidence.push_back(plan.evidence(fold.training));

  std::vector<RowVectorXd> visited;
  const auto generator_at = [&](const RowVectorXd& octaves) {
    Generator generator;
    for (const double lambda : lambdas) generator.names.push_back(candidate_name(octaves, lambda));
    generator.prepare = [&, octaves](const Sample& training, int fold) {
      const Evidence& own = evidence[fold];
      auto heights =
          std::make_shared<HeightProblem>(own, plan.at(octaves, own), own.layout.gap_midpoints());
      return [&, heights](int member) {
        return plan.finish(training, heights->mixture(heights->solve(lambdas[member])));
      };
    };
    return generator;
  };
  const auto best = [&] { return visited[selector.race().best() / lambdas.size()]; };
  const auto gains = [&](const RowVectorXd& octaves) {
    constexpr double farthest = 6;
    constexpr std::size_t most_points = 128;
    if (octaves.cwiseAbs().maxCoeff() > farthest || visited.size() == most_points ||
        std::ranges::count(visited, octaves) > 0) {
      return false;
    }
    problem.all.context().report("choosing the widths", 1 - std::pow(0.9, visited.size()));
    visited.push_back(octaves);
    selector.run({generator_at(octaves)});
    return best() == octaves;
  };

  gains(RowVectorXd::Zero(d + 1));
  for (const double step : {1.0, 0.5}) {
    for (const RowVectorXd& direction : directions) {
      while (gains(best() + step * direction)) {
      }
      while (gains(best() - step * direction)) {
      }
    }
  }
  const int chosen = selector.race().best();
  selector.report(chosen);
  return {best(), lambdas[chosen % lambdas.size()]};
}

}  // namespace

Fitted estimate_conditional_lcd(const Problem& problem) {
  if (problem.options.method == FitMethod::automatic) {
    problem.summary.notes.emplace_back("known means are met by the method lcd, so auto ran that");
  }
  const Plan plan(problem);
  const auto [octaves, lambda] = search_widths(problem, plan);
  problem.all.context().report("fitting", 0);
  Evidence evidence = plan.evidence(problem.all);
  const HeightOptions options = plan.at(octaves, evidence);
  const MatrixXd free_means = move_free_means(
      {plan.slices(problem.all, search_rows), evidence.layout, evidence.known_means}, options,
      lambda);
  HeightProblem final_problem(evidence, options, free_means);
  const Heights heights = final_problem.solve(lambda);
  return {plan.finish(problem.all, final_problem.mixture(heights)), heights.iterations,
          heights.stop_reason};
}

}  // namespace credent
