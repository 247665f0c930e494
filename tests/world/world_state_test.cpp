#include <zlib.h>

#include <cmath>
#include <set>

#include "credent/world/replay.hpp"
#include "host/world/state_bytes.hpp"
#include "tests/io/scratch.hpp"
#include "tests/world/world_log.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;

const std::string busy_config = R"(
existence: {half_life: 20, max_representatives: 40}
association: {remembered: 8}
history: {megabytes: 0.05}
scheme: {size: {process_noise: 1e-6}}
motion: [{type: Big, mobile: true}]
aging: [{context: night, half_life: 5}]
concepts:
  Small: {attributes: {size: {mean: 0.1, deviation: 0.02}}}
  Big: {attributes: {size: {mean: 0.5, deviation: 0.02}}}
relations: {near: {geometry: near, distance: 1}}
situations: {crowd: {when: {relation: near, at_least: 2}}}
)";

/// Records of every kind, close together, some late, some absurd and some that will be rejected.
std::vector<std::string> busy_log(unsigned seed, int count) {
  Noise noise(seed);
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    const double time = 0.1 * i - (noise.below(10) == 0 ? noise.uniform(3) : 0) +
                        (noise.below(50) == 0 ? 1e7 : 0) + (i / 400 % 3 == 1 ? -1e5 : 0);
    const auto thing = [&] {
      const int k = noise.below(12);
      const double deviation = std::pow(10, noise.uniform(2) - 2.5);
      return detection(
          k % 4 + (k % 3 == 0 ? std::sin(0.05 * i) : 0) + noise.normal(deviation),
          std::floor(k / 4.0) + noise.normal(deviation),
          fmt::format(R"(, "size": {}, "colour": {{"c{}": 0.8}})", 0.1 + 0.2 * (k % 5), k),
          deviation);
    };
    const int id = 1 + noise.below(1 + i / 10);
    switch (const int kind = noise.below(40); kind < 7 ? kind : 7 + kind % 2) {
      case 0:
        lines.push_back(
            fmt::format(R"({{"relation": "part_of", "subject": {}, "object": "n1"}})", id));
        break;
      case 1:
        lines.push_back(fmt::format(R"({{"entity": {}, "label": "x", "type": "t{}"}})", id, i % 3));
        break;
      case 2:
        lines.push_back(
            stamped(time, i % 2 == 0 ? R"({"context": "night"})" : R"({"context": ""})"));
        break;
      case 3:
        lines.push_back(stamped(time, R"({"attributes": {"size": 0.3, "sound": "bell"}})"));
        break;
      case 4:
        lines.push_back(stamped(time, thing(), fmt::format(R"(, "entity": "n{}")", i % 3)));
        break;
      case 5:
        lines.push_back(stamped(time, thing(), fmt::format(R"(, "entity": {})", id)));
        break;
      case 6:
        lines.push_back(stamped(
            time, R"({"attributes": {"position": {"particles": [[0, 0], [1, 1], [1, 0]]}}})"));
        break;
      case 7:
        lines.push_back(stamped(time, thing()));
        break;
      default:
        lines.push_back(scan(time, {thing(), thing(), thing()},
                             i % 4 == 0 ? whole_room : R"(, "clutter": 0.1)"));
    }
  }
  return lines;
}

/// Its events, or the cause of its rejection.
std::string outcome_of(World& world, const std::string& line) {
  std::string text;
  try {
    for (const WorldEvent& event : world.apply(line).events) append_json(text, event);
  } catch (const InvalidArgument& error) {
    text = std::string("rejected: ") + error.what();
  }
  return text;
}

TEST(WorldState, GoesOnExactlyAfterEverySaveAndLoad) {
  for (const unsigned seed : {1, 2}) {
    World steady({busy_config});
    World reloaded({busy_config});
    int line = 0;
    for (const std::string& record : busy_log(seed, 1300)) {
      if (++line % 23 == 0) reloaded = World::load(reloaded.save());
      ASSERT_EQ(outcome_of(reloaded, record), outcome_of(steady, record)) << line << ": " << record;
    }
    EXPECT_TRUE(reloaded.save() == steady.save());
    EXPECT_EQ(format_json(reloaded.scene()), format_json(steady.scene()));
  }
}

TEST(WorldState, EventsTellWhatIsInTheSceneAndARejectionChangesNothing) {
  World world({busy_config});
  std::set<std::int64_t> told;
  std::int64_t last_event = 0;
  int rejected = 0;
  for (const std::string& record : busy_log(3, 1300)) {
    const std::string before = world.save();
    const WorldChanges* changes = nullptr;
    if (rejection_of([&] { changes = &world.apply(record); }) != "accepted") {
      ++rejected;
      ASSERT_TRUE(world.save() == before) << record;
      continue;
    }
    for (const WorldEvent& event : changes->events) {
      ASSERT_EQ(event.id, ++last_event);
      if (event.kind == WorldEventKind::situation_ended) continue;
      ASSERT_NE(told.contains(event.representative), event.kind == WorldEventKind::created)
          << record;
      if (event.kind == WorldEventKind::created) told.insert(event.representative);
      if (event.kind == WorldEventKind::deleted) told.erase(event.representative);
    }
    ASSERT_EQ(world.status().representatives, told.size());
  }
  EXPECT_THAT(ids_of(world.scene()), ::testing::ElementsAreArray(told));
  EXPECT_GT(rejected, 10);
  EXPECT_LT(rejected, 100);
}

TEST(WorldState, ExtremeNumbersAreRejectedWholeOrLeaveASoundScene) {
  Noise noise;
  const auto number = [&] {
    return noise.below(2) == 0 ? 0 : (noise.below(2) - 0.5) * std::pow(10, noise.uniform(20) - 10);
  };
  const auto point = [&] { return fmt::format("[{}, {}]", number(), number()); };
  const auto covariance = [&] {
    const double x = std::pow(10, noise.uniform(26) - 17);
    const double y = noise.below(2) == 0 ? x : std::pow(10, noise.uniform(26) - 17);
    const double both = x * y * (1 - std::pow(10, -noise.below(14)));
    return fmt::format("[[{}, {}], [{}, {}]]", x * x, both, both, y * y);
  };
  const auto belief = [&] {
    const std::string gaussian =
        fmt::format(R"({{"mean": {}, "covariance": {}}})", point(), covariance());
    switch (noise.below(12)) {
      case 0:
        return fmt::format(R"({{"particles": [{}, {}]}})", point(), point());
      case 1:
        return fmt::format(R"({{"means": [{}, {}], "covariances": [{}, {}]}})", point(), point(),
                           covariance(), covariance());
      case 2:
        return fmt::format(R"({{"joint": {{"a": {{"probability": 1, "value": {}}}}}}})", gaussian);
      default:
        return std::string(gaussian);
    }
  };
  for (int round = 0; round < 30; ++round) {
    World world(
        {"history: {seconds: 0}\nconcepts: {A: {attributes: {size: [1, 1]}}}\n"
         "relations: {near: {geometry: near}}"});
    double time = 0;
    for (int i = 0; i < 60; ++i) {
      time += std::pow(10, noise.uniform(10) - 9) * (noise.below(5) == 0 ? -1 : 1);
      const std::string record = fmt::format(
          R"({{"time": {}, "moving": {}, {}"attributes": {{"position": {}, "{}": {}}}}})", time,
          round % 3 == 0, round % 2 == 0 ? R"("entity": "x", )" : "", belief(),
          noise.below(3) == 0 ? "velocity" : "size", belief());
      const std::string before = world.save();
      const std::string outcome = outcome_of(world, record);
      ASSERT_TRUE(!outcome.starts_with("rejected") || world.save() == before) << outcome << record;
      std::string scene;
      ASSERT_EQ(rejection_of([&] { scene = format_json(world.scene()); }), "accepted") << record;
      for (const char* unsound : {"[null", ",null", R"("existence":null)", R"(heit":null)"}) {
        ASSERT_EQ(scene.find(unsound), std::string::npos) << record << scene;
      }
    }
  }
}

TEST(WorldState, RefusesDamagedAndNewerStates) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0));
  const std::string state = world.save();
  EXPECT_TRUE(load_state_line(state_line(state)).save() == state);
  for (std::size_t i = 0; i < state.size(); i += 13) {
    std::string damaged = state;
    damaged[i] ^= 1;
    EXPECT_THROW(static_cast<void>(World::load(damaged)), InvalidArgument);
    EXPECT_THROW(static_cast<void>(World::load(state.substr(0, i))), InvalidArgument);
  }
  std::string newer = state;
  newer[std::string_view("credent-world-state").size()] = world_version + 1;
  EXPECT_REJECTED(World::load(newer),
                  fmt::format("credent-world-state version {}", world_version + 1));
}

TEST(WorldState, ChecksStatusTruthAndPositionsAlsoUnderASoundChecksum) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0));
  world.feed(seen(1, 0, 0));
  const std::string state = world.save();
  // A representative starts with its id, status, mobility, last miss and motion rule.
  std::string start;
  StateWriter(start).put_all(std::int64_t{1}, RepresentativeStatus::confirmed, false, -1e300, 0);
  const std::set places{state.find(start), state.rfind(start)};
  ASSERT_EQ(places.size(), 2) << "one in the scene, and one in the history";
  constexpr std::size_t status = sizeof(std::int64_t);
  for (const std::size_t place : places) {
    for (const std::size_t offset :
         {status, status + sizeof(RepresentativeStatus), start.size() - 1}) {
      std::string forged = state.substr(0, state.size() - sizeof(std::uint32_t));
      forged[place + offset] = 99;
      const auto* bytes = reinterpret_cast<const Bytef*>(forged.data());
      StateWriter(forged).put<std::uint32_t>(crc32_z(0, bytes, forged.size()));
      EXPECT_REJECTED(World::load(forged).scene({.time = 0.5}), "damaged");
    }
  }
}

TEST(WorldRecords, NameTheCauseOfARejection) {
  LoggedWorld world;
  world.feed(named(0, "cup", 0, 0, R"(, "colour": "red")"));
  const std::string before = world.save();
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{
           {"{", "not JSON"},
           {tick(1) + "\r" + tick(2), "carriage return"},
           {"[1]", "one JSON object"},
           {"[\r", "not JSON Lines"},
           {tick(1) + ",", "not JSON Lines"},
           {"\xFF\xFE{", "UTF-16"},
           {R"({"time": NaN, "attributes": {"a": 1}})", "NaN"},
           {R"({"attributes": {"a": 1}})", R"("time" is missing)"},
           {R"({"time": "1", "attributes": {"a": 1}})", "without quotes"},
           {R"({"time": 1.8e12, "attributes": {"a": 1}})", "in seconds"},
           {R"({"time": 1, "time": 2, "attributes": {"a": 1}})", "twice"},
           {R"({"time": 1})", R"("attributes" is missing)"},
           {R"({"time": 1, "attributes": {}})", "needs an attribute"},
           {R"({"time": 1, "attributes": {"a": 1}, "confidence": 80})", "probability"},
           {R"({"time": 1, "attributes": {"position": "here"}})", "coordinates"},
           {R"({"time": 1, "attributes": {"position": [1, 2, 3]}})", "had 2 numbers before"},
           {R"({"time": 1, "attributes": {"position": [1e12, 2]}})", "above 1e+09"},
           {R"({"time": 1, "attributes": {"a": 1, "colour": 0.5}})", "had labels before"},
           {R"({"time": 1, "attributes": {"velocity": [1, 2]}})", R"(needs a "position")"},
           {R"({"time": 1, "entity": 7, "attributes": {"a": 1}})", "no representative 7"},
           {R"({"time": 1, "view": {"min": [1], "max": [0]}})", "below"},
           {R"({"time": 1, "view": {"min": [0], "max": [1]}, "detection": []})", "unknown key"},
           {scan(1, {detection(5, 5), "{}"}), "detection 2"},
           {scan(1,
                 {R"({"entity": 1, "attributes": {}})", R"({"entity": "cup", "attributes": {}})"}),
            "two detections"},
           {R"({"time": 900, "relation": "on", "subject": 1, "object": "table"})", "table"},
           {R"({"time": 900, "relation": "on", "subject": 1, "object": 1})", "two different"},
           {R"({"time": 900, "concepts": {"A": {"is_a": "Nothing"}}})", "Nothing"},
           {R"({"upgrade": 99})", "knows the versions up to"},
           {std::string(40, '[') + std::string(40, ']'), "nested"},
           {std::string(max_record_bytes + 1, ' '), "longer than"}}) {
    EXPECT_REJECTED(world.apply(bad.first), bad.second) << bad.first.substr(0, 100);
  }
  EXPECT_TRUE(world.save() == before);
}

TEST(WorldConfiguration, NamesThePlaceOfAMistake) {
  const auto start = [](const char* text) { return World({text, "world.yaml"}); };
  EXPECT_REJECTED(start("existance: {}"), "world.yaml:1");
  EXPECT_REJECTED(start("\nexistence: {half_life: soon}"), "world.yaml:2");
  EXPECT_REJECTED(start("existence: {creation: 0.2, deletion: 0.5}"), "thresholds");
  EXPECT_REJECTED(start("aging: [{place: attic, half_life: 5}]"), "no such place");
  EXPECT_REJECTED(start("places: {a: {region: {radius: 1}}}"), "centre");
  EXPECT_EQ(start("# Nothing yet.\n").status().records, 0);
}

using WorldReplay = InScratchFolder;

TEST_F(WorldReplay, RejectsBadLinesAloneAndCountsThem) {
  World world;
  InputFile log(save("log", "\xEF\xBB\xBF" + seen(0, 0, 0) + "\r\n\r\nnonsense\n" +
                                std::string(3 * max_record_bytes, 'x') + "\n" + seen(1, 5, 0) +
                                "\n{\"time\": 2, \"attrib"));
  std::vector<std::int64_t> lines;
  const WorldReplaySummary summary =
      replay_log(world, log, {.rejected = [&](std::int64_t line, auto) { lines.push_back(line); }});
  EXPECT_EQ(summary.accepted, 2);
  EXPECT_THAT(lines, ElementsAre(3, 4, 6));
}

}  // namespace
}  // namespace credent::test
