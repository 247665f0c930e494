// Mixtures as values.

#include "tools/python/bindings/mixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/output_file.hpp"
#include "credent/mixture/algebra.hpp"
#include "credent/mixture/distance.hpp"
#include "credent/mixture/model_columns.hpp"
#include "credent/reduce/optimal_sample.hpp"
#include "host/mixture/mixture_values.hpp"
#include "host/mixture/widen.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {

HeldModel::HeldModel(Model model) : model_(std::move(model)) {
  const int dimension = model_.mixture.dimension();
  if (model_.columns.empty()) model_.columns = default_column_names(dimension);
  if (std::ssize(model_.columns) != dimension) {
    throw InvalidArgument(fmt::format("{} column names for a mixture of {} dimensions",
                                      model_.columns.size(), dimension));
  }
  const std::vector<int> order = inputs_first(model_);
  if (!std::ranges::is_sorted(order)) model_.mixture = model_.mixture.marginal(order);
  model_.columns = ordered_columns(model_);
  std::copy_n(model_.columns.begin(), model_.given.size(), model_.given.begin());
}

const GaussianMixture& HeldModel::density(const char* operation) const {
  if (model_.given.empty()) return model_.mixture;
  throw InvalidArgument(
      fmt::format("the mixture is conditional on {}, but {} needs a plain density",
                  list_names(model_.given), operation));
}

const ConditionalMixture& HeldModel::conditional() const {
  return conditional_ ? *conditional_ : conditional_.emplace(model_.mixture, model_.given.size());
}

const RowScorer& HeldModel::scorer() const {
  return scorer_ ? *scorer_ : scorer_.emplace(conditional());
}

const std::vector<RowScorer>& HeldModel::component_scorers() const {
  const GaussianMixture& all = model_.mixture;
  const Eigen::Index d = all.dimension();
  for (auto k = std::ssize(component_scorers_); k < all.size(); ++k) {
    const GaussianMixture one =
        GaussianMixture::from_factors(Eigen::VectorXd::Zero(1), all.means().row(k),
                                      all.covariance_factors().middleCols(k * d, d));
    component_scorers_.emplace_back(ConditionalMixture(one, 0));
  }
  return component_scorers_;
}

namespace {

using Names = std::vector<std::string>;

HeldModel like(const HeldModel& other, GaussianMixture mixture) {
  return HeldModel({other.model().columns, other.model().given, std::move(mixture)});
}

/// The density of `other`, in the order of the columns of `first`.
class Aligned {
 public:
  Aligned(const HeldModel& first, const HeldModel& other, const char* operation)
      : own_(&other.density(operation)) {
    if (other.model().columns == first.model().columns) return;
    const std::vector<int> order =
        pair_columns(other.model().columns, "the other", first.model().columns, "one mixture");
    if (!std::ranges::is_sorted(order)) reordered_ = own_->marginal(order);
  }

  const GaussianMixture& operator*() const { return reordered_ ? *reordered_ : *own_; }

 private:
  const GaussianMixture* own_;
  std::optional<GaussianMixture> reordered_;
};

/// The covariances follow each other row by row.
HeldModel from_covariances(nb::handle weights, nb::handle means, nb::handle covariances,
                           Names columns, Names given) {
  return HeldModel(
      {std::move(columns), std::move(given),
       mixture_from_rows(Numbers(weights, "weights").vector(), to_matrix(means, "means"),
                         Numbers(covariances, "covariances").span())});
}

HeldModel from_factors(nb::handle log_weights, nb::handle means, nb::handle factors, Names columns,
                       Names given) {
  return HeldModel(
      {std::move(columns), std::move(given),
       GaussianMixture::from_factors(Numbers(log_weights, "weights").vector(),
                                     to_matrix(means, "means"), to_matrix(factors, "factors"))});
}

std::string save(const HeldModel& self, nb::handle path) {
  OutputFile file(parsed<std::string>("the path", path));
  const WithoutGil without_gil;
  Widened widened = widen_to_write(self.model().mixture);
  file.write(format_model({self.model().columns, self.model().given, std::move(widened.mixture)}));
  file.commit();
  return widened.note;
}

template <class Work>
nb::tuple scaled(Names columns, const Work& work) {
  ScaledMixture result = Engine().compute(work);
  return nb::make_tuple(HeldModel({std::move(columns), {}, std::move(result.mixture)}),
                        result.log_constant);
}

/// Inputs that are left stay inputs, since dividing by their marginal commutes with this.
HeldModel condition_on(const HeldModel& self, const Names& columns, nb::handle given) {
  const Model& model = self.model();
  const std::vector<int> positions = match_columns(model.columns, columns, "the mixture");
  const auto values = parsed<Eigen::VectorXd>("the values", given);
  ScaledMixture result = Engine().compute(
      [&](Context& context) { return condition(context, model.mixture, positions, values); });
  Model rest{.mixture = std::move(result.mixture)};
  for (int j = 0; j < std::ssize(model.columns); ++j) {
    if (std::ranges::count(positions, j) > 0) continue;
    rest.columns.push_back(model.columns[j]);
    if (j < std::ssize(model.given)) rest.given.push_back(model.columns[j]);
  }
  return HeldModel(std::move(rest));
}

/// `prior` with the inputs of `model` in front.
Model inputs_in_front(const HeldModel& prior, const HeldModel& model, const char* operation) {
  const Names& inputs = model.model().given;
  if (inputs.empty()) throw InvalidArgument(fmt::format("{} needs a conditional model", operation));
  Model result{prior.model().columns, {}, prior.density(operation)};
  std::vector<int> order = match_columns(result.columns, inputs, "the prior", true);
  for (int j = 0; j < std::ssize(result.columns); ++j) {
    if (std::ranges::count(order, j) == 0) order.push_back(j);
  }
  if (!std::ranges::is_sorted(order)) result.mixture = result.mixture.marginal(order);
  for (std::size_t j = 0; j < order.size(); ++j)
    result.columns[j] = prior.model().columns[order[j]];
  return result;
}

void read_probes(Options& options, std::optional<ProbeOptions>& probes, std::uint64_t seed) {
  std::optional<ProbeFamily> family;
  std::optional<int> count;
  options.read("probes", family).read("probe_count", count);
  if (family || count) probes = {family.value_or(ProbeOptions().family), count.value_or(0), seed};
}

nb::dict fields_of(const ReduceSummary& summary) {
  return Fields()
      .set("stop_reason", std::string(to_string(summary.stop_reason)))
      .set("iterations", summary.iterations)
      .set("error", summary.error)
      .set("seconds", summary.seconds)
      .done();
}

nb::tuple reduce_model(const HeldModel& self, const nb::dict& given) {
  ReduceOptions options;
  std::optional<ProbeOptions> probes;
  Options keywords(given);
  keywords.read("components", options.components)
      .read("method", options.method)
      .read("max_error", options.max_error)
      .read("iterations", options.iterations)
      .read("measure_error", options.measure_error)
      .read("seed", options.probes.seed)
      .read(options.weak);
  read_probes(keywords, probes, options.probes.seed);
  keywords.finish();
  if (probes && options.method != ReduceMethod::wd) {
    throw InvalidArgument("probes belong to the method wd");
  }
  if (probes) options.probes = *probes;
  ReduceResult result =
      Engine(reduction_work(self.model().mixture, options)).compute([&](Context& context) {
        return reduce(context, self.model().mixture, options);
      });
  return nb::make_tuple(like(self, std::move(result.mixture)), fields_of(result.summary));
}

/// A model, or a list of the blocks of points and their weights or None.
Distribution distribution_of(nb::handle given, const char* operation) {
  if (nb::isinstance<HeldModel>(given)) return nb::cast<const HeldModel&>(given).density(operation);
  Eigen::VectorXd weights;
  if (!given[1].is_none()) parse("weights", given[1], weights);
  return PointSet(Blocks(nb::cast<nb::list>(given[0])).matrix(), std::move(weights));
}

nb::tuple compare_distributions(nb::handle first, nb::handle second, const nb::dict& given) {
  DistanceOptions options;
  Options keywords(given);
  keywords.read("metric", options.metric)
      .read("b_max", options.b_max)
      .read("samples", options.samples)
      .read("seed", options.seed)
      .read(options.weak);
  read_probes(keywords, options.probes, options.seed);
  keywords.finish();
  const Distribution f = distribution_of(first, "a distance");
  const Distribution g = nb::isinstance<HeldModel>(first) && nb::isinstance<HeldModel>(second)
                             ? *Aligned(nb::cast<const HeldModel&>(first),
                                        nb::cast<const HeldModel&>(second), "a distance")
                             : distribution_of(second, "a distance");
  const DistanceResult result = Engine(distance_work(f, g, options)).compute([&](Context& context) {
    return distance(context, f, g, options);
  });
  return nb::make_tuple(result.distance, result.normalised, result.standard_error);
}

nb::tuple sample_optimally(nb::handle source, const nb::dict& given) {
  OptimalSampleOptions options;
  Options(given)
      .read("points", options.points)
      .read("max_error", options.max_error)
      .read("equal_weights", options.equal_weights)
      .read("iterations", options.iterations)
      .read("seed", options.seed)
      .read(options.weak)
      .finish();
  const Distribution from = distribution_of(source, "an optimal sample");
  const OptimalSample result = Engine(sampling_work(from, options)).compute([&](Context& context) {
    return optimal_sample(context, from, options);
  });
  return nb::make_tuple(result.points.points(), result.points.weights(), fields_of(result.summary));
}

void bind_algebra(nb::class_<HeldModel>& type) {
  using Self = const HeldModel&;
  type.def("marginal", [](Self self, const Names& columns) {
    return HeldModel(select_columns(self.model(), columns, "the mixture"));
  });
  type.def("with_given", [](Self self, const Names& columns) {
    Model model = self.model();
    add_given(model, columns, "the mixture");
    return HeldModel(std::move(model));
  });
  type.def("renamed", [](Self self, Names columns, Names given) {
    return HeldModel({std::move(columns), std::move(given), self.model().mixture});
  });
  type.def("condition", condition_on);
  type.def("reduce", reduce_model);
  type.def("multiply", [](Self self, Self other) {
    const GaussianMixture& f = self.density("a product");
    const Aligned g(self, other, "a product");
    return scaled(self.model().columns, [&](Context& context) { return multiply(context, f, *g); });
  });
  type.def("convolve", [](Self self, Self other) {
    const GaussianMixture& f = self.density("a convolution");
    const Aligned g(self, other, "a convolution");
    return like(self, Engine().compute([&](Context& context) { return convolve(context, f, *g); }));
  });
  type.def("affine_map", [](Self self, nb::handle matrix, nb::handle shift, Names columns) {
    const GaussianMixture& f = self.density("an affine map");
    const Eigen::MatrixXd a = to_matrix(matrix, "matrix");
    const auto b = parsed<Eigen::VectorXd>("shift", shift);
    const auto work = [&](Context& context) { return affine_map(context, f, a, b); };
    return HeldModel({std::move(columns), {}, Engine().compute(work)});
  });
  type.def("blend", [](Self self, const std::vector<const HeldModel*>& parts, nb::handle shares) {
    std::vector<Aligned> aligned;
    std::vector<const GaussianMixture*> densities;
    aligned.reserve(parts.size());
    densities.reserve(parts.size());
    for (const HeldModel* part : parts) {
      densities.push_back(&*aligned.emplace_back(self, *part, "a blend"));
    }
    return like(self, blend_parts(densities, Numbers(shares, "shares").vector()));
  });
  type.def("propagate", [](Self self, Self model) {
    const Model prior = inputs_in_front(self, model, "propagate");
    const ConditionalMixture& through = model.conditional();
    const Names& names = model.model().columns;
    const auto work = [&](Context& context) { return propagate(context, prior.mixture, through); };
    return HeldModel({{names.begin() + through.inputs(), names.end()}, {}, Engine().compute(work)});
  });
  type.def("observe", [](Self self, Self model, nb::handle outputs) {
    const Model prior = inputs_in_front(self, model, "observe");
    const ConditionalMixture& through = model.conditional();
    const auto values = parsed<Eigen::VectorXd>("outputs", outputs);
    return scaled(prior.columns, [&](Context& context) {
      return observe(context, prior.mixture, through, values);
    });
  });
}

}  // namespace

void bind_mixture(nb::module_& module) {
  using Self = const HeldModel&;
  nb::class_<HeldModel> type(module, "Model");
  type.def_static("from_covariances", from_covariances)
      .def_static("from_factors", from_factors)
      .def_static("load",
                  [](nb::handle path) {
                    const auto name = parsed<std::string>("the path", path);
                    const WithoutGil without_gil;
                    return HeldModel(read_model(name));
                  })
      .def("save", save)
      .def("columns", [](Self self) { return self.model().columns; })
      .def("given", [](Self self) { return self.model().given; })
      .def("dimension", [](Self self) { return self.model().mixture.dimension(); })
      .def("size", [](Self self) { return self.model().mixture.size(); })
      .def("log_weights", [](Self self) { return self.model().mixture.log_weights(); })
      .def("means", [](Self self) { return self.model().mixture.means(); })
      .def("factors", [](Self self) { return self.model().mixture.covariance_factors(); })
      .def("covariances", [](Self self) { return adopt(covariances_of(self.model().mixture)); })
      .def("mean", [](Self self) { return self.density("a mean").mean(); })
      .def("covariance", [](Self self) { return self.density("a covariance").covariance(); });
  bind_algebra(type);
  module.def("distance", compare_distributions);
  module.def("optimal_sample", sample_optimally);
}

}  // namespace credent::python
