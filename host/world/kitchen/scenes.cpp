// The scripts of the simulated kitchen.

#include <algorithm>
#include <array>
#include <utility>

#include "host/world/kitchen/stage.hpp"

namespace credent::kitchen {
namespace {

using Point = Eigen::Vector3d;

constexpr double table_top = 0.75;
constexpr double chest_top = 1.0;
/// Where the player stands, and how far to the side people are out of sight.
constexpr double player_y = 0.72;
constexpr double offstage_x = 2.8;
/// From the middle of the body.
const Point hand_at_rest{0.15, -0.2, 0.12};
const Point mouth{0, -0.17, 0.6};

/// Adds to the player's script. Goals are worked out when their turn comes.
struct Director {
  Stage* stage;

  void cue(double seconds, std::function<void()> start = {}) const {
    stage->player.script.push_back({seconds, std::move(start)});
  }
  [[nodiscard]] double about(double seconds) const {
    return seconds * stage->dice.between(0.8, 1.3);
  }
  [[nodiscard]] auto grip_of(int thing) const {
    return [s = stage, thing] { return s->grip(thing); };
  }
  [[nodiscard]] auto at_body(const Point& offset) const {
    return [s = stage, offset] { return Point(s->at(s->player.body) + offset); };
  }

  void add_player(double x) const {
    stage->player.body = stage->add("person", {x, player_y, 0});
    stage->player.hand = stage->add("hand", stage->at(stage->player.body) + hand_at_rest);
  }
  void intend(std::string intention, std::string phase) const {
    cue(0, [s = stage, intention = std::move(intention), phase = std::move(phase)] {
      s->things[s->player.body].intention = intention;
      s->things[s->player.body].phase = phase;
    });
  }
  void walk(double x) const {
    cue(about(4.5), [s = stage, x] {
      s->player.hand_goal.x() += x - std::exchange(s->player.body_goal.x(), x);
    });
  }
  void reach(double seconds, std::function<Point()> goal) const {
    cue(about(seconds), [s = stage, goal = std::move(goal)] { s->player.hand_goal = goal(); });
  }
  void rest() const { reach(1.2, at_body(hand_at_rest)); }
  /// -1 lets go.
  void hold(int thing) const {
    cue(about(0.35), [s = stage, thing] { s->player.held = thing; });
  }
  void show(int thing, bool present) const {
    cue(0, [s = stage, thing, present] { s->things[thing].present = present; });
  }
  void look(Gaze gaze) const {
    cue(0, [s = stage, gaze] { s->gaze = gaze; });
  }

  /// Takes a thing out of a bag, and puts it down with its foot at `place`.
  void bring(int thing, const Point& place) const {
    hold(thing);
    show(thing, true);
    reach(1.4, [s = stage, thing, place] {
      const Point centre = place + Point(0, 0, s->things[thing].placement.size.z() / 2);
      return Point(centre + s->grip(thing) - s->at(thing));
    });
    hold(-1);
    rest();
  }
  void clear(int thing) const {
    reach(1.2, grip_of(thing));
    hold(thing);
    rest();
    show(thing, false);
    hold(-1);
  }
  /// Takes a thing to a goal, where `effect` follows its use, and puts it back.
  void use(const std::string& intention, int thing, std::function<Point()> goal,
           std::function<void()> effect = {}) const {
    const auto home = std::make_shared<Point>();
    intend(intention, "reach");
    reach(1.4, [s = stage, thing, home] { return *home = s->grip(thing); });
    hold(thing);
    intend(intention, "carry");
    reach(1.4, std::move(goal));
    intend(intention, "use");
    cue(about(2));
    cue(0, std::move(effect));
    intend(intention, "return");
    reach(1.4, [home] { return *home; });
    hold(-1);
    intend("unknown", "");
  }
  /// Beside and above a thing, as for pouring.
  [[nodiscard]] auto over(int thing) const {
    return [s = stage, thing] {
      return Point(s->at(thing) +
                   Point(0.15, 0.08, s->things[thing].placement.size.z() / 2 + 0.15));
    };
  }
};

/// Places on a table, in two staggered rows, in any order.
std::vector<Point> table_places(Dice& dice, int count, double width) {
  std::vector<Point> places;
  for (int i = 0; i < count; ++i) {
    const Point middle{width * (i / (count - 1.0) - 0.5), i % 2 == 0 ? 0.27 : -0.02, table_top};
    places.emplace_back(middle + dice.between({-0.02, -0.03, 0}, {0.02, 0.03, 0}));
  }
  dice.shuffle(places);
  return places;
}

void set_breakfast(Stage& stage) {
  const Director to{&stage};
  stage.add("table", Point::Zero());
  to.add_player(offstage_x);
  std::vector<int> things;
  for (const char* type : {"plate", "cup", "bread", "kettle", "cucumber", "toy"}) {
    things.push_back(stage.add(type, Point::Zero(), false));
  }
  stage.next_round = [to, things] {
    const std::vector<Point> places = table_places(to.stage->dice, 6, 1.1);
    to.cue(3);
    to.walk(0);
    for (std::size_t i = 0; i < things.size(); ++i) to.bring(things[i], places[i]);
    to.cue(4);
    to.use("pour", things[3], to.over(things[1]));
    to.use("eat", things[2], to.at_body(mouth));
    to.use("drink", things[1], to.at_body(mouth));
    to.rest();
    for (const int thing : things) to.clear(thing);
    to.walk(offstage_x);
    to.cue(6);
  };
}

void set_memory(Stage& stage) {
  const Director to{&stage};
  stage.add("table", Point::Zero());
  to.add_player(0);
  std::vector<std::string> faces = {"sun", "sun", "moon", "moon", "star", "star"};
  stage.dice.shuffle(faces);
  std::vector<int> cards;
  for (int i = 0; i < 6; ++i) {
    cards.push_back(stage.add("card", {0.2 * (i % 3 - 1), i < 3 ? 0.3 : 0.1, table_top}));
    stage.things.back().face = faces[i];
  }
  const int cup = stage.add("cup", {-0.55, 0.25, table_top});
  const int kettle = stage.add("kettle", {0.6, 0.3, table_top}, false);
  const int bread = stage.add("bread", {-0.45, -0.1, table_top});
  stage.next_round = [=] {
    Stage* s = to.stage;
    to.cue(3);
    for (const int card : cards) {
      for (const bool up : {true, false}) {
        to.reach(0.9, to.grip_of(card));
        to.cue(0.3, [=] { s->things[card].face_up = up; });
        to.reach(0.9, to.at_body(hand_at_rest));
      }
    }
    to.cue(2);
    to.look(Gaze::away);
    to.cue(6, [=] {
      std::swap(s->things[cup].present, s->things[kettle].present);
      s->at(bread).x() *= -1;
    });
    to.look(Gaze::close);
    to.cue(6);
  };
}

void set_watering(Stage& stage) {
  const Director to{&stage};
  stage.add("chest", Point::Zero());
  to.add_player(offstage_x);
  const int plant = stage.add("plant", {stage.dice.between(-0.25, -0.1), 0.1, chest_top});
  const int can = stage.add("can", {0.25, 0.12, chest_top});
  stage.things[plant].moisture = 0.1;
  stage.next_round = [=] {
    Stage* s = to.stage;
    to.look(Gaze::far);
    to.cue(10, [=] { s->things[plant].moisture = 0.1; });
    to.look(Gaze::close);
    to.cue(5);
    to.walk(0.2);
    to.use("water", can, to.over(plant), [=] { s->things[plant].moisture = 0.8; });
    to.rest();
    to.walk(offstage_x);
    to.cue(5);
  };
}

/// What no intention of the network describes: waiting, gestures, wiping the table, and handling
/// other things.
void do_something_else(const Director& to, int other) {
  Dice& dice = to.stage->dice;
  const auto wander = [&](int moves, const Point& low, const Point& high) {
    for (; moves > 0; --moves) to.reach(1.1, [goal = dice.between(low, high)] { return goal; });
  };
  const double choice = dice.uniform();
  if (choice < 0.25) {
    to.cue(dice.between(2, 5));
  } else if (choice < 0.5) {
    wander(3, {-0.4, 0.2, 1.05}, {0.4, 0.5, 1.5});
  } else if (choice < 0.75) {
    wander(4, {-0.55, 0, table_top + 0.04}, {0.55, 0.42, table_top + 0.1});
  } else {
    to.use("unknown", other, to.at_body({0, -0.35, 0.4}));
  }
}

void set_intentions(Stage& stage) {
  const Director to{&stage};
  stage.add("table", Point::Zero());
  to.add_player(0);
  const std::vector<Point> places = table_places(stage.dice, 6, 1.15);
  const int cup = stage.add("cup", places[0]);
  const int bread = stage.add("bread", places[1]);
  const int kettle = stage.add("kettle", places[2]);
  const int can = stage.add("can", places[3]);
  const int plant = stage.add("plant", places[4]);
  const int cucumber = stage.add("cucumber", places[5]);
  stage.visitor.body = stage.add("person", {-offstage_x, -1, 0});
  stage.next_round = [=] {
    Stage* s = to.stage;
    to.intend("unknown", "");
    for (int turn = 0; turn < 10; ++turn) {
      if (turn == 0 || s->dice.chance(0.6)) do_something_else(to, cucumber);
      const std::uint64_t choice = s->dice.bits() % 4;
      if (choice == 0) to.use("drink", cup, to.at_body(mouth));
      if (choice == 1) to.use("eat", bread, to.at_body(mouth));
      if (choice == 2) to.use("pour", kettle, to.over(cup));
      if (choice == 3) to.use("water", can, to.over(plant));
      to.rest();
      if (choice == 1 && s->dice.chance(0.5)) {
        // That was the last bite, and there is no bread for a while.
        to.show(bread, false);
        do_something_else(to, cucumber);
        to.rest();
        to.intend("", "");
        to.bring(bread, places[1]);
        to.intend("unknown", "");
      }
    }
    while (s->visitor.script.size() < 40) {
      s->visitor.script.push_back({s->dice.between(4, 12)});
      s->visitor.script.push_back(
          {s->dice.between(9, 16), [s] { s->visitor.body_goal.x() *= -1; }});
    }
  };
}

}  // namespace

void set_scene(Stage& stage, KitchenScene scene) {
  constexpr std::array setters = {set_breakfast, set_memory, set_watering, set_intentions};
  setters.at(static_cast<std::size_t>(scene))(stage);
}

void set_still_life(Stage& stage, int count) {
  constexpr std::array types = {"cup", "plate", "bread", "cucumber", "kettle", "plant", "can"};
  stage.add("table", Point::Zero());
  const std::vector<Point> places = table_places(stage.dice, 9, 1.3);
  for (int i = 0; i + 1 < count; ++i) {
    stage.add(stage.dice.pick(types), places[i] - Point(0, 0.12, 0));
  }
}

}  // namespace credent::kitchen
