#pragma once

// Between NumPy's arrays and the library's. Everything here needs the GIL unless it says otherwise,
// and throws InvalidArgument, starting with `name`, for an array of the wrong shape.

#include <nanobind/nanobind.h>

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/mixture/foreign_rows.hpp"

namespace credent::python {

namespace nb = nanobind;

void import_numpy();

/// Arrays of the host side by side, where they lie. A vector counts as one column.
class Blocks {
 public:
  explicit Blocks(const nb::list& arrays);

  [[nodiscard]] ForeignRows rows() const { return views_; }
  /// A copy in float64. It needs no GIL.
  [[nodiscard]] Eigen::MatrixXd matrix() const;

 private:
  std::vector<nb::object> owners_;
  std::vector<kernels::Strided> views_;
};

/// A number or a vector as float64, which is copied only if its type or stride calls for that.
class Numbers {
 public:
  Numbers(nb::handle value, const char* name);

  [[nodiscard]] std::span<const double> span() const { return values_; }
  [[nodiscard]] Eigen::Map<const Eigen::VectorXd> vector() const {
    return {values_.data(), std::ssize(values_)};
  }

 private:
  nb::object owner_;
  std::span<const double> values_;
};

/// A number or a vector becomes one column.
[[nodiscard]] Eigen::MatrixXd to_matrix(nb::handle value, const char* name);

/// Copies the only row of a plain array into `cells`, and returns its length. Gives nothing for
/// any other object, or a longer row.
[[nodiscard]] std::optional<int> read_only_row(nb::handle value, std::span<double> cells,
                                               bool vector_is_row = false);

/// A new float64 array, with its columns one after the other at `data`.
struct Output {
  explicit Output(std::int64_t rows, std::optional<std::int64_t> columns = {});

  nb::object array;
  double* data;
};

[[nodiscard]] nb::object from_vector(const Eigen::Ref<const Eigen::VectorXd>& values);
[[nodiscard]] nb::object from_matrix(const Eigen::Ref<const Eigen::MatrixXd>& values);
/// The same without a copy.
[[nodiscard]] nb::object adopt(Eigen::MatrixXd&& values);

}  // namespace credent::python

namespace nanobind::detail {

/// Lets functions and fields give Eigen's values.
template <int Rows, int Columns>
struct type_caster<Eigen::Matrix<double, Rows, Columns>> {  // NOLINT(readability-identifier-naming)
  using Matrix = Eigen::Matrix<double, Rows, Columns>;
  NB_TYPE_CASTER(Matrix, const_name("numpy.ndarray"))

  static handle from_cpp(const Matrix& values, rv_policy, cleanup_list*) noexcept {
    try {
      if constexpr (Columns == 1) return credent::python::from_vector(values).release();
      return credent::python::from_matrix(values).release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};

}  // namespace nanobind::detail
