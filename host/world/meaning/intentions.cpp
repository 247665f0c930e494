#include "credent/world/intentions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/label_scores.hpp"
#include "credent/intent/network_filter.hpp"
#include "credent/io/csv_writer.hpp"
#include "credent/kernels/context.hpp"
#include "host/world/meaning/hand_features.hpp"

namespace credent {
namespace {

constexpr double no_slice = -std::numeric_limits<double>::infinity();

/// What the next step needs of a belief.
std::string pack_network_belief(const NetworkBelief& belief) {
  std::string bytes;
  StateWriter writer(bytes);
  writer.put(belief.steps).put_list(belief.joint).put_list(belief.numbers);
  writer.put_count(belief.hidden.size());
  for (const std::vector<GaussianMixture>& mixtures : belief.hidden) {
    writer.put_count(mixtures.size());
    for (const GaussianMixture& mixture : mixtures) {
      writer.put_list(mixture.log_weights()).put_list(mixture.means());
      writer.put_list(mixture.covariance_factors());
    }
  }
  if (belief.faint) writer.put_list(belief.log_joint);
  return bytes;
}

/// `belief` starts as the filter's own.
NetworkBelief unpack_network_belief(std::string_view bytes, NetworkBelief belief) {
  if (bytes.empty()) return belief;
  StateReader reader(bytes);
  reader.get(belief.steps);
  belief.joint = reader.get_list<double>();
  belief.numbers = reader.get_list<double>();
  belief.hidden.assign(reader.get_count(), {});
  for (std::vector<GaussianMixture>& mixtures : belief.hidden) {
    for (std::size_t left = reader.get_count(); left > 0; --left) {
      const std::vector<double> weights = reader.get_list<double>();
      const std::vector<double> means = reader.get_list<double>();
      const std::vector<double> factors = reader.get_list<double>();
      const Eigen::Index size = std::ssize(weights);
      const Eigen::Index dimension = std::ssize(means) / std::max<Eigen::Index>(size, 1);
      StateReader::require(std::ssize(factors) == size * dimension * dimension);
      mixtures.push_back(GaussianMixture::from_factors(
          Eigen::VectorXd::Map(weights.data(), size),
          Eigen::MatrixXd::Map(means.data(), size, dimension),
          Eigen::MatrixXd::Map(factors.data(), dimension, size * dimension)));
    }
  }
  belief.faint = !reader.at_end();
  if (belief.faint) belief.log_joint = reader.get_list<double>();
  return belief;
}

}  // namespace

struct IntentionBridge::State {
  struct Person {
    meaning::Bindings bindings;
    int label = -1;
    double slice = no_slice;
    /// Kept packed, so that a loaded state goes through the same roundings as a running one.
    std::string belief;
  };

  State(const Network& given, IntentionOptions options)
      : network(given), features(given, std::move(options)) {}

  Network network;
  meaning::HandFeatures features;
  std::string attribute;
  double slices_per_second = 0;
  std::unique_ptr<Context> context;
  std::optional<NetworkFilter> filter;

  std::map<std::int64_t, Person> people;
  double slice = no_slice;

  std::vector<double> recognise(Person& person, const std::vector<double>& values) {
    double slices = slice - std::exchange(person.slice, slice);
    if (slices > std::max(1.0, features.options().forget * slices_per_second)) {
      person.belief.clear();
    }
    if (person.belief.empty() || network.settings().step_seconds == 0) slices = 1;
    std::vector<double> row(row_width(network), std::nan(""));
    for (std::size_t column = 0; column < values.size(); ++column) {
      row[features.layout().columns[column].cell] = values[column];
    }
    const NetworkBelief before = unpack_network_belief(person.belief, filter->belief());
    NetworkBelief after = before;
    try {
      filter->step(before, row, slices, after);
    } catch (const InvalidArgument&) {
      // The network holds these features to be impossible, so they say nothing within it.
      after = filter->belief();
      filter->step(filter->belief(), {}, 1, after);
    }
    person.belief = pack_network_belief(after);
    const std::span<const double> probabilities = filter->probabilities(after, network.target());
    return {probabilities.begin(), probabilities.end()};
  }
};

IntentionBridge::IntentionBridge(const Network& network, IntentionOptions options) {
  if (network.target() < 0) {
    throw InvalidArgument("the network needs a \"target\": the node whose states are intentions");
  }
  state_ = std::make_unique<State>(network, std::move(options));
  state_->attribute = network.name(network.target());
  const double step = network.settings().step_seconds;
  state_->slices_per_second = 1 / (step > 0 ? step : state_->features.options().step_seconds);
  const std::vector<NodeParameters>& parameters = network.all_parameters();
  if (std::any_of(parameters.begin(), parameters.end(), [](auto& p) { return p.untrained; }))
    return;
  ContextOptions host;
  host.device = DeviceChoice::cpu;
  host.threads = 1;
  state_->context = std::make_unique<Context>(host);
  NetworkFilterOptions exact;
  exact.selection.mode = SelectionMode::off;
  state_->filter.emplace(*state_->context, network, exact);
}

IntentionBridge::IntentionBridge(IntentionBridge&&) noexcept = default;
IntentionBridge& IntentionBridge::operator=(IntentionBridge&&) noexcept = default;
IntentionBridge::~IntentionBridge() = default;

const std::string& IntentionBridge::attribute() const { return state_->attribute; }

const std::vector<std::string>& IntentionBridge::states() const {
  return state_->network.domain(state_->network.target()).states;
}

const std::vector<std::string>& IntentionBridge::columns() const {
  return state_->features.layout().names;
}

const std::vector<std::vector<std::string>>& IntentionBridge::column_states() const {
  return state_->features.layout().states;
}

void IntentionBridge::label(const Eigen::Vector3d& position, std::string_view state) {
  const int label = state.empty() ? -1 : state_->network.state(state_->network.target(), state);
  if (const std::int64_t id = state_->features.person_at(position)) {
    state_->people[id].label = label;
  }
}

std::vector<IntentionRow> IntentionBridge::update(const SceneView& scene,
                                                  const RelationStore& relations, double time,
                                                  std::span<const std::int64_t> changed) {
  State& state = *state_;
  for (const std::int64_t id : changed) {
    state.features.follow(scene, id);
    if (state.features.people().find(id) == nullptr) state.people.erase(id);
  }
  // The margin keeps a time on a slice's border from being rounded into the slice before.
  const double slice = std::floor(time * state.slices_per_second + 1e-3);
  std::vector<IntentionRow> rows;
  if (!(slice > state.slice)) return rows;
  state.slice = slice;
  for (const auto& [id, member] : state.features.people().members()) {
    State::Person& person = state.people[id];
    IntentionRow& row = rows.emplace_back();
    row.time = slice / state.slices_per_second;
    row.person = id;
    row.features = state.features.measure(relations, id, time, person.bindings);
    row.label = person.label;
    if (state.filter) row.probabilities = state.recognise(person, row.features);
  }
  return rows;
}

std::string IntentionBridge::save() const {
  std::string bytes;
  StateWriter writer(bytes);
  state_->features.save(writer);
  writer.put(state_->slice).put_count(state_->people.size());
  for (const auto& [id, person] : state_->people) {
    writer.put(id).put(person.label).put(person.slice).put_text(person.belief);
    writer.put_list(person.bindings.objects).put_list(person.bindings.close);
  }
  return bytes;
}

void IntentionBridge::load(std::string_view state) {
  StateReader reader(state);
  meaning::HandFeatures features = state_->features;
  features.load(reader);
  const auto slice = reader.get<double>();
  std::map<std::int64_t, State::Person> people;
  for (std::size_t left = reader.get_count(); left > 0; --left) {
    State::Person& person = people[reader.get<std::int64_t>()];
    person.belief = reader.get(person.label).get(person.slice).get_text();
    person.bindings = {reader.get_list<std::int64_t>(), reader.get_list<std::int64_t>()};
    StateReader::require(person.label >= -1 && person.label < std::ssize(states()));
  }
  StateReader::require(reader.at_end());
  state_->features = std::move(features);
  state_->slice = slice;
  state_->people = std::move(people);
}

FeatureWriter::FeatureWriter(OutputFile& file, const IntentionBridge& bridge)
    : file_(&file), executor_(std::make_shared<Executor>(1)), labels_(2) {
  std::vector<std::string> names = {"time", "sequence"};
  names.insert(names.end(), bridge.columns().begin(), bridge.columns().end());
  names.insert(names.end(), {bridge.attribute(), "recognised"});
  labels_.insert(labels_.end(), bridge.column_states().begin(), bridge.column_states().end());
  labels_.insert(labels_.end(), 2, bridge.states());
  write_csv_header(file, names);
}

void FeatureWriter::write(std::span<const IntentionRow> rows) {
  if (rows.empty()) return;
  const Eigen::Index width = std::ssize(labels_);
  Eigen::MatrixXd cells(std::ssize(rows), width);
  for (Eigen::Index i = 0; i < cells.rows(); ++i) {
    const IntentionRow& row = rows[i];
    cells(i, 0) = row.time;
    cells(i, 1) = static_cast<double>(row.person);
    cells.row(i).segment(2, width - 4) = Eigen::RowVectorXd::Map(row.features.data(), width - 4);
    cells(i, width - 2) = row.label < 0 ? std::nan("") : row.label;
    cells(i, width - 1) =
        row.probabilities.empty() ? std::nan("") : likeliest_state(row.probabilities);
  }
  write_csv_rows(*executor_, *file_, cells, labels_);
}

}  // namespace credent
