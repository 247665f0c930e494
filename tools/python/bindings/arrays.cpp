#include "tools/python/bindings/arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <fmt/core.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "tools/python/bindings/gil.hpp"

namespace credent::python {
namespace {

using kernels::Number;
using kernels::Strided;

PyArrayObject* as_numpy(nb::handle value) { return reinterpret_cast<PyArrayObject*>(value.ptr()); }

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Nothing unless it is a plain array whose numbers can be read in place.
std::optional<Number> number_of(nb::handle value) {
  if (!PyArray_CheckExact(value.ptr()) || !PyArray_ISBEHAVED_RO(as_numpy(value))) return {};
  const int type = PyArray_TYPE(as_numpy(value));
  if (type == NPY_FLOAT64) return Number::float64;
  if (type == NPY_FLOAT32) return Number::float32;
  if (type == NPY_INT64) return Number::int64;
  if (type == NPY_INT32) return Number::int32;
  return {};
}

nb::object readable(nb::handle value, const char* name) {
  if (number_of(value)) return nb::borrow(value);
  if (PyFloat_Check(value.ptr()) || PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) {
    if (PyObject* quick = PyArray_FROM_O(value.ptr())) {
      nb::object array = nb::steal(quick);
      if (number_of(array)) return array;
    }
    PyErr_Clear();
  }
  const nb::object convert = nb::module_::import_("credent._arrays").attr("as_array");
  return call_python(convert, value, nb::str(name));
}

/// `array` is `readable`.
Strided view_of(nb::handle array, const char* name) {
  PyArrayObject* own = as_numpy(array);
  const int rank = PyArray_NDIM(own);
  if (rank > 2 || (rank == 2 && PyArray_DIM(own, 1) > std::numeric_limits<int>::max())) {
    throw InvalidArgument(fmt::format("{} must be a number, a vector or a matrix", name));
  }
  const auto size = [&](int axis) { return axis < rank ? PyArray_DIM(own, axis) : 1; };
  const auto stride = [&](int axis) {
    return axis < rank ? PyArray_STRIDE(own, axis) / PyArray_ITEMSIZE(own) : 0;
  };
  return {
      PyArray_DATA(own), number_of(array).value(), static_cast<int>(size(1)), size(0), stride(0),
      stride(1)};
}

/// Entry (i, j) goes to out[j · stride + i].
void copy_cells(const Strided& view, double* out, std::int64_t stride) {
  const auto copy = [&](const auto* cells) {
    constexpr std::int64_t cached_rows = 256;
    for (std::int64_t first = 0; first < view.rows; first += cached_rows) {
      const std::int64_t end = std::min(first + cached_rows, view.rows);
      for (int j = 0; j < view.columns; ++j) {
        for (std::int64_t i = first; i < end; ++i) {
          out[j * stride + i] =
              static_cast<double>(cells[i * view.row_stride + j * view.column_stride]);
        }
      }
    }
  };
  if (view.number == Number::float64) return copy(static_cast<const double*>(view.data));
  if (view.number == Number::float32) return copy(static_cast<const float*>(view.data));
  if (view.number == Number::int64) return copy(static_cast<const std::int64_t*>(view.data));
  copy(static_cast<const std::int32_t*>(view.data));
}

nb::object new_array(int rank, std::int64_t rows, std::int64_t columns, double* data) {
  npy_intp shape[] = {rows, columns};
  return checked(PyArray_New(&PyArray_Type, rank, shape, NPY_FLOAT64, nullptr, data, 0,
                             NPY_ARRAY_FARRAY, nullptr));
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

Blocks::Blocks(const nb::list& arrays) {
  for (const nb::handle array : arrays) {
    views_.push_back(view_of(owners_.emplace_back(readable(array, "the data")), "the data"));
  }
}

Eigen::MatrixXd Blocks::matrix() const {
  Eigen::MatrixXd values(row_count(views_), column_count(views_));
  double* out = values.data();
  for (const Strided& view : views_) {
    copy_cells(view, out, values.rows());
    out += view.columns * values.rows();
  }
  return values;
}

Numbers::Numbers(nb::handle value, const char* name) : owner_(readable(value, name)) {
  Strided view = view_of(owner_, name);
  if (view.rows == 1) view = {view.data, view.number, 1, view.columns, view.column_stride, 0};
  if (view.columns != 1) {
    throw InvalidArgument(
        fmt::format("{} must be a vector, not {} x {}", name, view.rows, view.columns));
  }
  if (view.number != Number::float64 || (view.rows > 1 && view.row_stride != 1)) {
    Output copy(view.rows);
    copy_cells(view, copy.data, 0);
    view.data = copy.data;
    owner_ = std::move(copy.array);
  }
  values_ = std::span(static_cast<const double*>(view.data), view.rows);
}

Eigen::MatrixXd to_matrix(nb::handle value, const char* name) {
  const nb::object array = readable(value, name);
  const Strided view = view_of(array, name);
  Eigen::MatrixXd values(view.rows, view.columns);
  copy_cells(view, values.data(), view.rows);
  return values;
}

std::optional<int> read_only_row(nb::handle value, std::span<double> cells, bool vector_is_row) {
  if (!number_of(value)) return {};
  const int rank = PyArray_NDIM(as_numpy(value));
  if (rank < 1 || rank > 2) return {};
  Strided view = view_of(value, "the row");
  if (rank == 1 && vector_is_row && view.rows <= std::ssize(cells)) {
    view = {view.data, view.number, static_cast<int>(view.rows), 1, 0, view.row_stride};
  }
  if (view.rows != 1 || view.columns > std::ssize(cells)) return {};
  copy_cells(view, cells.data(), 1);
  return view.columns;
}

Output::Output(std::int64_t rows, std::optional<std::int64_t> columns)
    : array(new_array(columns ? 2 : 1, rows, columns.value_or(1), nullptr)),
      data(static_cast<double*>(PyArray_DATA(as_numpy(array)))) {}

nb::object from_vector(const Eigen::Ref<const Eigen::VectorXd>& values) {
  Output out(values.size());
  std::copy_n(values.data(), values.size(), out.data);
  return std::move(out.array);
}

nb::object from_matrix(const Eigen::Ref<const Eigen::MatrixXd>& values) {
  Output out(values.rows(), values.cols());
  for (Eigen::Index j = 0; j < values.cols(); ++j) {
    std::copy_n(values.col(j).data(), values.rows(), out.data + j * values.rows());
  }
  return std::move(out.array);
}

nb::object adopt(Eigen::MatrixXd&& values) {
  if (values.size() == 0) return from_matrix(values);
  auto held = std::make_unique<Eigen::MatrixXd>(std::move(values));
  nb::object array = new_array(2, held->rows(), held->cols(), held->data());
  nb::capsule owner(held.release(),
                    [](void* matrix) noexcept { delete static_cast<Eigen::MatrixXd*>(matrix); });
  if (PyArray_SetBaseObject(as_numpy(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

}  // namespace credent::python
