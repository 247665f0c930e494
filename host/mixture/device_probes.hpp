#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "credent/mixture/probes.hpp"
#include "host/mixture/shared_bells.hpp"
#include "kernels/args/probes.hpp"
#include "kernels/device.hpp"

namespace credent {

/// Checked sets of probes on a device. Distribution m of a list meets set m, or else the only one;
/// a null distribution is left out. Responses are in units of exp(`log_unit`), so that narrow
/// probes in many dimensions do not overflow.
class DeviceProbes {
 public:
  using List = std::span<const Components* const>;

  /// `set(s)` gives each in turn. All are of one kind and size. Gaussian probes may hold one
  /// covariance for all.
  DeviceProbes(Context& context, int sets, const std::function<Probes(int)>& set, int dimension);
  DeviceProbes(Context& context, const Probes& probes, int dimension);

  /// How many distributions to pass at once, so that the responses and their own sets fit in
  /// memory.
  [[nodiscard]] std::int64_t batch_size(bool own_sets) const;
  [[nodiscard]] double log_unit(std::int64_t m) const { return scale_of(m).log_unit; }
  /// One column for each distribution.
  [[nodiscard]] Eigen::MatrixXd responses(List list) const;
  /// Adds the gradient of Σ `shares` · responses, column by column, to `gradients`.
  void add_gradients(List list, const Eigen::MatrixXd& shares,
                     std::span<Components* const> gradients) const;

 private:
  struct Scale {
    /// Subtracted from all means.
    Eigen::VectorXd origin;
    /// Of each probe, beside the kernel's own function.
    Eigen::VectorXd heights;
    double log_unit;
  };
  struct Piece;

  [[nodiscard]] const Scale& scale_of(std::int64_t m) const {
    return scales_[scales_.size() > 1 ? m : 0];
  }
  /// Calls `visit(gaussians, probes, piece)` for pieces of bounded size.
  template <class Visit>
  void for_each_piece(List list, const Visit& visit) const;

  Context& context_;
  int dimension_;
  std::vector<Scale> scales_;
  std::int64_t set_numbers_ = 0;
  std::optional<kernels::Buffer<double>> fields_;
  kernels::ProbeFields<double> view_{};
  /// Where it is set, it takes the place of `fields_`.
  std::optional<SharedBells> bells_;
};

}  // namespace credent
