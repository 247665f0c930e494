#include "tools/python/bindings/plain_values.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <string>

#include "host/world/json.hpp"

namespace credent::python {
namespace {

nb::object owned_or_throw(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

std::optional<std::string_view> text_in(PyObject* value) {
  if (!PyUnicode_Check(value)) return std::nullopt;
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value, &size);
  if (text != nullptr) return std::string_view(text, size);
  PyErr_Clear();
  return std::nullopt;
}

bool write_plain(JsonWriter& json, const nb::object& held, int depth) {
  PyObject* value = held.ptr();
  if (depth > JsonParser::max_depth) return false;
  if (PyFloat_Check(value)) {
    json.value(PyFloat_AS_DOUBLE(value));
    return std::isfinite(PyFloat_AS_DOUBLE(value));
  }
  if (const auto text = text_in(value)) {
    json.value(*text);
  } else if (value == Py_None) {
    json.null();
  } else if (PyBool_Check(value)) {
    json.value(value == Py_True);
  } else if (PyLong_CheckExact(value)) {
    int overflow = 0;
    json.value(PyLong_AsLongLongAndOverflow(value, &overflow));
    return overflow == 0;
  } else if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
    json.begin_array();
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(value); ++i) {
      if (!write_plain(json, nb::borrow(PySequence_Fast_GET_ITEM(value, i)), depth + 1))
        return false;
    }
    json.end_array();
  } else if (PyDict_CheckExact(value)) {
    json.begin_object();
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t place = 0; PyDict_Next(value, &place, &key, &item) != 0;) {
      const auto name = text_in(key);
      if (!name || !write_plain(json.key(*name), nb::borrow(item), depth + 1)) return false;
    }
    json.end_object();
  } else {
    const nb::object to_list = nb::getattr(held, shared_text("tolist"), nb::none());
    return !to_list.is_none() && write_plain(json, to_list(), depth + 1);
  }
  return true;
}

}  // namespace

nb::object shared_text(std::string_view text) {
  struct Kept {
    std::string text;
    PyObject* object = nullptr;
  };
  // Never freed, since Python is gone by then.
  static auto& recent = *new std::array<Kept, 1024>;
  Kept& kept = recent[std::hash<std::string_view>()(text) % recent.size()];
  if (kept.object == nullptr || kept.text != text) {
    nb::object made =
        owned_or_throw(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
    kept.text = text;
    Py_XSETREF(kept.object, made.release().ptr());
  }
  return nb::borrow(kept.object);
}

ValueWriter& ValueWriter::key(std::string_view name) {
  key_ = shared_text(name);
  return *this;
}

ValueWriter& ValueWriter::value(double number) {
  return std::isfinite(number) ? add(owned_or_throw(PyFloat_FromDouble(number))) : null();
}

ValueWriter& ValueWriter::value(std::span<const double> numbers) {
  begin_array();
  for (const double number : numbers) value(number);
  return end_array();
}

ValueWriter& ValueWriter::add(nb::handle item) {
  if (open_.empty()) {
    whole_ = nb::borrow(item);
    return *this;
  }
  PyObject* container = open_.back().ptr();
  if ((PyList_Check(container) ? PyList_Append(container, item.ptr())
                               : PyDict_SetItem(container, key_.ptr(), item.ptr())) != 0) {
    throw nb::python_error();
  }
  return *this;
}

ValueWriter& ValueWriter::open(nb::handle container) {
  add(container).open_.push_back(container);
  return *this;
}

ValueWriter& ValueWriter::close() {
  open_.pop_back();
  return *this;
}

nb::object plain_json(nb::handle value) {
  std::string text;
  text.reserve(256);
  JsonWriter json(text);
  if (!write_plain(json, nb::borrow(value), 0)) return nb::none();
  return nb::str(text.data(), text.size());
}

}  // namespace credent::python
