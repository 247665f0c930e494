#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "host/world/dynamic/settings.hpp"
#include "host/world/state_bytes.hpp"

namespace credent::dynamic {

/// What things were before they changed, as far back as the limits allow. The scene at an earlier
/// time is the present one, with each thing replaced by its first entry after that time.
class History {
 public:
  enum class Kind : std::uint8_t { representative, relations, situation };
  using Visitor = std::function<void(Kind kind, std::int64_t id, std::string_view before)>;

  explicit History(const HistorySettings& settings) : settings_(settings) {}

  [[nodiscard]] bool kept() const { return settings_.seconds > 0 && settings_.megabytes > 0; }
  [[nodiscard]] std::size_t bytes() const { return closed_bytes_; }
  /// The earliest time that can be asked for.
  [[nodiscard]] double from(double now) const;

  /// `time` never falls. `write` takes a `StateWriter`.
  template <class Write>
  void add(double time, Kind kind, std::int64_t id, const Write& write) {
    if (!kept()) return;
    std::string& bytes = open_block(time);
    StateWriter state(bytes);
    state.put_all(time, kind, id, std::uint32_t{0});
    const std::size_t start = bytes.size();
    write(state);
    const auto size = static_cast<std::uint32_t>(bytes.size() - start);
    std::memcpy(bytes.data() + start - sizeof size, &size, sizeof size);
  }

  /// In order of time.
  void visit_after(double time, const Visitor& visit) const;

  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  struct Block {
    double last_time = 0;
    std::string bytes;
  };

  std::string& open_block(double time);

  HistorySettings settings_;
  std::deque<Block> blocks_;
  /// Of all blocks but the last.
  std::size_t closed_bytes_ = 0;
  /// Of the latest entry that was dropped.
  double dropped_time_ = -1e300;
};

}  // namespace credent::dynamic
