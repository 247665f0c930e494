#include "credent/world/belief.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {

struct Belief::Shared {
  std::vector<double> weights;
  std::vector<double> means;
  std::vector<double> covariances;
  std::vector<LabelShare> shares;
  std::vector<Belief> cases;

  bool operator==(const Shared&) const = default;
};

namespace {

constexpr int inline_dimension = 3;
/// A sum this near to one is left alone, so that a belief that is read again stays the same.
constexpr double sum_tolerance = 1e-12;

void check_belief_size(Eigen::Index count, int limit, std::string_view what) {
  if (count >= 1 && count <= limit) return;
  throw InvalidArgument(fmt::format("a belief has from 1 to {} {}, not {}", limit, what, count));
}

void check_belief_values(std::span<const double> values) {
  for (const double value : values) {
    if (std::abs(value) <= max_belief_value) continue;
    throw InvalidArgument(fmt::format("the value {} is not a number from -1e30 to 1e30", value));
  }
}

/// Also makes it exactly symmetric.
void check_belief_covariance(int d, double* matrix) {
  constexpr double most = max_belief_value * max_belief_value;
  for (int j = 0; j < d; ++j) {
    const double variance = matrix[j * d + j];
    if (!(variance >= 1 / most && variance <= most)) {
      throw InvalidArgument(fmt::format(
          "the variance {} is not from 1e-60 to 1e60; give a value without uncertainty as plain "
          "numbers",
          variance));
    }
    for (int i = 0; i < j; ++i) {
      double& above = matrix[j * d + i];
      double& below = matrix[i * d + j];
      if (above == below) continue;
      if (!(std::abs(above - below) <= 1e-4 * std::sqrt(variance * matrix[i * d + i]))) {
        throw InvalidArgument("the covariance is not symmetric");
      }
      above = below = (above + below) / 2;
    }
  }
  if (d == 1) return;
  beliefs::Scratch factor(d * d);
  std::copy_n(matrix, d * d, factor.data());
  small::with_size(d, [&](auto n) { small::factorise(n, factor.data()); });
  for (int j = 0; j < d; ++j) {
    const double pivot = factor.data()[j * d + j];
    // The margin keeps a sum of two covariances positive definite too.
    if (!(pivot * pivot > 1e-13 * matrix[j * d + j])) {
      throw InvalidArgument("the covariance is not positive definite");
    }
  }
}

std::vector<double> unit_weights(const Eigen::VectorXd& given, std::string_view item) {
  check_weights(given, item);
  std::vector<double> weights(given.data(), given.data() + given.size());
  const auto total = [&] { return std::accumulate(weights.begin(), weights.end(), 0.0); };
  if (std::abs(total() - 1) <= sum_tolerance) return weights;
  const double largest = given.maxCoeff();
  for (double& weight : weights) weight /= largest;
  const double sum = total();
  for (double& weight : weights) weight /= sum;
  return weights;
}

/// Of shares in order.
void check_label_shares(std::vector<LabelShare>& shares) {
  double sum = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const auto& [label, probability] = shares[i];
    if (label.empty() || label.size() > max_label_bytes) {
      throw InvalidArgument(
          fmt::format("a label has from 1 to {} bytes, not {}", max_label_bytes, label.size()));
    }
    if (i > 0 && label == shares[i - 1].label) {
      throw InvalidArgument(fmt::format("the label {} is given twice", io::quote(label)));
    }
    if (!(probability >= 0 && probability <= max_belief_value)) {
      throw InvalidArgument(fmt::format("the probability of {} is {}, but must be from 0 to 1",
                                        io::quote(label), probability));
    }
    sum += probability;
  }
  if (sum <= 1 + sum_tolerance) return;
  for (LabelShare& share : shares) share.probability /= sum;
}

std::vector<double> flat_copy(const Eigen::MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

}  // namespace

std::string_view belief_kind_name(BeliefKind kind) {
  constexpr std::string_view names[] = {"blank",   "categorical", "gaussian",
                                        "mixture", "particles",   "joint"};
  return names[static_cast<int>(kind)];
}

Belief Belief::categorical(std::vector<LabelShare> shares) {
  check_belief_size(std::ssize(shares), max_belief_labels, "labels");
  if (!std::ranges::is_sorted(shares, {}, &LabelShare::label)) {
    std::ranges::sort(shares, {}, &LabelShare::label);
  }
  check_label_shares(shares);
  Belief belief;
  belief.store_ = std::move(shares);
  belief.kind_ = BeliefKind::categorical;
  return belief;
}

Belief Belief::label(std::string label) {
  std::vector<LabelShare> shares;
  shares.push_back({std::move(label), 1});
  return categorical(std::move(shares));
}

Belief Belief::gaussian(const Eigen::Ref<const Eigen::VectorXd>& mean,
                        const Eigen::Ref<const Eigen::MatrixXd>& covariance) {
  check_belief_size(mean.size(), max_dimension, "dimensions");
  const auto d = static_cast<int>(mean.size());
  if (covariance.rows() != d || covariance.cols() != d) {
    throw InvalidArgument(fmt::format("the covariance is {} by {}, but the mean has {} numbers",
                                      covariance.rows(), covariance.cols(), d));
  }
  const auto fill = [&](double* centre, double* matrix) {
    for (int j = 0; j < d; ++j) {
      centre[j] = mean[j];
      for (int i = 0; i < d; ++i) matrix[j * d + i] = covariance(i, j);
    }
    check_belief_values({centre, centre + d});
    check_belief_covariance(d, matrix);
  };
  Belief belief;
  if (d <= inline_dimension) {
    Inline& numbers = belief.store_.emplace<Inline>();
    fill(numbers.data(), numbers.data() + inline_dimension);
  } else {
    Shared parts{.means = std::vector<double>(d), .covariances = std::vector<double>(d * d)};
    fill(parts.means.data(), parts.covariances.data());
    belief.store_ = std::make_shared<const Shared>(std::move(parts));
  }
  belief.kind_ = BeliefKind::gaussian;
  belief.dimension_ = d;
  belief.size_ = 1;
  return belief;
}

Belief Belief::gaussian(double mean, double variance) {
  return beliefs::gaussian_at(1, &mean, &variance);
}

Belief Belief::mixture(const Eigen::VectorXd& weights, const Eigen::MatrixXd& means,
                       const Eigen::MatrixXd& covariances) {
  check_belief_size(means.cols(), max_belief_components, "components");
  check_belief_size(means.rows(), max_dimension, "dimensions");
  const auto d = static_cast<int>(means.rows());
  const auto count = static_cast<int>(means.cols());
  if (weights.size() != count || covariances.rows() != d || covariances.cols() != count * d) {
    throw InvalidArgument(fmt::format(
        "{} means of {} numbers need as many weights, and as many covariances of {} by {}", count,
        d, d, d));
  }
  Shared parts{unit_weights(weights, "component"), flat_copy(means), flat_copy(covariances)};
  if (count == 1) return gaussian(means.col(0), covariances);
  check_belief_values(parts.means);
  for (int k = 0; k < count; ++k) check_belief_covariance(d, &parts.covariances[k * d * d]);
  Belief belief;
  belief.store_ = std::make_shared<const Shared>(std::move(parts));
  belief.kind_ = BeliefKind::mixture;
  belief.dimension_ = d;
  belief.size_ = count;
  return belief;
}

Belief Belief::mixture(const GaussianMixture& mixture) {
  const Components parts = components_of(mixture);
  return Belief::mixture(mixture.weights(), parts.means.transpose(), parts.covariances);
}

Belief Belief::particles(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights) {
  check_belief_size(points.cols(), max_belief_particles, "particles");
  check_belief_size(points.rows(), max_dimension, "dimensions");
  if (weights.size() != 0 && weights.size() != points.cols()) {
    throw InvalidArgument(
        fmt::format("{} particles have {} weights", points.cols(), weights.size()));
  }
  Shared parts{unit_weights(weights.size() == 0 ? Eigen::VectorXd::Ones(points.cols()) : weights,
                            "particle"),
               flat_copy(points)};
  check_belief_values(parts.means);
  Belief belief;
  belief.store_ = std::make_shared<const Shared>(std::move(parts));
  belief.kind_ = BeliefKind::particles;
  belief.dimension_ = points.rows();
  belief.size_ = static_cast<int>(points.cols());
  return belief;
}

Belief Belief::particles(const PointSet& points) {
  return particles(points.points().transpose(), points.weights());
}

Belief Belief::joint(std::vector<LabelShare> shares, std::vector<Belief> cases) {
  check_belief_size(std::ssize(shares), max_belief_cases, "cases");
  if (shares.size() != cases.size()) {
    throw InvalidArgument(fmt::format("{} labels have {} cases", shares.size(), cases.size()));
  }
  const int d = cases.front().dimension();
  if (std::ranges::any_of(cases, [&](const Belief& c) { return c.size() == 0; }) ||
      std::ranges::any_of(cases, [&](const Belief& c) { return c.dimension() != d; })) {
    throw InvalidArgument("every case of a joint belief must be over numbers, of one dimension");
  }
  std::vector<std::size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](auto i, auto j) { return shares[i].label < shares[j].label; });
  Shared parts;
  for (const std::size_t i : order) {
    parts.shares.push_back(std::move(shares[i]));
    parts.cases.push_back(std::move(cases[i]));
  }
  check_label_shares(parts.shares);
  if (std::ranges::max(parts.shares, {}, &LabelShare::probability).probability == 0) {
    throw InvalidArgument("every case has probability 0");
  }
  Belief belief;
  belief.store_ = std::make_shared<const Shared>(std::move(parts));
  belief.kind_ = BeliefKind::joint;
  belief.dimension_ = d;
  return belief;
}

const Belief::Shared& Belief::shared() const { return *std::get<2>(store_); }

std::span<const LabelShare> Belief::labels() const {
  if (const auto* shares = std::get_if<0>(&store_)) return *shares;
  if (kind_ == BeliefKind::joint) return shared().shares;
  return {};
}

double Belief::probability(std::string_view label) const {
  const auto shares = labels();
  const auto found = std::ranges::lower_bound(shares, label, std::less<>{}, &LabelShare::label);
  return found != shares.end() && found->label == label ? found->probability : 0;
}

double Belief::unlisted() const {
  double rest = 1;
  for (const LabelShare& share : labels()) rest -= share.probability;
  return rest > sum_tolerance ? rest : 0;
}

std::string_view Belief::likeliest() const {
  const auto shares = labels();
  if (shares.empty()) return {};
  return std::ranges::max_element(shares, {}, &LabelShare::probability)->label;
}

std::span<const Belief> Belief::cases() const {
  if (kind_ != BeliefKind::joint) return {};
  return shared().cases;
}

double Belief::weight(int component) const {
  return kind_ == BeliefKind::gaussian ? 1 : shared().weights[component];
}

Eigen::Map<const Eigen::VectorXd> Belief::mean(int component) const {
  if (const auto* numbers = std::get_if<Inline>(&store_)) return {numbers->data(), dimension()};
  return {shared().means.data() + component * dimension(), dimension()};
}

Eigen::Map<const Eigen::MatrixXd> Belief::covariance(int component) const {
  const int d = dimension();
  if (const auto* numbers = std::get_if<Inline>(&store_)) {
    return {numbers->data() + inline_dimension, d, d};
  }
  return {shared().covariances.data() + component * d * d, d, d};
}

Eigen::VectorXd Belief::mean() const {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(dimension());
  beliefs::for_each_term(*this, [&](double share, const double* centre, const double*) {
    for (int i = 0; i < dimension(); ++i) sum[i] += share * centre[i];
  });
  return sum;
}

Eigen::MatrixXd Belief::covariance() const {
  const int d = dimension();
  const Eigen::VectorXd whole = mean();
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(d, d);
  beliefs::for_each_term(*this, [&](double share, const double* centre, const double* matrix) {
    for (int j = 0; j < d; ++j) {
      for (int i = 0; i < d; ++i) {
        sum(i, j) += share * ((centre[i] - whole[i]) * (centre[j] - whole[j]) +
                              (matrix != nullptr ? matrix[j * d + i] : 0));
      }
    }
  });
  return sum;
}

Belief Belief::discrete() const {
  if (!has_labels()) return {};
  return categorical({labels().begin(), labels().end()});
}

Belief Belief::continuous() const {
  if (kind_ != BeliefKind::joint) return size_ > 0 ? *this : Belief();
  std::vector<double> shares;
  for (const LabelShare& share : labels()) shares.push_back(share.probability);
  return beliefs::pooled(cases(), shares);
}

Belief Belief::marginal(const std::vector<int>& dimensions) const {
  check_selection(dimensions, dimension());
  if (kind_ == BeliefKind::joint) return continuous().marginal(dimensions);
  const auto d = std::ssize(dimensions);
  const Components whole = beliefs::components_in(*this);
  Components part{whole.log_weights, whole.means(Eigen::all, dimensions)};
  if (!whole.are_points()) {
    part.covariances.resize(d, size_ * d);
    for (int k = 0; k < size_; ++k) part.covariance(k) = covariance(k)(dimensions, dimensions);
  }
  return beliefs::belief_of(part);
}

GaussianMixture Belief::density() const {
  if (dimension_ == 0) {
    throw InvalidArgument(fmt::format("a {} belief has no density", belief_kind_name(kind_)));
  }
  Components parts = beliefs::components_in(beliefs::smoothed(continuous()));
  for (int k = 0; k < parts.size(); ++k) small::factorise(dimension(), parts.covariance(k).data());
  return GaussianMixture::from_factors(std::move(parts.log_weights), std::move(parts.means),
                                       std::move(parts.covariances));
}

bool Belief::operator==(const Belief& other) const {
  if (kind_ != other.kind_ || dimension_ != other.dimension_) return false;
  return store_ == other.store_ || (store_.index() == 2 && shared() == other.shared());
}

const Belief* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &found->belief;
}

Belief& attribute_slot(Attributes& attributes, std::string_view name) {
  auto place = std::ranges::lower_bound(attributes, name, std::less<>{}, &Attribute::name);
  if (place == attributes.end() || place->name != name) {
    place = attributes.insert(place, {std::string(name), {}});
  }
  return place->belief;
}

}  // namespace credent
