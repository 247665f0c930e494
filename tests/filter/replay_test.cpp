#include "credent/filter/replay.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/support/rejection.hpp"

namespace credent {
namespace {

struct Costs {
  std::int64_t applied = 0;
  std::int64_t copied = 0;
};

/// Depends on every event and on their order.
struct Digest {
  explicit Digest(Costs& counted) : costs(&counted) {}
  Digest(const Digest& other) : value(other.value), costs(other.costs) { ++costs->copied; }
  Digest(Digest&&) = default;
  Digest& operator=(const Digest& other) { return *this = Digest(other); }
  Digest& operator=(Digest&&) = default;
  ~Digest() = default;

  std::uint64_t value = 1;
  Costs* costs;
};

void digest(Digest& state, int event) {
  if (event < 0) throw InvalidArgument("a bad event");
  state.value = state.value * 6364136223846793005U + event;
  ++state.costs->applied;
}

class Replaying : public testing::Test {
 protected:
  /// Of the events with these times, each being its position.
  static std::uint64_t in_order(const std::vector<double>& times) {
    std::vector<int> events(times.size());
    for (int i = 0; i < std::ssize(events); ++i) events[i] = i;
    std::ranges::stable_sort(events, {}, [&](int event) { return times[event]; });
    Costs costs;
    Digest state(costs);
    for (const int event : events) digest(state, event);
    return state.value;
  }

  Replay<Digest, int> make(const ReplayOptions& options) { return {Digest(costs_), options}; }

  Costs costs_;
};

TEST_F(Replaying, EqualsTheOrderOfTimeAfterEveryEventWithTiesAndABoundedHistory) {
  std::mt19937 random(1);
  auto replay = make({.horizon = 30});
  std::vector<double> times;
  for (int event = 0; event < 1500; ++event) {
    const int time = event / 2 - (random() % 4 == 0 ? static_cast<int>(random() % 31) : 0);
    times.push_back(time);
    ASSERT_NE(replay.push(time, event, digest), Arrival::too_late);
    ASSERT_EQ(replay.state().value, in_order(times));
    ASSERT_LE(replay.kept_events(), 2 * 62 + 128);
  }
}

TEST_F(Replaying, TakesADelayOfExactlyTheHorizonAndRefusesMore) {
  auto replay = make({.horizon = 0.3});
  EXPECT_EQ(replay.push(1248446188.4, 0, digest), Arrival::in_order);
  EXPECT_EQ(replay.push(1248446188.1, 1, digest), Arrival::replayed);
  EXPECT_EQ(replay.push(1248446188.099, 2, digest), Arrival::too_late);
  EXPECT_EQ(replay.state().value, in_order({2, 1}));
}

TEST_F(Replaying, CostsNothingWithoutAHorizon) {
  auto replay = make({});
  for (const double time : {1, 2, 2}) EXPECT_EQ(replay.push(time, 0, digest), Arrival::in_order);
  EXPECT_EQ(replay.push(1.5, 0, digest), Arrival::too_late);
  EXPECT_EQ(replay.kept_events(), 0);
  EXPECT_EQ(costs_.copied, 0);
}

TEST_F(Replaying, SeldomCopiesTheStateWhileNothingIsLate) {
  auto replay = make({.horizon = 5});
  for (int event = 0; event < 10'000; ++event) replay.push(event, event, digest);
  EXPECT_EQ(costs_.applied, 10'000);
  EXPECT_LE(costs_.copied, 100);
}

TEST_F(Replaying, PaysForTheDelayAndNotForTheHorizon) {
  auto replay = make({.horizon = 1e9});
  for (int event = 0; event < 10'000; ++event) replay.push(event - event % 2 * 10, event, digest);
  // Each of 5,000 late events has to pass five others.
  EXPECT_LE(costs_.applied, 10'000 + 5'000 * 5 * 3);
}

TEST_F(Replaying, ForgetsPastTheLimitOfEvents) {
  auto replay = make({.horizon = 1e9, .max_events = 1000});
  for (int event = 0; event < 20'000; ++event) {
    replay.push(event, event, digest);
    ASSERT_LE(replay.kept_events(), 2 * 1000 + 128);
  }
  EXPECT_EQ(replay.push(19'000, 0, digest), Arrival::replayed);
  EXPECT_EQ(replay.push(17'000, 0, digest), Arrival::too_late);
}

TEST_F(Replaying, IsAsItWasAfterARefusedEvent) {
  auto replay = make({.horizon = 10});
  replay.push(1, 0, digest);
  replay.push(3, 1, digest);
  for (const double time : {2, 4}) EXPECT_REJECTED(replay.push(time, -1, digest), "a bad event");
  EXPECT_REJECTED(replay.push(std::nan(""), 0, digest), "time is missing");
  EXPECT_EQ(replay.push(3, 2, digest), Arrival::in_order);
  EXPECT_EQ(replay.state().value, in_order({1, 3, 3}));
  EXPECT_REJECTED(make({.horizon = -1}), "negative");
}

}  // namespace
}  // namespace credent
