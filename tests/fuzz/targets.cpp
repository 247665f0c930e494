// Whatever a file holds, its reader takes it or throws InvalidArgument, and what was written from
// it reads back. tools/scripts/fuzz.sh has libFuzzer call the target that CREDENT_FUZZ names, in a
// scratch folder.

#include <zlib.h>

#include <array>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/io/input_file.hpp"
#include "credent/io/table.hpp"
#include "credent/io/table_reader.hpp"
#include "credent/localize/laser_log.hpp"
#include "credent/localize/map_file.hpp"
#include "credent/mixture/model.hpp"
#include "credent/track/track_table.hpp"
#include "credent/world/concepts.hpp"
#include "credent/world/ontology.hpp"
#include "credent/world/replay.hpp"
#include "credent/world/world.hpp"
#include "host/learn/stream/journal.hpp"
#include "tests/filter/fuzz_system.hpp"

namespace credent::test {
namespace {

Context& one_core() {
  static Context context({.device = DeviceChoice::cpu, .threads = 1});
  return context;
}

std::string saved(const std::string& bytes, const std::string& path = "input") {
  std::remove(path.c_str());  // a file that is truncated instead is flushed to the disk
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// Whether a path in `text` could lead out of the current folder.
bool leaves_folder(const std::string& text) {
  for (std::size_t i = text.find('/'); i != std::string::npos; i = text.find('/', i + 1)) {
    if (i == 0 || std::isalnum(static_cast<unsigned char>(text[i - 1])) == 0) return true;
  }
  return text.find('\\') != std::string::npos;
}

/// Runs what may be refused.
template <class Action>
void attempt(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const InvalidArgument&) {
    return;
  }
}

/// Runs what may not, since the library wrote its input.
template <class Action>
void read_back(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const InvalidArgument& error) {
    throw std::logic_error(std::string("cannot be read back: ") + error.what());
  }
}

void fuzz_table(const std::string& bytes) {
  const bool gaps = bytes.size() % 2 == 0;
  if (bytes.size() % 4 < 2) {
    const Table table = read_table(one_core(), {saved(bytes)}, {.keep_missing = gaps});
    if (!gaps && !table.values.allFinite()) throw std::logic_error("a value is not finite");
  } else {
    TableReader reader(one_core(), {saved(bytes)}, {.keep_missing = gaps});
    while (reader.next()) {
    }
  }
}

void fuzz_model(const std::string& bytes) {
  const std::string text = format_model(read_model(saved(bytes)));
  read_back([&] { return read_model(saved(text)); });
}

void fuzz_checkpoint(const std::string& bytes) {
  std::array<double, 3> sums{};
  {
    Journal journal(saved(bytes), 0);
    while (journal.replay("question", sums)) {
    }
    journal.record("another", sums);
  }
  Journal journal("input");
  while (journal.replay("question", sums)) {
  }
}

void fuzz_map(const std::string& bytes) {
  if (leaves_folder(bytes)) return;
  saved("P2 2 2 255 0 254 205 9\n", "lab.pgm");
  static_cast<void>(load_map(saved(bytes)));
}

void fuzz_image(const std::string& bytes) {
  saved(bytes, "lab.pgm");
  static_cast<void>(
      load_map(saved("{image: lab.pgm, resolution: 1, origin: [0, 0, 0], negate: 0,"
                     " occupied_thresh: 0.65, free_thresh: 0.196}")));
}

void fuzz_network(const std::string& text) {
  if (text.find("model") != std::string::npos && leaves_folder(text)) return;
  const Network network = parse_network(text);
  static_cast<void>(format_network(network, NetworkFormat::graphviz));
  for (const NetworkFormat format : {NetworkFormat::yaml, NetworkFormat::bif}) {
    const std::string written = format_network(network, format);
    read_back([&] { return parse_network(written); });
  }
}

class NoSink final : public EstimateSink {
  void start(const std::vector<std::string>& /*columns*/) override {}
  void append(const Eigen::MatrixXd& /*rows*/) override {}
  void note(const std::string& /*message*/) override {}
};

void fuzz_detections(const std::string& bytes) {
  attempt([&] {
    InputFile file(saved(bytes));
    return read_objects(one_core(), file, {.truth = bytes.size() % 2 == 0});
  });
  InputFile file("input");
  NoSink sink;
  static_cast<void>(track_table(one_core(), file, sink));
}

void use(World& world) {
  for (const std::string time : {"1", "1.5", "70"}) {
    attempt([&] {
      return world.apply(R"({"time": )" + time + R"(, "view": {"min": [0, 0], "max": [2, 2]},
        "detections": [{"attributes": {"position": {"mean": [1, 0.4], "deviation": 0.01},
                                       "shape": "cylinder", "colour": "red"}}]})");
    });
  }
  static_cast<void>(format_json(world.scene()));
  attempt([&] { return format_json(world.scene({.time = 1})); });
}

void fuzz_records(const std::string& bytes) {
  World world;
  InputFile log(saved(bytes));
  replay_log(world, log);
  static_cast<void>(format_json(world.scene()));
  read_back([&] { return World::load(world.save()); });
}

void fuzz_configuration(const std::string& text) {
  if (leaves_folder(text)) return;
  World world({.text = text});
  use(world);
  read_back([&] { return World::load(world.save()); });
}

void fuzz_concepts(const std::string& text) {
  if (leaves_folder(text)) return;
  ConceptBase base;
  load_concepts(base, saved(text));
  const std::string written = format_concepts(parse_concepts(text));
  read_back([&] { return parse_concepts(written); });
}

/// The checksum is put right, or no change would get past it.
void fuzz_state(const std::string& bytes) {
  std::string state = bytes.substr(0, bytes.size() - std::min<std::size_t>(bytes.size(), 4));
  const std::uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(state.data()), state.size());
  World world = World::load(state.append(reinterpret_cast<const char*>(&sum), sizeof sum));
  use(world);
}

const std::map<std::string, void (*)(const std::string&)> targets{
    {"table", fuzz_table},
    {"npy", fuzz_table},
    {"model", fuzz_model},
    {"checkpoint", fuzz_checkpoint},
    {"system", [](const std::string& text) { exercise_system(text); }},
    {"map", fuzz_map},
    {"image", fuzz_image},
    {"laser", [](const std::string& bytes) { static_cast<void>(read_scans(saved(bytes))); }},
    {"network", fuzz_network},
    {"bif", fuzz_network},
    {"xmlbif", fuzz_network},
    {"hugin", fuzz_network},
    {"detections", fuzz_detections},
    {"records", fuzz_records},
    {"configuration", fuzz_configuration},
    {"concepts", fuzz_concepts},
    {"owl", [](const std::string& bytes) { static_cast<void>(read_ontology(saved(bytes))); }},
    {"state", fuzz_state}};

}  // namespace
}  // namespace credent::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const auto target = credent::test::targets.at(std::getenv("CREDENT_FUZZ"));
  credent::test::attempt([&] { target(std::string(bytes, bytes + count)); });
  return 0;
}
