#include "host/intent/online/sensor_stage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <numbers>
#include <set>
#include <string>
#include <utility>

namespace credent::online {
namespace {

using kernels::trees_per_task;

constexpr double log_of_zero = -std::numeric_limits<double>::infinity();

/// Trees with the same steps, which can share a task.
struct TreeForm {
  struct Member {
    int root;
    const std::vector<double>* parameters;
    std::vector<int> columns;
  };

  MessageCode code;
  /// Tied trees have the same entry.
  std::set<std::vector<double>> parameters;
  std::vector<Member> members;
};

std::deque<TreeForm> sort_by_form(MessageWriter& writer, const Forest& forest) {
  std::deque<TreeForm> forms;
  std::map<std::string, std::size_t> numbers;
  for (const int root : forest.roots) {
    if (!writer.informs(root)) continue;
    const int size = writer.message_size(root);
    writer.clear(0, size);
    writer.send(root, 0, size);
    MessageCode code = writer.take();
    std::string key = std::to_string(code.steps.size()) + ' ';
    key.append(reinterpret_cast<const char*>(code.steps.data()),
               std::span(code.steps).size_bytes());
    for (const int index : code.indices) key += std::to_string(index) + ' ';
    const auto [number, is_new] = numbers.try_emplace(std::move(key), forms.size());
    if (is_new) forms.push_back({code, {}, {}});
    TreeForm& form = forms[number->second];
    const auto tied = form.parameters.insert(std::move(code.parameters)).first;
    form.members.push_back({root, &*tied, std::move(code.columns)});
  }
  return forms;
}

template <class T>
void interleave(const std::array<const std::vector<T>*, trees_per_task>& lanes,
                std::vector<T>& out) {
  for (std::size_t i = 0; i < lanes[0]->size(); ++i) {
    for (const std::vector<T>* lane : lanes) out.push_back((*lane)[i]);
  }
}

/// The tasks of all trees, with their joint code.
struct TreeTasks {
  MessageCode code;
  std::vector<kernels::TreeTask> tasks;
  /// Each root, and where its results start.
  std::vector<std::pair<int, int>> outputs;
  int out_size = 0;
  std::int64_t effort = 0;

  void add(const TreeForm& form) {
    kernels::TreeTask task{.results = form.code.steps[0].size,
                           .first_step = static_cast<int>(code.steps.size()),
                           .steps = static_cast<int>(form.code.steps.size()),
                           .indices = static_cast<int>(code.indices.size())};
    code.steps.insert(code.steps.end(), form.code.steps.begin(), form.code.steps.end());
    code.indices.insert(code.indices.end(), form.code.indices.begin(), form.code.indices.end());
    code.slots = std::max(code.slots, form.code.slots);
    std::map<std::array<const std::vector<double>*, trees_per_task>, std::int64_t> blocks;
    const auto count = static_cast<int>(form.members.size());
    for (int first = 0; first < count; first += trees_per_task) {
      std::array<const std::vector<double>*, trees_per_task> parameters{};
      std::array<const std::vector<int>*, trees_per_task> columns{};
      for (int lane = 0; lane < trees_per_task; ++lane) {
        const TreeForm::Member& member = form.members[std::min(first + lane, count - 1)];
        parameters[lane] = member.parameters;
        columns[lane] = &member.columns;
        if (first + lane < count) outputs.emplace_back(member.root, out_size + lane);
      }
      const auto [block, is_new] = blocks.try_emplace(parameters, std::ssize(code.parameters));
      if (is_new) interleave(parameters, code.parameters);
      task.parameters = block->second;
      task.columns = std::ssize(code.columns);
      interleave(columns, code.columns);
      task.out = std::exchange(out_size, out_size + task.results * trees_per_task);
      tasks.push_back(task);
      effort += form.code.effort;
    }
  }
};

}  // namespace

SensorStage::SensorStage(kernels::Device& device, const Network& network, const Forest& forest,
                         const RowCells& cells)
    : device_(device),
      network_(network),
      forest_(forest),
      cells_(cells),
      row_(device, cells.classifiers.back()) {
  add_submodel({});
}

int SensorStage::anchor_of(const std::vector<int>& nodes) {
  const auto [number, is_new] = anchor_numbers_.try_emplace(nodes, std::ssize(anchors_));
  if (is_new) {
    const auto size = static_cast<int>(count_combinations(network_, nodes));
    anchors_.push_back({nodes, static_cast<int>(messages_.size()), size});
    messages_.resize(messages_.size() + size);
    lifted_zeros_.resize(messages_.size());
  }
  return number->second;
}

void SensorStage::add_submodel(const std::vector<bool>& measured) {
  MessageWriter writer(network_, forest_, cells_, measured);
  TreeTasks all;
  for (const TreeForm& form : sort_by_form(writer, forest_)) all.add(form);
  const std::int64_t count = std::ssize(all.tasks);
  Submodel submodel{DeviceCode(device_, all.code),
                    to_device(device_, all.tasks),
                    count,
                    static_cast<int>(all.effort / std::max<std::int64_t>(count, 1)),
                    {},
                    {},
                    {},
                    all.out_size,
                    Passage(device_, all.out_size)};
  for (const auto& [root, out] : all.outputs) {
    std::vector<int> parents;
    for (const Parent& parent : network_.parents(root)) parents.push_back(parent.node);
    const std::span<const int> active = writer.active_in(root);
    submodel.active.insert(submodel.active.end(), active.begin(), active.end());
    const bool action = writer.is_action(root);
    submodel.results.push_back(
        {anchor_of(parents), out, action ? static_cast<int>(submodel.active.size()) : -1});
  }
  const std::vector<Classifier>& classifiers = network_.settings().classifiers;
  for (int i = 0; i < std::ssize(classifiers); ++i) {
    const int node = classifiers[i].node;
    if (forest_.in_tree[node] || !(measured.empty() || measured[node])) continue;
    submodel.classifiers.emplace_back(i, anchor_of({node}));
  }
  submodels_.push_back(std::move(submodel));
  // The first launch sets up the memory that later ones reuse.
  const std::vector<double> blank(cells_.classifiers.back(), std::nan(""));
  measure(blank, static_cast<int>(submodels_.size()) - 1);
}

double SensorStage::measure(std::span<const double> row, int submodel) {
  std::ranges::fill(messages_, 0);
  if (row.empty()) return 0;
  std::ranges::fill(lifted_zeros_, 0);
  for (Anchor& anchor : anchors_) {
    anchor.common = 0;
    anchor.zeros = 0;
  }
  add_trees(submodels_[submodel], row);
  for (const auto& [classifier, anchor] : submodels_[submodel].classifiers) {
    if (!add_classifier(classifier, anchors_[anchor], row)) return log_of_zero;
  }
  double factor = 0;
  for (const Anchor& anchor : anchors_) factor += normalise(anchor);
  return factor;
}

void SensorStage::add_trees(Submodel& submodel, std::span<const double> row) {
  if (submodel.task_count == 0) return;
  device_.run(kernels::TreeMessages<double>{submodel.code.program(), submodel.tasks.data(),
                                            submodel.task_count, submodel.effort, row_.send(row),
                                            submodel.out.data()});
  const double* out = submodel.out.fetch(submodel.out_size);
  int next = 0;
  for (auto tree = submodel.results.begin(); tree != submodel.results.end();) {
    // Trees on one anchor mostly follow each other, and their sum then stays in a register.
    const int number = tree->anchor;
    Anchor& anchor = anchors_[number];
    double* messages = &messages_[anchor.first];
    double common = 0;
    for (; tree != submodel.results.end() && tree->anchor == number; ++tree) {
      const double* own = out + tree->out;
      if (tree->active_end < 0) {
        for (int r = 0; r < anchor.size; ++r) messages[r] += own[r * trees_per_task];
      } else if (own[0] > kernels::impossible_message) {
        common += own[0];
        const double difference = own[trees_per_task] - own[0];
        for (; next < tree->active_end; ++next) messages[submodel.active[next]] += difference;
      } else {
        ++anchor.zeros;
        for (; next < tree->active_end; ++next) {
          messages[submodel.active[next]] += own[trees_per_task];
          ++lifted_zeros_[anchor.first + submodel.active[next]];
        }
      }
    }
    anchor.common += common;
  }
}

bool SensorStage::add_classifier(int classifier, const Anchor& anchor,
                                 std::span<const double> row) {
  const std::span<const double> cells = row.subspan(cells_.classifiers[classifier], anchor.size);
  if (std::ranges::all_of(cells, [](double cell) { return std::isnan(cell); })) return true;
  const std::vector<double>& prior = network_.settings().classifiers[classifier].prior;
  for (int r = 0; r < anchor.size; ++r) {
    if (!(cells[r] >= 0) || std::isinf(cells[r])) return false;
    messages_[anchor.first + r] += std::log2(cells[r] / prior[r]);
  }
  return true;
}

double SensorStage::normalise(const Anchor& anchor) {
  const std::span<double> messages = std::span(messages_).subspan(anchor.first, anchor.size);
  for (int r = 0; anchor.zeros > 0 && r < anchor.size; ++r) {
    if (lifted_zeros_[anchor.first + r] < anchor.zeros) messages[r] = log_of_zero;
  }
  Eigen::Map<Eigen::ArrayXd> values(messages.data(), anchor.size);
  const double top = values.maxCoeff();
  if (!(top > kernels::impossible_message)) return log_of_zero;
  for (double& message : messages) {
    message =
        message > kernels::impossible_message ? (message - top) * std::numbers::ln2 : log_of_zero;
  }
  return (top + anchor.common) * std::numbers::ln2;
}

}  // namespace credent::online
