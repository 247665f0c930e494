#include "tools/python/bindings/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"

namespace credent::python {
namespace {

[[noreturn]] void refuse(const char* name, nb::handle given, std::string_view wanted) {
  PyErr_Clear();
  throw InvalidArgument(
      fmt::format("{} must be {}, not {:.80}", name, wanted, nb::repr(given).c_str()));
}

template <class T>
void parse_whole(const char* name, nb::handle given, T& value) {
  double real = 0;
  const bool is_real = PyFloat_Check(given.ptr()) && nb::try_cast(given, real);
  const nb::object whole =
      nb::steal(is_real && real == std::floor(real) ? PyNumber_Long(given.ptr())
                                                    : PyNumber_Index(given.ptr()));
  if (!whole.is_valid()) refuse(name, given, "a whole number");
  if (nb::try_cast(whole, value)) return;
  refuse(name, given, std::is_signed_v<T> ? "a smaller number" : "from 0 to 2^64 - 1");
}

}  // namespace

void parse(const char* name, nb::handle given, bool& value) {
  double number = 0;
  if (!nb::try_cast(given, number) || (number != 0 && number != 1)) {
    refuse(name, given, "True or False");
  }
  value = number == 1;
}

void parse(const char* name, nb::handle given, int& value) { parse_whole(name, given, value); }

void parse(const char* name, nb::handle given, std::int64_t& value) {
  parse_whole(name, given, value);
}

void parse(const char* name, nb::handle given, std::uint64_t& value) {
  parse_whole(name, given, value);
}

void parse(const char* name, nb::handle given, double& value) {
  if (!nb::try_cast(given, value)) refuse(name, given, "a number");
}

void parse(const char* name, nb::handle given, std::string& value) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(given.ptr(), &encoded) == 0) refuse(name, given, "text");
  value = nb::steal<nb::bytes>(encoded).c_str();
}

void parse(const char* name, nb::handle given, Eigen::VectorXd& value) {
  value = Numbers(given, name).vector();
}

void parse(const char* name, nb::handle given, Eigen::MatrixXd& value) {
  value = to_matrix(given, name);
}

std::size_t find_word(const char* name, nb::handle given, const std::vector<std::string>& words) {
  std::string word;
  if (nb::try_cast(given, word)) std::ranges::replace(word, '_', '-');
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) refuse(name, given, fmt::format("one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

nb::list items_of(nb::handle given) {
  if (!nb::isinstance<nb::str>(given) && nb::isinstance<nb::iterable>(given)) {
    return nb::list(given);
  }
  nb::list one;
  one.append(given);
  return one;
}

nb::handle Options::take(const char* name) { return find(known_.emplace_back(name).c_str()); }

std::string Options::first_given(std::size_t from) const {
  for (std::size_t i = from; i < known_.size(); ++i) {
    if (find(known_[i].c_str())) return known_[i];
  }
  return {};
}

nb::handle Options::find(const char* name) const {
  const nb::handle given = PyDict_GetItemString(given_.ptr(), name);
  return given.is_valid() && !given.is_none() ? given : nb::handle();
}

Options& Options::read(WeakOptions& weak) {
  return read("blur", weak.blur)
      .read("window_mean", weak.window_mean)
      .read("window_variance", weak.window_variance);
}

void Options::finish() const {
  for (const auto& [key, value] : given_) {
    const std::string name = nb::str(key).c_str();
    if (std::ranges::count(known_, name) > 0) continue;
    throw InvalidArgument(
        fmt::format("there is no option {}; choose from {}", name, fmt::join(known_, ", ")));
  }
}

}  // namespace credent::python
