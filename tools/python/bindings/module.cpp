#include "tools/python/bindings/module.hpp"

#include <algorithm>
#include <string>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {
namespace {

/// The library's advice names options as the program does: " --max-labels" becomes " max_labels=".
std::string with_keywords(std::string message) {
  for (std::size_t at = 0; (at = message.find(" --", at)) != std::string::npos; ++at) {
    const std::size_t end =
        std::min(message.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at + 3), message.size());
    std::string name = message.substr(at + 3, end - at - 3);
    const bool quoted = std::count(message.data(), message.data() + at, '"') % 2 == 1;
    // Python has no keywords for the layout of a text file.
    if (quoted || name.empty() || name == "header" || name == "decimal") continue;
    std::ranges::replace(name, '-', '_');
    message.replace(at + 1, end - at - 1, name + '=');
  }
  return message;
}

/// A message may quote a file in any encoding.
void raise_as(PyObject* type, const Error& error) {
  const std::string text = with_keywords(error.what());
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& exception, void* device_error) {
  try {
    std::rethrow_exception(exception);
  } catch (const InvalidArgument& error) {
    raise_as(PyExc_ValueError, error);
  } catch (const DeviceError& error) {
    raise_as(static_cast<PyObject*>(device_error), error);
  } catch (const Error& error) {
    raise_as(PyExc_RuntimeError, error);
  }
}

void bind_basics(nb::module_& module) {
  PyObject* device_error = PyErr_NewExceptionWithDoc(
      "credent.DeviceError", "A device cannot be opened, ran out of memory or failed.",
      PyExc_RuntimeError, nullptr);
  module.attr("DeviceError") = nb::handle(device_error);
  nb::register_exception_translator(translate, device_error);
  module.attr("version") = CREDENT_VERSION;
  module.attr("settings") = current_settings();
  module.def("devices", [] {
    nb::list devices;
    for (const DeviceInfo& one : list_devices()) {
      devices.append(nb::make_tuple(one.kind, one.name, one.problem));
    }
    return devices;
  });
  module.def("with_keywords", with_keywords);
  module.def("default_names", default_column_names);
  module.def("match_columns",
             [](const std::vector<std::string>& columns, const std::vector<std::string>& wanted,
                const std::string& source,
                bool by_position) { return match_columns(columns, wanted, source, by_position); });
}

}  // namespace
}  // namespace credent::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace credent::python;
  // Threads that outlive the interpreter may still hold objects.
  nb::set_leak_warnings(false);
  import_numpy();
  bind_basics(module);
  bind_mixture(module);
  bind_evaluate(module);
  bind_beliefs(module);
  bind_concepts(module);
  bind_world(module);
  bind_learn(module);
  bind_network(module);
  bind_network_tables(module);
  bind_recognizers(module);
  bind_plot(module);
  bind_kalman(module);
  bind_filter(module);
  bind_filter_table(module);
  bind_localize(module);
  bind_track(module);
}
