#include "host/serve/plugin/timed_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace credent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t socket_buffer_bytes = 65536;
/// Each byte of a body earns this much time, so a sender must keep up 10 kB a second.
constexpr auto time_per_byte = 100us;

}  // namespace

TimedSocket::TimedSocket(int socket, int stopping, double timeout_seconds)
    : socket_(socket),
      stopping_(stopping),
      timeout_(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(timeout_seconds))),
      input_(socket_buffer_bytes, '\0') {}

TimedSocket::Wait TimedSocket::wait(short events, Clock::time_point deadline,
                                    bool heed_stop) const {
  std::array<pollfd, 2> watched{{{socket_, events, 0}, {stopping_, POLLIN, 0}}};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int ready =
        poll(watched.data(), heed_stop ? 2 : 1, static_cast<int>(std::max<std::int64_t>(left, 0)));
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0) return Wait::late;
    return watched[1].revents != 0 ? Wait::stopped : Wait::ready;
  }
}

bool TimedSocket::receive() {
  std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  while (!failure_) {
    const Wait outcome = wait(POLLIN, read_deadline_, true);
    if (outcome == Wait::stopped) {
      failure_.emplace(503, "the server is stopping");
    } else if (outcome == Wait::late) {
      failure_.emplace(408, "the request came too slowly");
    } else if (const ssize_t count = recv(socket_, &input_[end_], input_.size() - end_, 0);
               count > 0) {
      end_ += count;
      return true;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      failure_.emplace(400, "the request is cut short");
    }
  }
  return false;
}

bool TimedSocket::await_request(std::int64_t budget) {
  read_deadline_ = Clock::now() + timeout_;
  if (begin_ == end_ && !receive()) return false;
  read_deadline_ = Clock::now() + timeout_;
  for (;;) {
    const std::string_view head(&input_[begin_], std::min(end_ - begin_, max_request_head_bytes));
    if (head.find("\r\n\r\n") != std::string_view::npos) break;
    if (head.size() == max_request_head_bytes) {
      throw HttpRefusal(head.find('\n') == std::string_view::npos ? 414 : 431,
                        "the request's line and headers take more than " +
                            std::to_string(max_request_head_bytes) + " bytes");
    }
    // These would wait for the time-out. The second is a TLS handshake.
    if (head.find("\n\n") != std::string_view::npos) {
      throw HttpRefusal(400, "the lines of a request must end in CRLF");
    }
    if (head.front() == '\x16') throw HttpRefusal(400, "this server speaks http, not https");
    if (!receive()) throw HttpRefusal(failure_.value_or(HttpRefusal(400, "")));
  }
  read_deadline_ = Clock::now() + timeout_;
  budget_ = budget;
  return true;
}

ssize_t TimedSocket::read(char* bytes, std::size_t count) {
  if (budget_ <= 0) {
    failure_.emplace(413, "the framing of the body is too large");
    return -1;
  }
  if (begin_ == end_) {
    if (!receive()) return -1;
    read_deadline_ = std::min(read_deadline_ + static_cast<std::int64_t>(end_) * time_per_byte,
                              Clock::now() + timeout_);
  }
  count = std::min(count, end_ - begin_);
  std::memcpy(bytes, &input_[begin_], count);
  for (std::size_t i = count - std::min<std::size_t>(count, 4); i < count; ++i) {
    last_bytes_ = last_bytes_ << 8 | static_cast<std::uint8_t>(bytes[i]);
  }
  begin_ += count;
  budget_ -= static_cast<std::int64_t>(count);
  return static_cast<ssize_t>(count);
}

bool TimedSocket::send_all(std::string_view bytes) {
  while (!bytes.empty() && !broken_) {
    const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      const Wait outcome = wait(POLLOUT, last_call_.value_or(Clock::now() + timeout_), !last_call_);
      if (outcome == Wait::stopped) last_call_ = Clock::now() + 1s;
      broken_ = outcome == Wait::late;
    } else {
      broken_ = errno != EINTR;
    }
  }
  return !broken_;
}

bool TimedSocket::write(std::string_view bytes) {
  if (bytes.size() >= socket_buffer_bytes / 4) return flush() && send_all(bytes);
  output_ += bytes;
  return output_.size() < socket_buffer_bytes ? !broken_ : flush();
}

bool TimedSocket::flush() {
  const bool sent = send_all(output_);
  output_.clear();
  return sent;
}

bool TimedSocket::wanted() { return !broken_ && wait(POLLRDHUP, Clock::now(), true) == Wait::late; }

void TimedSocket::linger() {
  if (!flush()) return;
  shutdown(socket_, SHUT_WR);
  const auto deadline = Clock::now() + std::min<Clock::duration>(timeout_, 2s);
  while (Clock::now() < deadline && wait(POLLIN, deadline, true) == Wait::ready &&
         recv(socket_, input_.data(), input_.size(), 0) > 0) {
  }
}

}  // namespace credent
