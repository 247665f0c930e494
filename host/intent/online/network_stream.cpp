#include "credent/intent/network_stream.hpp"

#include <utility>

#include "host/intent/online/slice_joiner.hpp"

namespace credent {

struct NetworkStream::State {
  struct Moment {
    online::OpenSlice slice;
    /// Without that slice, and with it.
    NetworkBelief before;
    NetworkBelief after;
  };

  struct Event {
    double time = 0;
    std::vector<double> row;
    std::vector<double> window_starts;
  };

  State(std::shared_ptr<NetworkFilter> own_filter, const ReplayOptions& options)
      : filter(std::move(own_filter)),
        joiner(filter->network()),
        spare{joiner.start(), filter->belief(), filter->belief()},
        replay(spare, options),
        event{0, spare.slice.row, spare.slice.covered},
        predicted(filter->belief()) {}

  void apply(Moment& moment, const Event& own) {
    spare.slice = moment.slice;
    const bool starts = joiner.add(spare.slice, own.time, own.row, own.window_starts);
    filter->step(starts ? moment.after : moment.before, spare.slice.row, spare.slice.gap,
                 spare.after);
    std::swap(moment.slice, spare.slice);
    if (starts) std::swap(moment.before, moment.after);
    std::swap(moment.after, spare.after);
  }

  std::shared_ptr<NetworkFilter> filter;
  online::SliceJoiner joiner;
  /// Takes a row first, so that one which is refused changes nothing.
  Moment spare;
  Replay<Moment, Event> replay;
  Event event;
  NetworkBelief predicted;
};

NetworkStream::NetworkStream(NetworkFilter filter, const ReplayOptions& replay)
    : NetworkStream(std::make_shared<NetworkFilter>(std::move(filter)), replay) {}
NetworkStream::NetworkStream(std::shared_ptr<NetworkFilter> filter, const ReplayOptions& replay)
    : state_(std::make_unique<State>(std::move(filter), replay)) {}
NetworkStream::NetworkStream(NetworkStream&&) noexcept = default;
NetworkStream& NetworkStream::operator=(NetworkStream&&) noexcept = default;
NetworkStream::~NetworkStream() = default;

Arrival NetworkStream::push(double time, std::span<const double> row,
                            std::span<const double> window_starts) {
  State::Event& event = state_->event;
  event.time = time;
  event.row.assign(row.begin(), row.end());
  event.window_starts.assign(window_starts.begin(), window_starts.end());
  return state_->replay.push(time, event, [this](State::Moment& moment, const State::Event& own) {
    state_->apply(moment, own);
  });
}

const NetworkBelief& NetworkStream::belief() const { return state_->replay.state().after; }

const NetworkBelief& NetworkStream::predict(double seconds) {
  const double slices = state_->joiner.slices_in(seconds);
  if (slices == 0 && belief().steps > 0) return belief();
  state_->filter->step(belief(), {}, slices, state_->predicted);
  return state_->predicted;
}

double NetworkStream::time() const { return state_->replay.newest(); }
std::int64_t NetworkStream::replaced() const { return state_->replay.state().slice.replaced; }
NetworkFilter& NetworkStream::filter() { return *state_->filter; }

}  // namespace credent
