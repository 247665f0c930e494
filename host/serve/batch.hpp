#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/world.hpp"

namespace credent {

inline constexpr int max_batch_lines = 250'000;

/// The lines of one request, on their way from text to the world. A bad one is rejected alone.
class RecordBatch {
 public:
  struct Line {
    std::int64_t number;
    std::string_view text;
    WorldRecord record;
  };

  /// Parses `text`, which must outlive it. Any thread may do so while `world` changes.
  RecordBatch(const World& world, std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_; }
  /// Those that could be parsed.
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }

  /// What line `index` did, or null if the world rejects it.
  const WorldChanges* apply(World& world, std::size_t index);

  /// What the sender is told once all are applied, as JSON.
  [[nodiscard]] std::string answer(std::int64_t last_event) const;
  /// Whether an answer says that every line was rejected.
  [[nodiscard]] static bool is_refusal(std::string_view answer);
  /// The text with the rejected lines left empty, if there are any.
  [[nodiscard]] std::optional<std::string> accepted_text() const;

 private:
  void reject(std::int64_t line, std::string cause);

  std::string_view text_;
  std::vector<Line> lines_;
  std::int64_t accepted_ = 0;
  std::int64_t observations_ = 0;
  std::int64_t rejected_ = 0;
  /// Of the first rejected lines.
  std::map<std::int64_t, std::string> causes_;
};

[[nodiscard]] bool is_utf8(std::string_view text);
/// At most a few hundred bytes of `message`, as valid UTF-8 whatever it quotes.
[[nodiscard]] std::string fit_for_json(std::string_view message);

}  // namespace credent
