#pragma once

// Reads Python's values into the library's options. A value that does not fit throws
// InvalidArgument with the option's name.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "credent/mixture/weak_options.hpp"
#include "tools/common/words.hpp"
#include "tools/python/bindings/arrays.hpp"

namespace credent::python {

void parse(const char* name, nb::handle given, bool& value);
/// Whole numbers may be written like 1e6.
void parse(const char* name, nb::handle given, int& value);
void parse(const char* name, nb::handle given, std::int64_t& value);
void parse(const char* name, nb::handle given, std::uint64_t& value);
void parse(const char* name, nb::handle given, double& value);
/// Text or a path.
void parse(const char* name, nb::handle given, std::string& value);
void parse(const char* name, nb::handle given, Eigen::VectorXd& value);
void parse(const char* name, nb::handle given, Eigen::MatrixXd& value);
inline void parse(const char* /*name*/, nb::handle given, nb::object& value) {
  value = nb::borrow(given);
}

/// The position of the given word, which may have an underscore for a hyphen.
[[nodiscard]] std::size_t find_word(const char* name, nb::handle given,
                                    const std::vector<std::string>& words);

template <class T, std::enable_if_t<std::is_enum_v<T>, int> = 0>
void parse(const char* name, nb::handle given, T& value) {
  const Choices<T> choices = words_of<T>();
  std::vector<std::string> words(choices.size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = choices[i].first;
  value = choices[find_word(name, given, words)].second;
}

/// One value, or the items of several.
[[nodiscard]] nb::list items_of(nb::handle given);

template <class T>
void parse(const char* name, nb::handle given, std::vector<T>& values) {
  values.clear();
  for (const nb::handle item : items_of(given)) parse(name, item, values.emplace_back());
}

template <class T>
void parse(const char* name, nb::handle given, std::optional<T>& value) {
  parse(name, given, value.emplace());
}

template <class T>
[[nodiscard]] T parsed(const char* name, nb::handle given) {
  T value{};
  parse(name, given, value);
  return value;
}

/// Keyword arguments. One that is absent or None leaves the library's default.
class Options {
 public:
  explicit Options(nb::dict given) : given_(std::move(given)) {}

  /// Null for the default.
  [[nodiscard]] nb::handle take(const char* name);

  template <class T>
  Options& read(const char* name, T& value) {
    if (const nb::handle given = take(name)) parse(name, given, value);
    return *this;
  }
  Options& read(WeakOptions& weak);

  /// How many keywords were asked for so far.
  [[nodiscard]] std::size_t asked() const { return known_.size(); }
  /// The first that was given of those asked for since `asked` was `from`; empty if none was.
  [[nodiscard]] std::string first_given(std::size_t from) const;

  /// Throws if a keyword was not asked for.
  void finish() const;

 private:
  [[nodiscard]] nb::handle find(const char* name) const;

  nb::dict given_;
  std::vector<std::string> known_;
};

/// The fields of a result, for the Python class that holds them.
class Fields {
 public:
  template <class T>
  Fields& set(const char* name, const T& value) {
    fields_[name] = value;
    return *this;
  }
  [[nodiscard]] nb::dict done() const { return fields_; }

 private:
  nb::dict fields_;
};

}  // namespace credent::python
