#include "credent/filter/kalman_batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "credent/core/error.hpp"
#include "host/filter/linear_model.hpp"
#include "kernels/args/kalman.hpp"
#include "kernels/device.hpp"

namespace credent {
namespace {

using Eigen::Index;
using kernels::Buffer;
using kernels::KalmanFields;
using FieldRow = Eigen::Ref<Eigen::RowVectorXd, 0, Eigen::InnerStride<>>;

std::span<const double> all_of(const Eigen::MatrixXd& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// Adds which `item` is at fault to an error of `work`.
template <class Work>
auto naming(const char* item, Index index, const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{} {}: {}", item, index, error.what()));
  }
}

FactoredModel first_model(const std::vector<LinearModel>& models, std::size_t filters) {
  if (filters == 0) throw InvalidArgument("a batch needs at least one prior");
  if (models.size() != 1 && models.size() != filters) {
    throw InvalidArgument(fmt::format("{} filters need one model or as many, but there are {}",
                                      filters, models.size()));
  }
  FactoredModel model = naming("model", 0, [&] { return FactoredModel(models[0]); });
  if (std::max(model.states, model.measured()) > kernels::most_batch_entries) {
    throw InvalidArgument(
        fmt::format("a batch takes up to {} states and as many measured entries, but the model has "
                    "{} and {}; use a KalmanFilter for each",
                    kernels::most_batch_entries, model.states, model.measured()));
  }
  return model;
}

auto form_of(const FactoredModel& model) {
  return std::tuple(model.states, model.measured(), model.controls(),
                    model.transition.outputs.angles, model.observation.outputs.angles);
}

void put_model(const KalmanFields& fields, const FactoredModel& model, FieldRow row) {
  for (int i = 0; i < fields.states; ++i) {
    row.segment(fields.transition(i, 0), fields.states) = model.transition.matrix.row(i);
    row.segment(fields.transition_noise(i, 0), i + 1) =
        model.transition.outputs.noise.row(i).head(i + 1);
    row.segment(fields.control(i, 0), fields.controls) = model.control.row(i);
  }
  for (int i = 0; i < fields.measured; ++i) {
    row.segment(fields.observation(i, 0), fields.states) = model.observation.matrix.row(i);
    row.segment(fields.observation_noise(i, 0), i + 1) =
        model.observation.outputs.noise.row(i).head(i + 1);
  }
}

void put_prior(const KalmanFields& fields, AngleMask angles, const Estimate& prior, FieldRow row) {
  const FactoredGaussian belief = factored_prior(prior, fields.states, angles);
  row.setZero();
  for (int i = 0; i < fields.states; ++i) {
    row[KalmanFields::mean(i)] = belief.mean[i];
    row.segment(fields.factor(i, 0), i + 1) = belief.factor.row(i).head(i + 1);
  }
}

/// Columns with one entry per filter on their way to or from the device, where they are padded.
class Staged {
 public:
  Staged(kernels::Device& device, Index filters, Index columns)
      : device_(device, std::max<Index>(kernels::padded(filters) * columns, 1)),
        stride_(kernels::padded(filters)),
        padded_(Eigen::MatrixXd::Zero(stride_, stride_ == filters ? 0 : columns)) {}

  [[nodiscard]] double* data() const { return device_.data(); }

  const double* upload(const KalmanBatch::Rows& values) {
    if (values.rows() < stride_) {
      padded_.topLeftCorner(values.rows(), values.cols()) = values;
      device_.upload(all_of(padded_).first(stride_ * values.cols()));
    } else {
      // A block of a taller matrix has gaps between its columns.
      const Index together = values.outerStride() == stride_ ? values.cols() : 1;
      for (Index j = 0; j < values.cols(); j += together) {
        device_.upload(std::span(values.col(j).data(), stride_ * together), stride_ * j);
      }
    }
    return data();
  }

  /// Into whole, neighbouring columns of a matrix.
  void download(Eigen::Ref<Eigen::MatrixXd> values) {
    const bool direct = values.rows() == stride_;
    device_.download(std::span(direct ? values.data() : padded_.data(), stride_ * values.cols()));
    if (!direct) values = padded_.topLeftCorner(values.rows(), values.cols());
  }

 private:
  Buffer<double> device_;
  Index stride_;
  Eigen::MatrixXd padded_;
};

/// Enough steps to outweigh loading and storing the beliefs, unless that takes too much memory.
Index steps_per_launch(Index filters) {
  return std::clamp<Index>((Index{1} << 22) / kernels::padded(filters), 1, 16);
}

}  // namespace

struct KalmanBatch::State {
  State(kernels::Device& on, const FactoredModel& model, Index count, Index model_count)
      : device(on),
        filters(count),
        fields{model.states, model.measured(), model.controls()},
        models(on, kernels::padded(model_count) * fields.model_fields()),
        limits(on, fields.measured),
        beliefs(on, kernels::padded(count) * fields.belief_fields()),
        measured(on, count, steps_per_launch(count) * fields.measured),
        controls(on, count, steps_per_launch(count) * fields.controls),
        means(on, count, steps_per_launch(count) * fields.states),
        common{.fields = fields,
               .count = kernels::padded(count),
               .steps = 1,
               .models = models.data(),
               .model_count = kernels::padded(model_count),
               .state_angles = model.transition.outputs.angles,
               .measured_angles = model.observation.outputs.angles,
               .limits = limits.data(),
               .beliefs = beliefs.data()} {}

  [[nodiscard]] Eigen::MatrixXd belief_fields(int first, int count) const {
    Eigen::MatrixXd values(common.count, count);
    beliefs.download(std::span(values.data(), values.size()), first * common.count);
    return values.topRows(filters);
  }

  void check_controls(const Rows& values, Index steps) const {
    if (values.size() == 0) return;
    check_matrix("the array of controls", values, filters, steps * fields.controls);
  }

  kernels::Device& device;
  Index filters;
  KalmanFields fields;
  Buffer<double> models, limits, beliefs;
  Staged measured, controls, means;
  kernels::KalmanSteps<double> common;
};

KalmanBatch::KalmanBatch(Context& context, const std::vector<LinearModel>& models,
                         const std::vector<Estimate>& priors, const KalmanOptions& options) {
  const FactoredModel first = first_model(models, priors.size());
  const Gate gate(options.gate, first.measured());
  state_ = std::make_unique<State>(context.device(), first, std::ssize(priors), std::ssize(models));
  const KalmanFields& fields = state_->fields;

  Eigen::MatrixXd rows(fields.measured, 1);
  for (int i = 0; i < fields.measured; ++i) rows(i) = gate.limit(i + 1);
  state_->limits.upload(all_of(rows));

  // Padding repeats the first filter.
  const auto upload_rows = [&](const char* item, Index count, int width, Buffer<double>& target,
                               const auto& put) {
    rows.resize(kernels::padded(count), width);
    for (Index i = 0; i < count; ++i) naming(item, i, [&] { put(i); });
    for (Index i = count; i < rows.rows(); ++i) rows.row(i) = rows.row(0);
    target.upload(all_of(rows));
  };
  upload_rows("model", std::ssize(models), fields.model_fields(), state_->models, [&](Index i) {
    const FactoredModel model(models[i]);
    if (form_of(model) != form_of(first)) {
      throw InvalidArgument("its sizes or angles differ from those of model 0");
    }
    put_model(fields, model, rows.row(i));
  });
  upload_rows("filter", size(), fields.belief_fields(), state_->beliefs, [&](Index i) {
    put_prior(fields, state_->common.state_angles, priors[i], rows.row(i));
  });
}

KalmanBatch::KalmanBatch(KalmanBatch&& other) noexcept = default;
KalmanBatch& KalmanBatch::operator=(KalmanBatch&& other) noexcept = default;
KalmanBatch::~KalmanBatch() = default;

Index KalmanBatch::size() const { return state_->filters; }

void KalmanBatch::predict(const Rows& controls) {
  state_->check_controls(controls, 1);
  kernels::KalmanSteps<double> args = state_->common;
  args.predict_last = true;
  if (controls.size() > 0) args.controls = state_->controls.upload(controls);
  state_->device.run(args);
}

void KalmanBatch::update(const Rows& measured) {
  check_shape("the array of measurements", measured, size(), state_->fields.measured);
  kernels::KalmanSteps<double> args = state_->common;
  args.measured = state_->measured.upload(measured);
  state_->device.run(args);
}

Eigen::MatrixXd KalmanBatch::run(const Rows& measured, const Rows& controls) {
  const auto [n, m, p] = state_->fields;
  const Index steps = (measured.cols() + m - 1) / m;
  check_shape("the array of measurements", measured, size(), steps * m);
  state_->check_controls(controls, steps);

  Eigen::MatrixXd all_means(size(), steps * n);
  kernels::KalmanSteps<double> args = state_->common;
  args.means = state_->means.data();
  for (Index first = 0; first < steps; first += args.steps) {
    const Index count = std::min(steps - first, steps_per_launch(size()));
    args.steps = static_cast<int>(count);
    args.predict_last = first + count < steps;
    args.measured = state_->measured.upload(measured.middleCols(first * m, count * m));
    if (controls.size() > 0) {
      args.controls = state_->controls.upload(controls.middleCols(first * p, count * p));
    }
    state_->device.run(args);
    state_->means.download(all_means.middleCols(first * n, count * n));
  }
  return all_means;
}

void KalmanBatch::reset(Index filter, const Estimate& prior) {
  if (filter < 0 || filter >= size()) {
    throw InvalidArgument(
        fmt::format("there is no filter {}: the batch has {}, from 0", filter, size()));
  }
  Eigen::RowVectorXd row(state_->fields.belief_fields());
  put_prior(state_->fields, state_->common.state_angles, prior, row);
  for (Index f = 0; f < row.size(); ++f) {
    state_->beliefs.upload(std::span(&row[f], 1), f * state_->common.count + filter);
  }
}

Eigen::MatrixXd KalmanBatch::means() const {
  return state_->belief_fields(KalmanFields::mean(0), state_->fields.states);
}

std::vector<Estimate> KalmanBatch::estimates() const {
  const KalmanFields& fields = state_->fields;
  const Eigen::MatrixXd rows = state_->belief_fields(0, fields.belief_fields());
  FactoredGaussian belief{{}, Eigen::MatrixXd::Zero(fields.states, fields.states)};
  std::vector<Estimate> all(size());
  for (Index filter = 0; filter < size(); ++filter) {
    belief.mean = rows.row(filter).segment(KalmanFields::mean(0), fields.states);
    for (int i = 0; i < fields.states; ++i) {
      belief.factor.row(i).head(i + 1) = rows.row(filter).segment(fields.factor(i, 0), i + 1);
    }
    estimate_of(belief, all[filter]);
  }
  return all;
}

Eigen::VectorXd KalmanBatch::log_likelihoods() const {
  return state_->belief_fields(KalmanFields::log_likelihood, 1);
}

Eigen::VectorXd KalmanBatch::squared_distances() const {
  return state_->belief_fields(KalmanFields::distance, 1);
}

Eigen::VectorX<Index> KalmanBatch::rejected() const {
  return state_->belief_fields(KalmanFields::rejected, 1).cast<Index>();
}

}  // namespace credent
