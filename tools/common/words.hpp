#pragma once

// The words for the values of options, which the program and the Python package share.

#include <string>
#include <utility>
#include <vector>

namespace credent {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

/// Of each enumeration that words.cpp lists.
template <class T>
[[nodiscard]] Choices<T> words_of();

/// Empty if `value` has no word.
template <class T>
[[nodiscard]] std::string word_for(const Choices<T>& choices, const T& value) {
  for (const auto& [word, meaning] : choices) {
    if (meaning == value) return word;
  }
  return {};
}

template <class T>
[[nodiscard]] std::string word_for(T value) {
  return word_for(words_of<T>(), value);
}

}  // namespace credent
