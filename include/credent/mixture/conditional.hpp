#pragma once

// Densities of outputs at given inputs. Rows hold the inputs and then the outputs. NaN stands for a
// missing cell, which is marginalised. Every function throws InvalidArgument for the wrong number
// of columns or an infinite value, and gives NaN for a row so far from every component, about
// 1e154 deviations, that float64 overflows.

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "credent/mixture/evaluate.hpp"

namespace credent {

class ModelTerms;

/// A mixture divided by its marginal over the leading dimensions, and so normalised over the
/// others at every input. It keeps what it prepares for a call, so later calls on few rows are
/// faster.
class ConditionalMixture {
 public:
  /// Without inputs it is `joint` itself. Throws InvalidArgument unless an output is left.
  ConditionalMixture(const GaussianMixture& joint, int inputs);

  [[nodiscard]] int inputs() const { return inputs_; }
  [[nodiscard]] int outputs() const { return joint_->dimension() - inputs_; }
  /// Without the components of weight zero.
  [[nodiscard]] const GaussianMixture& joint() const { return *joint_; }
  /// For the library's own use.
  [[nodiscard]] const ModelTerms& terms() const { return *terms_; }

 private:
  std::shared_ptr<const ModelTerms> terms_;
  const GaussianMixture* joint_;
  int inputs_;
};

/// The natural logarithm of the density of each row's outputs at its inputs; 0 without any output.
/// `automatic` is float64, and so are rows that float32 would serve badly.
[[nodiscard]] Eigen::VectorXd log_density(Context& context, const ConditionalMixture& model,
                                          const Eigen::Ref<const Eigen::MatrixXd>& rows,
                                          Precision precision = Precision::automatic);

/// For each row and output, the probability of a lower value at the row's inputs; NaN for a missing
/// output. It is uniform between 0 and 1 if the rows follow the model.
[[nodiscard]] Eigen::MatrixXd cumulative(Context& context, const ConditionalMixture& model,
                                         const Eigen::Ref<const Eigen::MatrixXd>& rows);

/// Whether a value of `cumulative` lies in the central interval of this probability.
[[nodiscard]] bool is_covered(double cumulative, double probability);

/// For each column of `cumulative`, the share of the weight whose value lies in the central
/// interval of this probability; NaN without any value. `weights` may be empty.
[[nodiscard]] Eigen::VectorXd coverage(const Eigen::MatrixXd& cumulative,
                                       const Eigen::VectorXd& weights, double probability);

struct PredictOptions {
  /// Probabilities from 1e-6 to 1 − 1e-6.
  std::vector<double> quantiles;
  /// How many modes to give, up to 16. One is found if a thirty-second of the probability lies on
  /// each of its slopes.
  int modes = 0;

  /// Throws InvalidArgument outside those ranges.
  void check() const;
};

/// The distribution of one output, with a row for each row of inputs.
struct Prediction {
  Eigen::VectorXd mean;
  Eigen::VectorXd deviation;
  /// One column for each that was asked for.
  Eigen::MatrixXd quantiles;
  /// The highest first, then NaN where there are no more.
  Eigen::MatrixXd modes;
};

/// One prediction per output, whatever the other outputs are.
[[nodiscard]] std::vector<Prediction> predict(Context& context, const ConditionalMixture& model,
                                              const Eigen::Ref<const Eigen::MatrixXd>& inputs,
                                              const PredictOptions& options = {});

/// One joint draw of the outputs at each row of `inputs`. Row i is draw `options.first` + i.
[[nodiscard]] Eigen::MatrixXd sample(Context& context, const ConditionalMixture& model,
                                     const Eigen::Ref<const Eigen::MatrixXd>& inputs,
                                     const SampleOptions& options = {});

/// `rows` with their missing cells drawn jointly from `mixture`, given the others.
[[nodiscard]] Eigen::MatrixXd complete(Context& context, const GaussianMixture& mixture,
                                       const Eigen::Ref<const Eigen::MatrixXd>& rows,
                                       const SampleOptions& options = {});
/// The same from a model's joint mixture.
[[nodiscard]] Eigen::MatrixXd complete(Context& context, const ConditionalMixture& model,
                                       const Eigen::Ref<const Eigen::MatrixXd>& rows,
                                       const SampleOptions& options = {});

}  // namespace credent
