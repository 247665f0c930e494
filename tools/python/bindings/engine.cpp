#include "tools/python/bindings/engine.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Between looks at Python. Each may wait 5 ms for the GIL.
constexpr std::chrono::milliseconds look_interval(100);

nb::tuple read_settings() {
  PyObject* settings = nullptr;
  if (PyContextVar_Get(current_settings().ptr(), nullptr, &settings) < 0) throw nb::python_error();
  return nb::steal<nb::tuple>(settings);
}

/// One call into the library.
class Watch {
 public:
  explicit Watch(nb::object report) : report_(std::move(report)) {}

  /// Only the caller's thread looks at Python, since no other gets its signals.
  void look(const Progress& progress) {
    if (!failure_ && std::this_thread::get_id() == caller_ && Clock::now() >= next_look_) {
      const WithGil gil;
      try {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (!report_.is_none()) {
          call_python(report_, nb::str(progress.stage.data(), progress.stage.size()),
                      nb::float_(progress.fraction));
        }
      } catch (...) {
        failure_ = std::current_exception();
      }
      next_look_ = Clock::now() + look_interval;
    }
    // Returning false would cancel the context for good.
    if (failure_) throw Cancelled();
  }

  void raise_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  nb::object report_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_look_ = report_.is_none() ? Clock::now() + look_interval : Clock::now();
  std::exception_ptr failure_;
};

}  // namespace

struct Engine::Slot {
  Slot(DeviceChoice chosen, int count)
      : device(chosen),
        threads(count),
        context({.device = chosen, .threads = count, .progress = [this](const Progress& progress) {
                   if (watch != nullptr) watch->look(progress);
                   return true;
                 }}) {}

  DeviceChoice device;
  int threads;
  Watch* watch = nullptr;
  std::mutex turn;
  std::atomic<std::thread::id> user;
  Context context;
};

namespace {

/// Guarded by the GIL. It is never destroyed, since CUDA may be gone by then.
std::vector<std::unique_ptr<Engine::Slot>>& idle_slots() {
  static auto* slots = new std::vector<std::unique_ptr<Engine::Slot>>;
  return *slots;
}

class Turn {
 public:
  Turn(Engine::Slot& slot, Watch* watch) : slot_(slot) {
    if (slot.user == std::this_thread::get_id()) {
      throw InvalidArgument("an object cannot be used from within one of its own calls");
    }
    if (!slot.turn.try_lock()) {
      const WithoutGil without_gil;
      slot.turn.lock();
    }
    slot.user = std::this_thread::get_id();
    slot.watch = watch;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    slot_.watch = nullptr;
    slot_.user = std::thread::id();
    slot_.turn.unlock();
  }

 private:
  Engine::Slot& slot_;
};

}  // namespace

nb::handle current_settings() {
  static PyObject* const variable =
      PyContextVar_New("credent", nb::make_tuple("auto", 0, nb::none()).ptr());
  return variable;
}

Engine::Engine(const Workload& work, std::optional<DeviceChoice> device) {
  const nb::tuple settings = read_settings();
  ContextOptions options;
  parse("device", settings[0], options.device);
  parse("threads", settings[1], options.threads);
  if (device && options.device == DeviceChoice::automatic) options.device = *device;
  if (device && options.device != *device) {
    throw InvalidArgument("the array is on a GPU, but the device is \"cpu\"; move it to the host");
  }
  options.device = device_for(options.device, work);
  auto& idle = idle_slots();
  const auto found = std::find_if(idle.rbegin(), idle.rend(), [&](const auto& slot) {
    return slot->device == options.device && slot->threads == options.threads;
  });
  if (found != idle.rend()) {
    slot_ = std::move(*found);
    idle.erase(std::next(found).base());
    return;
  }
  slot_ = std::make_unique<Slot>(options.device, options.threads);
  const std::string& reason = slot_->context.fallback_reason();
  if (!reason.empty() &&
      PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "using the CPU: %s", reason.c_str()) < 0) {
    throw nb::python_error();
  }
}

Engine::~Engine() {
  constexpr std::size_t most_idle = 32;
  auto& idle = idle_slots();
  if (idle.size() == most_idle) idle.erase(idle.begin());
  idle.push_back(std::move(slot_));
}

void Engine::run(const std::function<void(Context&)>& work) {
  Watch watch(read_settings()[2]);
  const Turn turn(*slot_, &watch);
  try {
    const WithoutGil without_gil;
    work(slot_->context);
  } catch (...) {
    watch.raise_failure();
    throw;
  }
  watch.raise_failure();
}

void Engine::run_briefly(const std::function<void(Context&)>& work) {
  const Turn turn(*slot_, nullptr);
  work(slot_->context);
}

}  // namespace credent::python
