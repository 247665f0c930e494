#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/serve/http.hpp"

namespace credent {

/// Buffered reading and writing of a non-blocking socket, in which every wait has an end.
class TimedSocket : public HttpOutput {
 public:
  /// `stopping` becomes readable when the server stops.
  TimedSocket(int socket, int stopping, double timeout_seconds);

  [[nodiscard]] int descriptor() const { return socket_; }

  /// Waits until a request's line and headers are in the buffer, and lets `read` take `budget`
  /// bytes from there on. False if no request comes. Throws HttpRefusal for a late or long one.
  [[nodiscard]] bool await_request(std::int64_t budget);
  /// Negative on failure, even at the end of the input.
  [[nodiscard]] ssize_t read(char* bytes, std::size_t count);
  /// Why reading failed.
  [[nodiscard]] const std::optional<HttpRefusal>& failure() const { return failure_; }
  /// Whether what was read ends in an empty line, as a whole chunked body does.
  [[nodiscard]] bool after_empty_line() const { return last_bytes_ == 0x0D0A0D0A; }

  bool write(std::string_view bytes) override;
  bool flush() override;
  bool wanted() override;

  /// Ends the output and discards input for a moment. Closing with input unread would reset the
  /// connection, and the client might never see the answer.
  void linger();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Wait { ready, late, stopped };

  [[nodiscard]] Wait wait(short events, Clock::time_point deadline, bool heed_stop) const;
  [[nodiscard]] bool receive();
  [[nodiscard]] bool send_all(std::string_view bytes);

  int socket_;
  int stopping_;
  Clock::duration timeout_;
  Clock::time_point read_deadline_;
  /// When the answers under way must be out, once the server is stopping.
  std::optional<Clock::time_point> last_call_;
  std::string input_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t budget_ = 0;
  std::uint32_t last_bytes_ = 0;
  std::optional<HttpRefusal> failure_;
  std::string output_;
  bool broken_ = false;
};

}  // namespace credent
