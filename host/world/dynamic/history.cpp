#include "host/world/dynamic/history.hpp"

#include <algorithm>
#include <utility>

namespace credent::dynamic {

double History::from(double now) const {
  return kept() ? std::max(dropped_time_, now - settings_.seconds) : now;
}

std::string& History::open_block(double time) {
  const double limit = settings_.megabytes * 1e6;
  const auto block_bytes = static_cast<std::size_t>(std::min(limit / 8, 60'000.0));
  if (blocks_.empty() || blocks_.back().bytes.size() >= block_bytes) {
    if (!blocks_.empty()) closed_bytes_ += blocks_.back().bytes.size();
    std::string bytes;
    while (!blocks_.empty() && (static_cast<double>(closed_bytes_ + block_bytes) > limit ||
                                blocks_.front().last_time < time - settings_.seconds)) {
      dropped_time_ = blocks_.front().last_time;
      closed_bytes_ -= blocks_.front().bytes.size();
      bytes = std::move(blocks_.front().bytes);
      blocks_.pop_front();
    }
    bytes.clear();
    bytes.reserve(block_bytes + 4096);
    blocks_.push_back({time, std::move(bytes)});
  }
  blocks_.back().last_time = time;
  return blocks_.back().bytes;
}

void History::visit_after(double time, const Visitor& visit) const {
  for (const Block& block : blocks_) {
    if (block.last_time <= time) continue;
    for (StateReader entries(block.bytes); !entries.at_end();) {
      const auto when = entries.get<double>();
      const auto kind = entries.get<Kind>();
      const auto id = entries.get<std::int64_t>();
      const std::string_view before = entries.get_text();
      if (when > time) visit(kind, id, before);
    }
  }
}

void History::save(StateWriter& state) const {
  state.put(dropped_time_).put_count(blocks_.size());
  for (const Block& block : blocks_) state.put(block.last_time).put_text(block.bytes);
}

void History::load(StateReader& state) {
  state.get(dropped_time_);
  for (std::size_t left = state.get_count(); left > 0; --left) {
    if (!blocks_.empty()) closed_bytes_ += blocks_.back().bytes.size();
    const auto last_time = state.get<double>();
    blocks_.push_back({last_time, std::string(state.get_text())});
  }
}

}  // namespace credent::dynamic
