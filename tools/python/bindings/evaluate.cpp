// Mixtures at rows, which lie on the host or on a GPU.

#include <fmt/core.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "kernels/cuda/plugin_device.hpp"
#include "tools/common/job_sizes.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/learn.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

/// Beyond this, the kernel's lanes make up for its launch.
constexpr int most_components = 4096;

/// None unless `x`, and `y` if the model has inputs, are plain arrays of one ordinary row.
nb::object score_only_row(const HeldModel& self, nb::handle x, nb::handle y, bool vector_is_row) {
  std::array<double, max_dimension> cells;
  const std::optional<int> first = read_only_row(x, cells, vector_is_row);
  if (!first || self.model().mixture.size() > most_components) return nb::none();
  std::optional<int> second = 0;
  if (!y.is_none()) {
    if (*first != std::ssize(self.model().given)) return nb::none();
    second = read_only_row(y, std::span(cells).subspan(*first));
  }
  if (!second) return nb::none();
  const std::optional<double> score =
      self.scorer().log_density(std::span(cells).first(*first + *second));
  if (!score) return nb::none();
  Output out(1);
  *out.data = *score;
  return std::move(out.array);
}

/// The same for the mean of the outputs.
nb::object predict_only_row(const HeldModel& self, nb::handle x) {
  std::array<double, max_dimension> cells;
  const std::optional<int> count = read_only_row(x, cells);
  if (!count || self.model().mixture.size() > most_components) return nb::none();
  const int outputs = self.conditional().outputs();
  Output out = outputs == 1 ? Output(1) : Output(1, outputs);
  if (!self.scorer().predict(std::span(cells).first(*count), std::span(out.data, outputs))) {
    return nb::none();
  }
  return std::move(out.array);
}

/// The same for the likeliest component.
nb::object label_only_row(const HeldModel& self, nb::handle x) {
  constexpr int most_scorers = 256;
  std::array<double, max_dimension> cells;
  const std::optional<int> count = read_only_row(x, cells);
  const GaussianMixture& mixture = self.model().mixture;
  if (!count || mixture.size() > most_scorers) return nb::none();
  const std::vector<RowScorer>& scorers = self.component_scorers();
  int best = 0;
  double highest = -std::numeric_limits<double>::infinity();
  for (int k = 0; k < mixture.size(); ++k) {
    const std::optional<double> score = scorers[k].log_density(std::span(cells).first(*count));
    if (!score) return nb::none();
    if (const double term = *score + mixture.log_weights()[k]; term > highest) {
      highest = term;
      best = k;
    }
  }
  return nb::int_(best);
}

Workload work_at(const Blocks& blocks, const HeldModel& self) {
  return evaluation_work(static_cast<double>(row_count(blocks.rows())), self.model().mixture);
}

nb::object score_rows(const HeldModel& self, const nb::list& arrays, nb::handle word) {
  const Blocks blocks(arrays);
  const auto precision = parsed<Precision>("precision", word);
  const ConditionalMixture& model = self.conditional();
  Output out(row_count(blocks.rows()));
  Engine(work_at(blocks, self)).run([&](Context& context) {
    if (precision != Precision::float32 && context.device_kind() == "cpu" &&
        write_log_density(context, model, blocks.rows(), out.data)) {
      return;
    }
    std::ranges::copy(log_density(context, model, blocks.matrix(), precision), out.data);
  });
  return std::move(out.array);
}

nb::list predict_rows(const HeldModel& self, const nb::list& arrays, const nb::dict& given) {
  PredictOptions options;
  Options(given).read("quantiles", options.quantiles).read("modes", options.modes).finish();
  const Blocks blocks(arrays);
  const ConditionalMixture& model = self.conditional();
  nb::list outputs;
  for (const Prediction& one : Engine(work_at(blocks, self)).compute([&](Context& context) {
         return predict(context, model, blocks.matrix(), options);
       })) {
    outputs.append(nb::make_tuple(one.mean, one.deviation, one.quantiles, one.modes));
  }
  return outputs;
}

/// `work(context, rows)` gives a matrix.
template <class Work>
nb::object map_rows(const HeldModel& self, const nb::list& arrays, const Work& work) {
  const Blocks blocks(arrays);
  return adopt(Engine(work_at(blocks, self)).compute([&](Context& context) -> Eigen::MatrixXd {
    return work(context, blocks.matrix());
  }));
}

SampleOptions seeded(nb::handle seed) { return {.seed = parsed<std::uint64_t>("seed", seed)}; }

using Tensor = nb::ndarray<nb::ro>;

kernels::Strided view_on_gpu(const Tensor& tensor) {
  if (tensor.device_id() != 0) {
    throw InvalidArgument(fmt::format(
        "the array is on GPU {}, but credent uses the first; choose it with CUDA_VISIBLE_DEVICES",
        tensor.device_id()));
  }
  if (tensor.ndim() < 1 || tensor.ndim() > 2 ||
      (tensor.ndim() == 2 && tensor.shape(1) > max_dimension)) {
    throw InvalidArgument(fmt::format(
        "an array on a GPU must be a vector, or a matrix of up to {} columns", max_dimension));
  }
  // In the order of `kernels::Number`.
  const std::array types{nb::dtype<double>(), nb::dtype<float>(), nb::dtype<std::int64_t>(),
                         nb::dtype<std::int32_t>()};
  const auto number = std::ranges::find(types, tensor.dtype()) - types.begin();
  if (number == std::ssize(types)) {
    throw InvalidArgument("an array on a GPU must hold float32, float64, int32 or int64");
  }
  // A misaligned load would end all work on the GPU, also that of the array's own library.
  if (reinterpret_cast<std::uintptr_t>(tensor.data()) % tensor.itemsize() != 0) {
    throw InvalidArgument("the array on the GPU is not aligned to its numbers; copy it");
  }
  const bool matrix = tensor.ndim() == 2;
  return {tensor.data(),
          static_cast<kernels::Number>(number),
          matrix ? static_cast<int>(tensor.shape(1)) : 1,
          static_cast<std::int64_t>(tensor.shape(0)),
          tensor.stride(0),
          matrix ? tensor.stride(1) : 0};
}

std::vector<kernels::Strided> views_on_gpu(const std::vector<Tensor>& tensors) {
  std::vector<kernels::Strided> views(tensors.size());
  std::ranges::transform(tensors, views.begin(), view_on_gpu);
  return views;
}

/// The GPU, for arrays that come and go by DLPack. Each call has finished on it when it returns.
class Gpu {
 public:
  /// What the arrays' producer must make wait for its own work.
  std::uintptr_t stream() {
    return engine_->compute([](Context& context) {
      void* handle = nullptr;
      void** const target = &handle;
      const auto keep = [](void* own, const void* args) {
        **static_cast<void** const*>(args) = own;
        return 0;
      };
      dynamic_cast<kernels::PluginDevice&>(context.device()).run_external(keep, &target);
      return reinterpret_cast<std::uintptr_t>(handle);
    });
  }

  nb::object to_host(const std::vector<Tensor>& tensors) {
    const auto views = views_on_gpu(tensors);
    return adopt(engine_->compute([&](Context& context) { return download(context, views); }));
  }

  nb::object from_host(nb::handle values) {
    const Numbers numbers(values, "the values");
    return result(numbers.vector().size(), [&](Context& context, double* out) {
      context.device().copy_in(out, numbers.span().data(), numbers.span().size_bytes());
      return true;
    });
  }

  nb::object score(const HeldModel& held, const std::vector<Tensor>& tensors) {
    const auto views = views_on_gpu(tensors);
    const ConditionalMixture& model = held.conditional();
    return result(row_count(views), [&](Context& context, double* out) {
      return write_log_density(context, model, views, out);
    });
  }

  nb::object means(const HeldModel& held, const std::vector<Tensor>& tensors) {
    const auto views = views_on_gpu(tensors);
    const ConditionalMixture& model = held.conditional();
    return result(row_count(views) * model.outputs(), [&](Context& context, double* out) {
      return write_means(context, model, views, out);
    });
  }

  nb::object fit(const std::vector<Tensor>& tensors, const nb::dict& options) {
    return fit_foreign(*engine_, views_on_gpu(tensors), options);
  }

 private:
  struct Memory {
    std::shared_ptr<Engine> engine;
    kernels::Buffer<double> buffer;
  };

  /// A vector on the GPU, or None if `write` gives up.
  nb::object result(std::size_t size, const std::function<bool(Context&, double*)>& write) {
    std::unique_ptr<Memory> memory;
    const bool written = engine_->compute([&](Context& context) {
      memory = std::make_unique<Memory>(
          Memory{engine_, {context.device(), std::max<std::size_t>(size, 1)}});
      const bool regular = write(context, memory->buffer.data());
      context.device().synchronise();
      return regular;
    });
    if (!written) return nb::none();
    double* data = memory->buffer.data();
    const nb::capsule owner(memory.release(),
                            [](void* own) noexcept { delete static_cast<Memory*>(own); });
    return nb::cast(nb::ndarray<nb::array_api, double, nb::device::cuda>(data, {size}, owner));
  }

  std::shared_ptr<Engine> engine_ = std::make_shared<Engine>(Workload(), DeviceChoice::cuda);
};

}  // namespace

void bind_evaluate(nb::module_& module) {
  using Self = const HeldModel&;
  using Rows = const Eigen::MatrixXd&;
  module.def("score_only_row", score_only_row, nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg());
  module.def("predict_only_row", predict_only_row, nb::arg(), nb::arg().none());
  module.def("label_only_row", label_only_row, nb::arg(), nb::arg().none());
  module.def("log_density", score_rows, nb::arg(), nb::arg(), nb::arg().none());
  module.def("predict", predict_rows);
  module.def("cumulative", [](Self self, const nb::list& arrays) {
    const ConditionalMixture& model = self.conditional();
    return map_rows(self, arrays,
                    [&](Context& context, Rows rows) { return cumulative(context, model, rows); });
  });
  module.def("likeliest_components", [](Self self, const nb::list& arrays) {
    return map_rows(self, arrays, [&](Context& context, Rows rows) -> Eigen::MatrixXd {
      const std::vector<int> best = likeliest_components(context, self.model().mixture, rows);
      return Eigen::VectorXi::Map(best.data(), std::ssize(best)).cast<double>();
    });
  });
  module.def(
      "sample",
      [](Self self, nb::handle rows, nb::handle seed) {
        const GaussianMixture& density = self.density("a sample without inputs");
        const auto count = parsed<std::int64_t>("the number of draws", rows);
        const SampleOptions options = seeded(seed);
        return adopt(Engine().compute(
            [&](Context& context) { return sample(context, density, count, options); }));
      },
      nb::arg(), nb::arg().none(), nb::arg().none());
  module.def(
      "complete",
      [](Self self, const nb::list& arrays, nb::handle seed) {
        const SampleOptions options = seeded(seed);
        const ConditionalMixture& model = self.conditional();
        return map_rows(self, arrays, [&](Context& context, Rows rows) {
          return complete(context, model, rows, options);
        });
      },
      nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Gpu>(module, "Gpu")
      .def(nb::init<>())
      .def("stream", &Gpu::stream)
      .def("to_host", &Gpu::to_host)
      .def("from_host", &Gpu::from_host)
      .def("log_density", &Gpu::score)
      .def("fit", &Gpu::fit)
      .def("means", &Gpu::means);
}

}  // namespace credent::python
