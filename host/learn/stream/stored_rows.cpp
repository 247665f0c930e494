#include "host/learn/stream/stored_rows.hpp"

#include <algorithm>
#include <future>

#include "credent/core/error.hpp"
#include "host/learn/em.hpp"
#include "host/learn/stream/foreign_blocks.hpp"
#include "host/mixture/lcd.hpp"

namespace credent {
namespace {

/// Whether the device would still have room for the blocks in transit and the kernels' own needs.
bool has_room(Context& context, std::size_t block_bytes) {
  if (context.device_kind() == "cpu") return true;
  try {
    const kernels::Buffer<char> probe(context.device(), 8 * block_bytes);
    return true;
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace

StoredRows::StoredRows(Context& context, const Frame& frame, const Census& census, Shelf& shelf,
                       std::vector<RowStore::Entry> complete,
                       std::vector<RowStore::Entry> incomplete)
    : context_(context), frame_(frame), census_(census), shelf_(shelf), raw_(std::move(complete)) {
  for (RowStore::Entry& entry : incomplete) {
    if (entry.item.bytes.empty()) spilled_rows_ += entry.rows;
    incomplete_.push_back({std::move(entry)});
  }
}

StoredRows::StoredRows(Context& context, const Frame& frame, const Census& census, Shelf& shelf,
                       ForeignBlocks& foreign)
    : context_(context), frame_(frame), census_(census), shelf_(shelf), foreign_(&foreign) {}

void StoredRows::stand_in(const Sample& sample, const std::vector<std::int64_t>& completed) {
  if (completed.empty()) {
    stand_ins_.emplace(context_, sample.points(), sample.weights(), frame_.precision());
  } else {
    const auto [points, weights] = sample.gather(completed);
    stand_ins_.emplace(context_, points, weights, frame_.precision());
  }
}

MomentSums StoredRows::responsibilities(const GaussianMixture& mixture) {
  const TermSet terms = terms_in(context_, frame_, mixture);
  MomentSums total = zero_sums(frame_, mixture);
  const auto add = [&](MomentSums sums) {
    std::ranges::transform(total.entries(), sums.entries(), total.entries().begin(), std::plus());
  };
  for_each_block([&](const DeviceRows& rows) { add(rows.responsibilities(terms)); });
  for (Incomplete& block : incomplete_) add(marginalised(block, mixture));
  return total;
}

Eigen::VectorXd StoredRows::gaps(const GaussianMixture& mixture, const Quadrature& widths) {
  Eigen::VectorXd total = Eigen::VectorXd::Zero(mixture.size());
  for_each_block([&](const DeviceRows& rows) {
    const double share = rows.total_weight() / count();
    if (share > 0) total += share * data_gaps(rows, mixture, widths);
  });
  if (stand_ins_) {
    const auto share = static_cast<double>(census_.incomplete_weight / census_.weight);
    total += share * data_gaps(*stand_ins_, mixture, widths);
  }
  return total;
}

void StoredRows::expect(const GaussianMixture& mixture, int passes) {
  if (!cells_ && repays_sorting(context_, mixture, passes)) cells_.emplace(mixture);
}

void StoredRows::for_each_block(const Visit& visit) {
  if (foreign_ != nullptr) return foreign_pass(visit);
  if (!raw_.empty()) return first_pass(visit);
  const auto fetch = [this](std::size_t i) {
    if (i == spilled_.size()) return std::future<DeviceRows>();
    return std::async(std::launch::async, [this, i] {
      return DeviceRows(context_, spilled_[i].shape, shelf_.get(spilled_[i].image, buffer_));
    });
  };
  std::future<DeviceRows> next = fetch(0);
  for (const DeviceRows& rows : resident_) {
    context_.poll();
    visit(rows);
  }
  for (std::size_t i = 0; i < spilled_.size(); ++i) {
    context_.poll();
    const DeviceRows rows = next.get();
    next = fetch(i + 1);
    visit(rows);
  }
}

void StoredRows::first_pass(const Visit& visit) {
  for (RowStore::Entry& entry : std::exchange(raw_, {})) {
    context_.poll();
    RowBlock block = RowStore::unpack(shelf_.get(entry.item, buffer_));
    shelf_.remove(entry.item);
    DeviceRows rows = upload(counted(std::move(block)));
    visit(rows);
    if (spilled_.empty() && reserve(rows.shape().bytes())) {
      resident_.push_back(std::move(rows));
    } else {
      rows.save(buffer_);
      spilled_.push_back({shelf_.put_on_disk(buffer_), rows.shape()});
      spilled_rows_ += rows.size();
    }
  }
}

void StoredRows::foreign_pass(const Visit& visit) {
  for (std::size_t i = 0; i < foreign_->size(); ++i) {
    context_.poll();
    if (i < resident_.size()) {
      visit(resident_[i]);
      continue;
    }
    DeviceRows rows = foreign_->whitened(i, frame_);
    visit(rows);
    if (i == resident_.size() && reserve(rows.shape().bytes()))
      resident_.push_back(std::move(rows));
  }
}

bool StoredRows::reserve(std::int64_t bytes) {
  return has_room(context_, bytes) && shelf_.reserve(bytes);
}

MomentSums StoredRows::marginalised(Incomplete& block, const GaussianMixture& mixture) {
  context_.poll();
  if (block.prepared) return block.prepared->responsibilities(mixture);
  Shelf::Item& item = block.entry.item;
  const RowBlock rows = counted(RowStore::unpack(shelf_.get(item, buffer_)));
  IncompleteRows prepared(context_, frame_, rows.values, rows.weights);
  MomentSums sums = prepared.responsibilities(mixture);
  // At worst each row has a pattern of its own, which takes several times the room of its cells.
  const std::int64_t bytes = 4 * item.size;
  if (!item.bytes.empty() && reserve(bytes)) {
    block.prepared = std::move(prepared);
    shelf_.remove(item);
  }
  return sums;
}

RowBlock StoredRows::counted(RowBlock block) const {
  const long double scale = census_.scale();
  if (scale == 1) return block;
  for (double& weight : block.weights) weight = static_cast<double>(scale * weight);
  return block;
}

DeviceRows StoredRows::upload(RowBlock block) const {
  block.values = frame_.enter(block.values);
  DeviceRows rows(context_, block.values, block.weights, frame_.precision());
  if (!cells_) return rows;
  const Cells cells(rows, *cells_);
  const std::span order(cells.order);
  return {context_, block.values(order, Eigen::all), block.weights(order), frame_.precision()};
}

}  // namespace credent
