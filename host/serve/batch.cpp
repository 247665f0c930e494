#include "host/serve/batch.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <new>
#include <utility>

#include "credent/core/error.hpp"
#include "host/world/json.hpp"

namespace credent {

RecordBatch::RecordBatch(const World& world, std::string_view text) : text_(text) {
  lines_.reserve(std::min<std::size_t>(std::count(text.begin(), text.end(), '\n') + 1, 4096));
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    try {
      lines_.push_back({number, line, world.parse(line)});
    } catch (const InvalidArgument& error) {
      reject(number, error.what());
    }
  }
}

const WorldChanges* RecordBatch::apply(World& world, std::size_t index) {
  Line& line = lines_[index];
  try {
    const WorldChanges& changes = world.apply(line.record);
    ++accepted_;
    if (const auto* scan = std::get_if<ScanRecord>(&line.record.content)) {
      observations_ += std::ssize(scan->detections);
    }
    return &changes;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    // Whatever the cause. The line is stored already, and would otherwise end every restart too.
    line.text = {};
    reject(line.number, error.what());
    return nullptr;
  }
}

void RecordBatch::reject(std::int64_t line, std::string cause) {
  constexpr std::size_t most_listed = 100;
  ++rejected_;
  causes_.emplace(line, std::move(cause));
  if (causes_.size() > most_listed) causes_.erase(std::prev(causes_.end()));
}

std::string RecordBatch::answer(std::int64_t last_event) const {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  if (accepted_ == 0 && rejected_ > 0) {
    const auto& [line, cause] = *causes_.begin();
    json.field("error", fit_for_json(fmt::format("line {}: {}", line, cause)));
  }
  json.field("accepted", accepted_).field("observations", observations_);
  json.field("rejected", rejected_).key("errors").begin_array();
  for (const auto& [line, cause] : causes_) {
    json.begin_object().field("line", line).field("error", fit_for_json(cause)).end_object();
  }
  json.end_array().field("last_event", last_event).end_object();
  return text;
}

bool RecordBatch::is_refusal(std::string_view answer) { return answer.starts_with("{\"error\""); }

std::optional<std::string> RecordBatch::accepted_text() const {
  if (rejected_ == 0) return std::nullopt;
  std::string text;
  std::int64_t number = 1;
  for (const Line& line : lines_) {
    text.append(line.number - std::exchange(number, line.number), '\n').append(line.text);
  }
  return text;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string fit_for_json(std::string_view message) {
  constexpr std::size_t most_bytes = 500;
  std::string text;
  while (!message.empty() && text.size() < most_bytes) {
    std::size_t length = 1;
    while (length < message.size() && (message[length] & 0xC0) == 0x80) ++length;
    const std::string_view letter = message.substr(0, length);
    text += is_utf8(letter) ? letter : "\uFFFD";
    message.remove_prefix(length);
  }
  return message.empty() ? text : text + "...";
}

}  // namespace credent
