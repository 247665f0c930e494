#include "credent/intent/kitchen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "host/intent/files/yaml_text.hpp"

namespace credent {
namespace {

using network_file::yaml_list;

/// Intention i belongs to situation i modulo their number, and uses objects of kind i.
constexpr std::array situation_names = {"meal", "cooking", "tidying", "break"};
constexpr std::array<std::array<const char*, 2>, 16> tasks = {{{"lay_table", "plate"},
                                                               {"boil_pasta", "pot"},
                                                               {"load_dishwasher", "bowl"},
                                                               {"make_coffee", "cup"},
                                                               {"serve_food", "ladle"},
                                                               {"chop_onions", "knife"},
                                                               {"wash_dishes", "sponge"},
                                                               {"make_tea", "kettle"},
                                                               {"pour_drinks", "bottle"},
                                                               {"fry_eggs", "pan"},
                                                               {"dry_dishes", "towel"},
                                                               {"have_snack", "apple"},
                                                               {"clear_table", "tray"},
                                                               {"bake_cake", "whisk"},
                                                               {"sweep_floor", "broom"},
                                                               {"read_paper", "paper"}}};
constexpr std::array kitchen_places = {"table", "counter", "dishwasher"};
constexpr int take_nodes = 4;
constexpr int bring_nodes = 5;

class KitchenWriter {
 public:
  explicit KitchenWriter(const KitchenOptions& options) : options_(options) {
    if (options.situations < 2 || options.intentions < options.situations ||
        options.intentions > 1000 || options.components < 1 || options.components > 256 ||
        options.nodes > 2'000'000) {
      throw InvalidArgument(
          "a kitchen has at least 2 situations, as many intentions or more up to 1000, "
          "1 to 256 components and at most 2000000 nodes");
    }
    // As many objects as possible are brought to every place, and the rest are only taken.
    const int nodes = std::max(options.nodes, 0) - (options.independent_actions ? 2 : 3);
    brings_ = 3 * nodes / (take_nodes + 3 * bring_nodes);
    while (brings_ > 0 && (nodes - bring_nodes * brings_) % take_nodes != 0) --brings_;
    objects_ = (nodes - bring_nodes * brings_) / take_nodes;
    if (objects_ < options.intentions || brings_ < 3) {
      throw InvalidArgument(fmt::format("{} nodes are too few for {} intentions; allow 19 for each",
                                        options.nodes, options.intentions));
    }
    for (int s = 0; s < options.situations; ++s) {
      situations_.push_back(s < std::ssize(situation_names) ? situation_names[s]
                                                            : fmt::format("situation{}", s + 1));
    }
    for (int i = 0; i < options.intentions; ++i) {
      intentions_.push_back(i < std::ssize(tasks) ? tasks[i][0] : fmt::format("task{}", i + 1));
      kinds_.push_back(i < std::ssize(tasks) ? tasks[i][1] : fmt::format("tool{}", i + 1));
    }
  }

  [[nodiscard]] std::string write() const {
    return fmt::format(R"(# The kitchen of Krauthausen's example 7.1, made by "credent kitchen".
# Its numbers are invented, so whatever is drawn from it is synthetic.
name: synthetic kitchen
target: intention
step_seconds: 0.1

sets:
  objects: {}
  movable: {}
  places: [{}]

nodes:
{}{}  take:
    fragment: take
    for: {{object: objects}}
  bring:
    fragment: bring
    for:
      - {{object: movable, place: places}}
{}
{}{})",
                       yaml_list(objects(objects_)), yaml_list(objects(brings_ / 3)),
                       fmt::join(kitchen_places, ", "), chains(),
                       options_.independent_actions ? actions() : combination(), last_brings(),
                       situations(), fragments());
  }

 private:
  [[nodiscard]] std::string object(int index) const {
    return fmt::format("{}_{}", kinds_[index % options_.intentions],
                       index / options_.intentions + 1);
  }

  [[nodiscard]] std::vector<std::string> objects(int count) const {
    std::vector<std::string> names(count);
    for (int i = 0; i < count; ++i) names[i] = object(i);
    return names;
  }

  [[nodiscard]] std::string last_brings() const {
    if (brings_ % 3 == 0) return "";
    return fmt::format(
        "      - {{object: [{}], place: [{}]}}\n", object(brings_ / 3),
        fmt::join(kitchen_places.begin(), kitchen_places.begin() + brings_ % 3, ", "));
  }

  [[nodiscard]] std::vector<std::string> intentions_in(int situation) const {
    std::vector<std::string> names;
    for (int i = situation; i < options_.intentions; i += options_.situations)
      names.push_back(intentions_[i]);
    return names;
  }

  /// A row that keeps `kept`, if any, with probability `stay`, and otherwise fits the situation.
  [[nodiscard]] std::string intention_row(int situation, const std::string& kept,
                                          double stay) const {
    constexpr double stray = 0.002;
    const std::vector<std::string> fitting = intentions_in(situation);
    std::string text;
    for (const std::string& name : fitting) {
      text += fmt::format("{}: {:.6g}, ", name,
                          (name == kept ? stay : 0) + (1 - stay - stray) / fitting.size());
    }
    return fmt::format("{{{}otherwise: {}}}\n", text, stray);
  }

  [[nodiscard]] std::string chains() const {
    std::string text =
        fmt::format("  situation:\n    states: {}\n    parents: [previous situation]\n    table:\n",
                    yaml_list(situations_));
    for (const std::string& name : situations_)
      text += fmt::format("      {0}: {{{0}: 0.99, otherwise: 0.01}}\n", name);
    text +=
        fmt::format("  intention:\n    states: {}\n    parents: [situation, previous intention]\n",
                    yaml_list(intentions_));
    if (options_.unstructured) {
      text += "    table:\n      otherwise:\n";
      for (const std::string& name : intentions_)
        text += fmt::format("        {0}: {{{0}: 0.95, otherwise: 0.05}}\n", name);
      return text;
    }
    std::string table = "    table:\n";
    text += "    initial:\n";
    for (int s = 0; s < options_.situations; ++s) {
      text += fmt::format("      {}: {}", situations_[s], intention_row(s, "", 0));
      table += fmt::format("      {}:\n", situations_[s]);
      for (const std::string& name : intentions_in(s))
        table += fmt::format("        {}: {}", name, intention_row(s, name, 0.95));
      table += "        otherwise: " + intention_row(s, "", 0);
    }
    return text + table;
  }

  [[nodiscard]] bool brings_something(int intention) const { return 3 * intention < brings_; }

  [[nodiscard]] std::string combination() const {
    std::vector<std::string> states = {"none"};
    for (int i = 0; i < objects_; ++i) states.push_back(fmt::format("take({})", object(i)));
    for (int i = 0; i < brings_; ++i)
      states.push_back(fmt::format("bring({}/{})", object(i / 3), kitchen_places[i % 3]));
    std::string text =
        fmt::format("  combination:\n    states: {}\n    parents: [intention]\n    table:\n",
                    network_file::indented(yaml_list(states)).substr(2));
    for (int i = 0; i < options_.intentions; ++i) {
      text +=
          fmt::format(
              fmt::runtime(
                  brings_something(i)
                      ? R"(      {0}: {{"take({1}_*": 0.35, "bring({1}_*": 0.5, none: 0.1, otherwise: 0.05}})"
                      : R"(      {0}: {{"take({1}_*": 0.85, none: 0.1, otherwise: 0.05}})"),
              intentions_[i], kinds_[i]) +
          "\n";
    }
    return text;
  }

  [[nodiscard]] std::string actions() const {
    std::string text = "    actions:\n";
    for (int i = 0; i < options_.intentions; ++i) {
      text += fmt::format("      {}: [\"take({}_*\"{}]\n", intentions_[i], kinds_[i],
                          brings_something(i) ? fmt::format(", \"bring({}_*\"", kinds_[i]) : "");
    }
    return text;
  }

  [[nodiscard]] std::string situations() const {
    std::string text = "situations:\n";
    for (int s = 0; s < options_.situations; ++s)
      text += fmt::format("  {}: {}\n", situations_[s], yaml_list(intentions_in(s)));
    return text;
  }

  /// The components lie side by side, and together have this mean and deviation.
  [[nodiscard]] std::string sensor(double mean, double deviation) const {
    const int count = options_.components;
    if (count == 1) return fmt::format(" {{mean: {}, deviation: {}}}", mean, deviation);
    const double spacing = 0.8 * deviation * std::sqrt(12.0 / (count * count - 1));
    std::string text = "\n          mixture:";
    for (int k = 0; k < count; ++k) {
      text += fmt::format("\n            - {{mean: {:.4f}, deviation: {:.4f}}}",
                          mean + spacing * (k - 0.5 * (count - 1)), 0.6 * deviation);
    }
    return text;
  }

  [[nodiscard]] std::string action(std::string_view combinations) const {
    // One or two actions happen at a time, however many there are to choose from.
    const double actions = objects_ + brings_;
    const double idle = 0.2 / actions;
    const double busy =
        options_.independent_actions ? std::min(0.9, 1.5 * options_.intentions / actions) : 0.95;
    return fmt::format(
        R"(    active:
      states: [no, yes]
      parents: [{}]{}
      action:
        inactive: [{:.12g}, {:.12g}]
        active: [{:.12g}, {:.12g}])",
        options_.independent_actions ? "intention" : "combination",
        options_.independent_actions ? "" : fmt::format("\n      active_in: {}", combinations),
        1 - idle, idle, 1 - busy, busy);
  }

  [[nodiscard]] std::string fragments() const {
    // Likewise the hand is near a few things at a time, not near a share of all.
    const double chance = std::min(0.1, 1.0 / (objects_ + brings_));
    const std::string by_chance = fmt::format("[{:.12g}, {:.12g}]", 1 - chance, chance);
    return fmt::format(R"(
fragments:
  take:
{0}
    near:
      states: [no, yes]
      parents: [active]
      shared: nearness
    grasp:
      states: [no, yes]
      parents: [active]
      table:
        no: {2}
        yes: [0.2, 0.8]
    distance:  # of the hand from the object, in metres
      parents: [near]
      density:
        no:{3}
        yes:{4}
  bring:
{1}
    close:
      states: [no, yes]
      parents: [active]
      shared: nearness
    approaching:
      states: [no, yes]
      parents: [active]
      table:
        no: {2}
        yes: [0.1, 0.9]
    distance:  # of the object from the place, in metres
      parents: [close]
      density:
        no:{5}
        yes:{6}
    speed:  # of the object towards the place, in metres per second
      parents: [approaching]
      density:
        no:{7}
        yes:{8}

shared:
  nearness:
    table:
      no: {2}
      yes: [0.1, 0.9]
)",
                       action(R"x([take($object), "bring($object/*"])x"),
                       action("[bring($object/$place)]"), by_chance, sensor(1.2, 0.3),
                       sensor(0.15, 0.06), sensor(1.6, 0.4), sensor(0.4, 0.15), sensor(0, 0.15),
                       sensor(0.5, 0.2));
  }

  KitchenOptions options_;
  int objects_ = 0;
  int brings_ = 0;
  std::vector<std::string> situations_;
  std::vector<std::string> intentions_;
  std::vector<std::string> kinds_;
};

}  // namespace

std::string kitchen_file(const KitchenOptions& options) { return KitchenWriter(options).write(); }

Network kitchen_network(const KitchenOptions& options) {
  return parse_network(kitchen_file(options), "the kitchen");
}

}  // namespace credent
