#include "host/filter/system_file/scope.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <numbers>
#include <utility>

#include "credent/filter/system.hpp"
#include "host/io/cell.hpp"

namespace credent::system_file {

Scope::Scope()
    : symbols_{{"t", {graph_->leaf(Op::value, time_value), equations::mentions_time}},
               {"dt", {graph_->leaf(Op::value, dt_value), equations::mentions_dt}},
               {"pi", {graph_->constant(std::numbers::pi)}}} {}

void Scope::declare(const Entry& name, Symbol symbol, const std::string& prefix) {
  if (!equations::is_name(name.scalar("a name"))) {
    name.fail(fmt::format("{} cannot be a name; use letters, then also digits and underscores",
                          io::quote(name.text)));
  }
  if (!symbols_.emplace(prefix + name.text, symbol).second) {
    name.fail(fmt::format("the name {} is already taken", io::quote(name.text)));
  }
}

Symbol Scope::parse(const Entry& entry, const Usage& usage) {
  const std::string& text = entry.scalar("a number or an equation");
  try {
    const Symbol symbol = equations::parse_equation(*graph_, text, symbols_, usage);
    mentions_ |= symbol.mentions;
    return symbol;
  } catch (const equations::SyntaxError& error) {
    entry.fail_within(error.offset(), error.what());
  } catch (const InvalidArgument& error) {
    entry.fail(error.what());
  }
}

double Scope::number(const Entry& entry) {
  return (*graph_)[parse(entry, constants_only).node].number;
}

double Scope::positive(const Entry& entry) {
  const double value = number(entry);
  if (value <= 0) entry.fail(fmt::format("this must be positive, but is {}", value));
  return value;
}

unsigned Scope::take_mentions() { return std::exchange(mentions_, 0); }

std::string path_of(const Entry& entry) {
  const std::string& name = entry.scalar("the name of a file");
  const std::filesystem::path folder = std::filesystem::path(entry.source->path).parent_path();
  // On its own, "-" would be standard input.
  return name == "-" && folder.empty() ? "./-" : (folder / name).string();
}

}  // namespace credent::system_file
