#include "host/world/dynamic/hypothesis.hpp"

#include <algorithm>

#include "host/world/belief/formats.hpp"
#include "host/world/concepts/formats.hpp"

namespace credent::dynamic {
namespace {

template <class Self, class Visit>
void each_scalar(Self& h, const Visit& visit) {
  visit(h.id, h.status, h.mobile, h.last_missed, h.motion_rule, h.passed_over, h.existence,
        h.existence_time, h.half_life, h.aging_rate, h.first_seen, h.last_seen, h.observations,
        h.announced, h.recorded, h.listed_seen, h.listed_elusive, h.next_match, h.matched_revision,
        h.apart[0], h.apart[1], h.apart[2], h.apart[3], h.first_scan, h.last_scan);
}

bool seen_together(const Hypothesis& a, const Hypothesis& b) {
  const auto saw_b = [&](std::int64_t scan) { return scan == b.first_scan || scan == b.last_scan; };
  return (a.last_scan != 0 && (saw_b(a.first_scan) || saw_b(a.last_scan))) ||
         std::ranges::count(a.apart, b.id) > 0 || std::ranges::count(b.apart, a.id) > 0;
}

}  // namespace

bool may_be_one(const Hypothesis& a, const Hypothesis& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  return a.id != b.id && !differ(a.entity, b.entity) && !differ(a.label, b.label) &&
         !differ(a.declared_type, b.declared_type) && !seen_together(a, b);
}

double Hypothesis::seen_at(std::string_view attribute) const {
  const auto found = seen_earlier.find(attribute);
  return found != seen_earlier.end() ? found->second : last_seen;
}

void Hypothesis::set_seen_at(const std::string& attribute, double time, double latest) {
  if (time < latest) {
    seen_earlier[attribute] = time;
  } else {
    seen_earlier.erase(attribute);
  }
}

void Hypothesis::save(StateWriter& state) const {
  each_scalar(*this, [&](auto... values) { state.put_all(values...); });
  motion.save(state);
  save_attributes(state, attributes);
  state.put_count(seen_earlier.size());
  for (const auto& [name, time] : seen_earlier) state.put_text(name).put(time);
  const bool plain = entity.empty() && label.empty() && declared_type.empty() && type.empty() &&
                     spread.blank() && intention.blank() && match == Match();
  state.put(plain);
  if (plain) return;
  state.put_text(entity).put_text(label).put_text(declared_type).put_text(type);
  save_belief(state, spread);
  save_belief(state, intention);
  credent::save(state, match);
}

void Hypothesis::load(StateReader& state) {
  each_scalar(*this, [&](auto&... values) { (state.get(values), ...); });
  StateReader::require(status <= RepresentativeStatus::needs_reconfirmation);
  motion.load(state);
  attributes = load_attributes(state);
  for (std::size_t left = state.get_count(); left > 0; --left) {
    double& time = seen_earlier[std::string(state.get_text())];
    state.get(time);
  }
  if (state.get<bool>()) return;
  for (std::string* text : {&entity, &label, &declared_type, &type}) *text = state.get_text();
  spread = load_belief(state);
  intention = load_belief(state);
  match = load_match(state);
}

}  // namespace credent::dynamic
