#pragma once

// Declares and parses the command line. CLI11 stays behind this header, since it takes longer to
// compile than any command does.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/common/words.hpp"

namespace CLI {
class App;
}

namespace credent::cli {

/// Each throws InvalidArgument. Whole numbers may be written like 1e6.
void parse_value(const std::string& text, std::string& value);
void parse_value(const std::string& text, double& value);
void parse_value(const std::string& text, int& value);
void parse_value(const std::string& text, std::int64_t& value);
void parse_value(const std::string& text, std::uint64_t& value);
/// Names between commas. One that holds a comma stands in double quotes.
void parse_value(const std::string& text, std::vector<std::string>& names);

/// Written like 512M, 1.5GB or 2GiB. K, M, G and T are powers of 1000, and with "i" of 1024.
struct ByteCount {
  std::int64_t bytes = 0;
};
void parse_value(const std::string& text, ByteCount& count);

template <class T>
void parse_value(const std::string& text, std::optional<T>& value) {
  parse_value(text, value.emplace());
}

/// The arguments of one command. The variables that they fill must outlive the parse, and their
/// initial values are the defaults.
class Arguments {
 public:
  explicit Arguments(CLI::App& command) : command_(&command) {}

  /// The heading in the help above the options that follow.
  void section(const std::string& title) { section_ = title; }

  void file(const std::string& name, std::string& path, const std::string& help);
  void files(const std::string& name, std::vector<std::string>& paths, const std::string& help,
             bool required = true);
  void flag(const std::string& name, bool& value, const std::string& help);

  /// `usage` is the option's names, a space and a word for its value: "-o,--output FILE". The help
  /// shows the default of a number, unless it ends with one in brackets or is a real 0, for "off".
  void option(const std::string& usage, double& value, const std::string& help);
  template <class T>
  void option(const std::string& usage, T& value, const std::string& help) {
    std::string initial;
    if constexpr (std::is_integral_v<T>) initial = std::to_string(value);
    add(
        usage, [&value](const std::string& text) { parse_value(text, value); }, help, initial);
  }

  template <class T>
  void choice(const std::string& name, T& value, const Choices<T>& choices,
              const std::string& help) {
    std::vector<std::string> words;
    for (const auto& entry : choices) words.push_back(entry.first);
    add_choice(
        name, words, [&value, choices](std::size_t i) { value = choices[i].second; }, help,
        word_for(choices, value));
  }

  /// An option whose text `set` parses, throwing InvalidArgument. `initial` may be empty.
  void add(const std::string& usage, const std::function<void(const std::string&)>& set,
           const std::string& help, const std::string& initial);

 private:
  void add_choice(const std::string& name, const std::vector<std::string>& words,
                  const std::function<void(std::size_t)>& set, const std::string& help,
                  const std::string& initial);

  CLI::App* command_;
  std::string section_ = "Options";
};

class CommandLine {
 public:
  CommandLine(const std::string& description, const std::string& version);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// A name of two words, such as "world replay", is that of a command in a group.
  void add_group(const std::string& name, const std::string& description);
  [[nodiscard]] Arguments add_command(const std::string& name, const std::string& description);

  /// The name of the command to run, or nothing once the help or the version has been printed.
  /// Throws InvalidArgument for bad usage.
  [[nodiscard]] std::optional<std::string> parse(int count, const char* const* words);

 private:
  std::unique_ptr<CLI::App> program_;
};

}  // namespace credent::cli
