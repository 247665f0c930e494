#pragma once

// Python before 3.14 ends a daemon thread that asks for the GIL at exit by unwinding its stack,
// which aborts the process at the first destructor or `noexcept`. These let it sleep instead.

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace credent::python {

namespace nb = nanobind;

[[noreturn]] inline void sleep_until_exit() {
  while (true) pause();
}

/// `call` enters the interpreter, and holds nothing that has a destructor.
template <class Call>
auto enter_python(const Call& call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    sleep_until_exit();
  }
}

/// `function(arguments...)`, for Python code that may hand the GIL on.
template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  PyObject* result = enter_python(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    enter_python([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class WithGil {
 public:
  WithGil() {
    if (Py_IsInitialized() == 0 && gettid() != getpid()) sleep_until_exit();
    state_ = enter_python([] { return PyGILState_Ensure(); });
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace credent::python
