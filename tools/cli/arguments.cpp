#include "tools/cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <sstream>

#include "credent/core/error.hpp"

namespace credent::cli {
namespace {

template <class T>
bool parse_all(const std::string& text, T& value) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end;
}

template <class T>
void parse_whole(const std::string& text, T& value) {
  if (parse_all(text, value)) return;
  double real = 0;
  if (!parse_all(text, real) || real != std::floor(real)) {
    throw InvalidArgument(fmt::format("\"{}\" is not a whole number", text));
  }
  using Limits = std::numeric_limits<T>;
  if (real < Limits::min() || real >= std::ldexp(1.0, Limits::digits)) {
    throw InvalidArgument(fmt::format("{} is too {}", text, real < 0 ? "small" : "large"));
  }
  value = static_cast<T>(real);
}

}  // namespace

void parse_value(const std::string& text, std::string& value) {
  if (text.empty()) throw InvalidArgument("the value is empty");
  value = text;
}

void parse_value(const std::string& text, double& value) {
  if (!parse_all(text, value) || !std::isfinite(value)) {
    throw InvalidArgument(fmt::format("\"{}\" is not a number such as 0.25 or 1e-3", text));
  }
}

void parse_value(const std::string& text, int& value) { parse_whole(text, value); }
void parse_value(const std::string& text, std::int64_t& value) { parse_whole(text, value); }
void parse_value(const std::string& text, std::uint64_t& value) { parse_whole(text, value); }

void parse_value(const std::string& text, std::vector<std::string>& names) {
  std::istringstream list(text + ',');
  while (list.peek() != EOF) {
    std::string name;
    std::string rest;
    if ((list >> std::ws).peek() == '"') list >> std::quoted(name);
    std::getline(list, rest, ',');
    name += rest.substr(0, rest.find_last_not_of(' ') + 1);
    if (!list) throw InvalidArgument("a quote is not closed");
    if (name.empty()) throw InvalidArgument("a name in the list is empty");
    names.push_back(name);
  }
}

void parse_value(const std::string& text, ByteCount& count) {
  std::string rest = text;
  for (char& letter : rest) letter = static_cast<char>(std::toupper(std::uint8_t(letter)));
  std::erase(rest, ' ');
  if (rest.ends_with('B')) rest.pop_back();
  const bool binary = rest.ends_with('I');
  if (binary) rest.pop_back();
  const std::size_t power = rest.empty() ? 0 : std::string_view("KMGT").find(rest.back()) + 1;
  if (power > 0) rest.pop_back();
  double number = 0;
  if (!parse_all(rest, number) || !(number > 0) || std::isinf(number) || (binary && power == 0)) {
    throw InvalidArgument(fmt::format("\"{}\" is not a size such as 500M or 2GiB", text));
  }
  count.bytes = std::llround(std::min(0x1p62, number * std::pow(binary ? 1024 : 1000, power)));
}

void Arguments::file(const std::string& name, std::string& path, const std::string& help) {
  command_->add_option(name, path, help)->type_name("")->required();
}

void Arguments::files(const std::string& name, std::vector<std::string>& paths,
                      const std::string& help, bool required) {
  command_->add_option(name, paths, help)->type_name("")->required(required);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  command_->add_flag(name, value, help)->group(section_);
}

void Arguments::option(const std::string& usage, double& value, const std::string& help) {
  add(
      usage, [&value](const std::string& text) { parse_value(text, value); }, help,
      value == 0 || help.ends_with(']') ? "" : fmt::format("{:g}", value));
}

void Arguments::add(const std::string& usage, const std::function<void(const std::string&)>& set,
                    const std::string& help, const std::string& initial) {
  const std::string names = usage.substr(0, usage.find(' '));
  const auto set_or_explain = [set, names](const std::string& text) {
    try {
      set(text);
    } catch (const InvalidArgument& error) {
      throw CLI::ValidationError(names.substr(0, names.find(',')), error.what());
    }
  };
  command_
      ->add_option_function<std::string>(
          names, set_or_explain, initial.empty() ? help : fmt::format("{} [{}]", help, initial))
      ->type_name(usage.substr(names.size() + 1))
      ->group(section_);
}

void Arguments::add_choice(const std::string& name, const std::vector<std::string>& words,
                           const std::function<void(std::size_t)>& set, const std::string& help,
                           const std::string& initial) {
  const auto set_by_word = [set, words](const std::string& text) {
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) {
      throw InvalidArgument(fmt::format("\"{}\" is not one of {}", text, fmt::join(words, ", ")));
    }
    set(word - words.begin());
  };
  add(fmt::format("{} {}", name, fmt::join(words, "|")), set_by_word, help, initial);
}

CommandLine::CommandLine(const std::string& description, const std::string& version)
    : program_(std::make_unique<CLI::App>(description, "credent")) {
  program_->set_version_flag("--version", version);
  program_->require_subcommand(0, 1);
  program_->get_formatter()->label("SUBCOMMAND", "COMMAND");
  program_->get_formatter()->label("REQUIRED", "");
}

CommandLine::~CommandLine() = default;

Arguments CommandLine::add_command(const std::string& name, const std::string& description) {
  const std::size_t space = name.find(' ');
  CLI::App* parent = program_.get();
  if (space != std::string::npos) parent = program_->get_subcommand(name.substr(0, space));
  return Arguments(*parent->add_subcommand(name.substr(space + 1), description)->group("Commands"));
}

void CommandLine::add_group(const std::string& name, const std::string& description) {
  program_->add_subcommand(name, description)->group("Commands")->require_subcommand(0, 1);
}

std::optional<std::string> CommandLine::parse(int count, const char* const* words) {
  std::string problem;
  try {
    program_->parse(count, words);
  } catch (const CLI::Success& request) {
    program_->exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  std::string name;
  const CLI::App* chosen = program_.get();
  while (!chosen->get_subcommands().empty()) {
    chosen = chosen->get_subcommands()[0];
    name += chosen->get_name() + " ";
  }
  if (problem.empty()) {
    const bool is_group = !chosen->get_subcommands([](const CLI::App*) { return true; }).empty();
    if (!is_group) return name.substr(0, name.size() - 1);
    problem = "name a command";
  }
  throw InvalidArgument(fmt::format("{}; see credent {}--help", problem, name));
}

}  // namespace credent::cli
