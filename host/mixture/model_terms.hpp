#pragma once

#include <Eigen/Core>
#include <mutex>
#include <optional>

#include "credent/kernels/context.hpp"
#include "host/mixture/term_blocks.hpp"
#include "host/mixture/term_set.hpp"

namespace credent {

/// A mixture's terms in the coordinates that suit the kernels. Where all components share a
/// covariance, as in a kernel estimate, those make it round. For float32 they are at least centred
/// and scaled, which leaves it its digits for what varies.
class MappedTerms {
 public:
  MappedTerms(const GaussianMixture& mixture, Precision precision);

  [[nodiscard]] const TermSet& terms() const { return terms_; }
  /// Whether the coordinates differ from the mixture's. The map is lower triangular.
  [[nodiscard]] bool maps() const { return map_.size() > 0; }
  [[nodiscard]] Eigen::MatrixXd enter(Eigen::MatrixXd points) const;
  /// What the map takes off the log-density of the coordinates from `first` on.
  [[nodiscard]] double log_jacobian(int first = 0) const;

  /// Of finite points in the mixture's coordinates.
  [[nodiscard]] Eigen::VectorXd log_density(Context& context,
                                            const Eigen::Ref<const Eigen::MatrixXd>& points) const;

 private:
  /// Also sets the map.
  [[nodiscard]] TermSet choose_terms(const GaussianMixture& mixture);

  Precision precision_;
  Eigen::RowVectorXd centre_;
  Eigen::MatrixXd map_;
  bool whitens_ = false;
  TermSet terms_;
};

/// A model with the forms of its terms. Each costs the cube of the dimension, and so is made at its
/// first use, by any thread, and kept.
class ModelTerms {
 public:
  ModelTerms(GaussianMixture joint, int inputs);

  [[nodiscard]] const GaussianMixture& joint() const { return joint_; }
  /// As `full_terms`.
  [[nodiscard]] const TermSet& full() const;
  [[nodiscard]] const MappedTerms& mapped(Precision precision) const;
  [[nodiscard]] const TermBlocks& blocks() const;

  // Of the marginal over the inputs, of which there must be some.

  [[nodiscard]] const MappedTerms& float32_gates() const;
  [[nodiscard]] const TermBlocks& gate_blocks() const;

 private:
  template <class Value>
  class Kept {
   public:
    template <class Make>
    const Value& get(const Make& make) const {
      const std::lock_guard lock(mutex_);
      return value_ ? *value_ : value_.emplace(make());
    }

   private:
    mutable std::mutex mutex_;
    mutable std::optional<Value> value_;
  };

  GaussianMixture joint_;
  int inputs_;
  Kept<TermSet> full_;
  Kept<MappedTerms> float32_;
  Kept<MappedTerms> float64_;
  Kept<MappedTerms> float32_gates_;
  Kept<TermBlocks> blocks_;
  Kept<TermBlocks> gate_blocks_;
};

}  // namespace credent
