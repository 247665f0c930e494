#include "host/serve/hub.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "host/serve/body.hpp"
#include "host/serve/history.hpp"

namespace credent {
namespace {

/// The events that a snapshot keeps while the server runs. The last one keeps more.
constexpr std::int64_t snapshot_event_bytes = 1'000'000;
/// So much log lies between snapshots, in their own size, that they cost little beside it.
constexpr std::int64_t log_per_snapshot = 4;

// The sender may free a submission as soon as it is answered, so the promise is moved out first.
void fulfil(std::promise<BatchReceipt>& done, BatchReceipt receipt) {
  std::promise<BatchReceipt>(std::move(done)).set_value(std::move(receipt));
}

void refuse(std::promise<BatchReceipt>& done, int status, const std::string& cause) {
  std::promise<BatchReceipt>(std::move(done))
      .set_exception(std::make_exception_ptr(HttpRefusal(status, cause)));
}

}  // namespace

Hub::Hub(Store& store, const ServiceOptions& options, std::function<void()> on_failure)
    : store_(&store),
      options_(options),
      on_failure_(std::move(on_failure)),
      events_(options.event_bytes) {
  recover();
  world_thread_ = std::thread(&Hub::keep_applying, this);
  store_thread_ = std::thread(&Hub::keep_writing, this);
}

Hub::~Hub() { end_threads(); }

void Hub::recover() {
  const std::vector<SnapshotMark> marks = store_->snapshots();
  const std::string damaged = damaged_store(options_.store);
  auto snapshot = marks.empty() ? std::nullopt : store_->snapshot(marks.back().batch);
  if (!snapshot) throw InvalidArgument(damaged);
  try {
    world_ = World::load(snapshot->state);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(options_.store + ": " + error.what());
  }
  applied_ = snapshot_batch_ = snapshot->mark.batch;
  next_snapshot_at_ =
      std::max(options_.snapshot_bytes, log_per_snapshot * std::ssize(snapshot->state));
  events_.publish(snapshot->events, world_.status().last_event);
  for (written_ = store_->last_batch(); applied_ < written_;) {
    const std::optional<StoredBatch> stored = store_->batch(applied_ + 1);
    if (!stored) throw InvalidArgument(damaged);
    RecordBatch batch(world_, stored->lines);
    (void)apply(batch, applied_ + 1, stored->key);
  }
  // Or else the tail would grow in a server that is always killed before its next snapshot.
  if (log_bytes_ >= next_snapshot_at_) take_snapshot(snapshot_event_bytes);
}

void Hub::upgrade() {
  if (world_.version() == world_version) return;
  const std::string line = R"({"upgrade":)" + std::to_string(world_version) + "}";
  RecordBatch batch(world_, line);
  try {
    static_cast<void>(submit(batch, {}));
  } catch (const HttpRefusal&) {
    return;
  }
  // The earlier program refuses this snapshot, instead of replaying what follows by its own rules.
  ask([this](const World&) { take_snapshot(options_.event_bytes); });
}

BatchReceipt Hub::submit(RecordBatch& batch, std::string_view key) {
  const std::string digest = key.empty() ? "" : body_digest(batch.text());
  const std::string packed = store_->pack(batch.text());
  Submission submission{&batch, {.packed_lines = packed, .key = key, .digest = digest}};
  std::future<BatchReceipt> receipt = submission.done.get_future();
  hand_to_store(submission);
  return receipt.get();
}

void Hub::ask(const std::function<void(const World&)>& query) {
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    require_sound_world();
    query(world_);
  });
  std::future<void> done = task->get_future();
  hand_to_world([task] { (*task)(); });
  done.get();
}

bool Hub::export_log(const std::function<bool(std::string_view)>& write) {
  ++exports_;
  const std::unique_ptr<Hub, void (*)(Hub*)> release(this, [](Hub* hub) { --hub->exports_; });
  std::int64_t last = 0;
  ask([&](const World&) { last = applied_; });
  // This takes the rejected lines out. On a full disk they stay, and a replay rejects them again.
  Submission settle;
  const std::future<BatchReceipt> settled = settle.done.get_future();
  hand_to_store(settle);
  settled.wait();
  return write_stored_log(*store_, last, write);
}

std::string Hub::store_problem() {
  const std::lock_guard lock(mutex_);
  return store_problem_;
}

void Hub::close() {
  ask([this](const World&) {
    if (log_bytes_ > 0) take_snapshot(options_.event_bytes);
  });
  end_threads();
}

void Hub::end_threads() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  world_called_.notify_one();
  store_called_.notify_one();
  for (std::thread* thread : {&world_thread_, &store_thread_}) {
    if (thread->joinable()) thread->join();
  }
}

void Hub::hand_to_store(Submission& submission) {
  {
    const std::lock_guard lock(mutex_);
    submissions_.push_back(&submission);
  }
  store_called_.notify_one();
}

void Hub::hand_to_world(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  world_called_.notify_one();
}

void Hub::keep_writing() {
  for (;;) {
    std::unique_lock lock(mutex_);
    store_called_.wait(lock, [&] { return !submissions_.empty() || due_snapshot_ || closing_; });
    const std::vector<Submission*> waiting = std::exchange(submissions_, {});
    const std::optional<DueSnapshot> due = std::exchange(due_snapshot_, std::nullopt);
    std::move(settlements_.begin(), settlements_.end(), std::back_inserter(unwritten_));
    settlements_.clear();
    lock.unlock();
    if (waiting.empty() && !due) return;

    std::vector<Submission*> group;
    for (Submission* submission : waiting) {
      if (is_new(*submission, group)) group.push_back(submission);
    }
    // A restart settles only the batches after the snapshot, so the others must come before it.
    if ((!group.empty() || due) && write_group(group) && due) write_snapshot(*due);
  }
}

bool Hub::is_new(Submission& submission, const std::vector<Submission*>& group) {
  const NewBatch& entry = submission.entry;
  if (entry.key.empty()) return true;
  if (std::any_of(group.begin(), group.end(),
                  [&](const Submission* other) { return other->entry.key == entry.key; })) {
    hand_to_store(submission);
    return false;
  }
  std::optional<StoredReceipt> known;
  try {
    known = store_->receipt(entry.key);
  } catch (const std::exception& error) {
    report(error.what());
    refuse(submission.done, 507, std::string("nothing was stored: ") + error.what());
    return false;
  }
  if (!known) return true;
  for (const BatchSettlement& settled : unwritten_) {
    if (known->answer.empty() && settled.number == known->batch) known->answer = settled.answer;
  }
  if (known->digest != entry.digest) {
    refuse(submission.done, 422, "this Idempotency-Key was used for another body");
  } else if (!known->answer.empty()) {
    fulfil(submission.done, {std::move(known->answer), true});
  } else {
    // The first is still in the world's queue. This one comes back when it has passed.
    hand_to_world([this, &submission] {
      if (failed_) return finish(submission);
      hand_to_store(submission);
    });
  }
  return false;
}

bool Hub::write_group(const std::vector<Submission*>& group) {
  std::vector<NewBatch> entries;
  try {
    for (Submission* submission : group) {
      if (submission->batch == nullptr) continue;
      submission->entry.number = written_ + std::ssize(entries) + 1;
      entries.push_back(submission->entry);
    }
    store_->append(entries, unwritten_, options_.keep_keys);
  } catch (const std::exception& error) {
    report(error.what());
    for (Submission* submission : group) {
      refuse(submission->done, 507, std::string("nothing was stored: ") + error.what());
    }
    return false;
  }
  if (!entries.empty()) report("");
  written_ += std::ssize(entries);
  unwritten_.clear();
  for (Submission* submission : group) {
    if (submission->batch == nullptr) {
      fulfil(submission->done, {});
    } else {
      hand_to_world([this, submission] { finish(*submission); });
    }
  }
  return true;
}

void Hub::write_snapshot(const DueSnapshot& due) {
  try {
    if (due.snapshot.mark.batch == snapshot_batch_) return store_->keep_events(due.snapshot.events);
    store_->add_snapshot(
        due.snapshot, due.log_bytes - snapshot_log_bytes_,
        exports_ > 0 ? std::numeric_limits<std::int64_t>::max() : options_.retain_bytes);
    snapshot_batch_ = due.snapshot.mark.batch;
    snapshot_log_bytes_ = due.log_bytes;
  } catch (const std::exception& error) {
    report(std::string("a snapshot was skipped: ") + error.what());
  }
}

void Hub::report(const std::string& problem) {
  std::unique_lock lock(mutex_);
  const bool news = std::exchange(store_problem_, problem) != problem;
  lock.unlock();
  if (news && !problem.empty() && options_.warn) options_.warn(problem);
}

void Hub::keep_applying() {
  for (;;) {
    std::unique_lock lock(mutex_);
    world_called_.wait(lock, [&] { return !tasks_.empty() || closing_; });
    if (tasks_.empty()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

std::string Hub::apply(RecordBatch& batch, std::int64_t number, std::string_view key) {
  std::int64_t last_event = events_.last_id();
  const auto publish = [&] {
    events_.publish(frames_, last_event);
    frames_.clear();
  };
  for (std::size_t i = 0; i < batch.lines().size(); ++i) {
    const WorldChanges* changes = batch.apply(world_, i);
    if (changes == nullptr) continue;
    for (const WorldEvent& event : changes->events) {
      EventFeed::begin_frame(frames_, event.id, event_kind_name(event.kind));
      append_json(frames_, event);
      frames_ += "\n\n";
      last_event = event.id;
    }
    // A long batch publishes on its way, and not only at its end.
    if (frames_.size() >= EventFeed::run_bytes) publish();
  }
  publish();
  applied_ = number;
  log_bytes_ += std::ssize(batch.text()) + 1;

  std::string answer = batch.answer(last_event);
  BatchSettlement settlement{number, std::string(key), answer, batch.accepted_text()};
  if (!key.empty() || settlement.accepted_lines) {
    const std::lock_guard lock(mutex_);
    settlements_.push_back(std::move(settlement));
  }
  return answer;
}

void Hub::finish(Submission& submission) {
  std::promise<BatchReceipt> done = std::move(submission.done);
  try {
    require_sound_world();
    done.set_value({apply(*submission.batch, submission.entry.number, submission.entry.key)});
  } catch (const std::exception&) {
    failed_ = true;
    on_failure_();
    return refuse(done, 503, "the server ran out of memory; the batch is stored for its restart");
  }
  if (log_bytes_ >= next_snapshot_at_) take_snapshot(snapshot_event_bytes);
}

void Hub::take_snapshot(std::int64_t event_bytes) {
  next_snapshot_at_ = log_bytes_ + options_.snapshot_bytes;
  try {
    DueSnapshot due{{{applied_, steady_time(world_)}, world_.save(), events_.tail(event_bytes)},
                    log_bytes_};
    next_snapshot_at_ =
        std::max(next_snapshot_at_, log_bytes_ + log_per_snapshot * std::ssize(due.snapshot.state));
    const std::lock_guard lock(mutex_);
    due_snapshot_ = std::move(due);
  } catch (const std::exception& error) {
    report(std::string("a snapshot was skipped: ") + error.what());
  }
  store_called_.notify_one();
}

void Hub::require_sound_world() const {
  if (failed_) throw HttpRefusal(503, "the world model ran out of memory");
}

}  // namespace credent
