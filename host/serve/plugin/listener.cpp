// Gives each connection a thread of its own, so that no stream or slow client keeps another
// waiting.

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <deque>
#include <list>
#include <system_error>
#include <thread>

#include "host/serve/plugin/parts.hpp"

namespace credent {
namespace {

using namespace std::chrono_literals;

void enable_socket_option(int socket, int level, int option) {
  const int yes = 1;
  setsockopt(socket, level, option, &yes, sizeof yes);
}

Descriptor listening_socket(const std::string& host, int port) {
  const std::string failure = "cannot listen on " + host + ", port " + std::to_string(port) + ": ";
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw InvalidArgument(failure + gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, &freeaddrinfo);
  Descriptor result(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Allows a restart at once. cpp-httplib's SO_REUSEPORT would let two servers share the port.
  if (result.get() >= 0) enable_socket_option(result.get(), SOL_SOCKET, SO_REUSEADDR);
  if (result.get() < 0 || bind(result.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(result.get(), SOMAXCONN) != 0) {
    const int problem = errno;
    throw InvalidArgument(failure + std::generic_category().message(problem) +
                          (problem == EADDRINUSE ? "; choose another, or 0 for a free one" : ""));
  }
  return result;
}

class SocketListener : public HttpListener {
 public:
  explicit SocketListener(HttpSettings settings)
      : settings_(std::move(settings)),
        socket_(listening_socket(settings_.host, settings_.port)),
        stopping_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (stopping_.get() < 0) throw Error("cannot listen: too many open files");
  }

  int port() const override {
    sockaddr_in6 address{};  // An IPv4 address has its port in the same place.
    socklen_t size = sizeof address;
    getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin6_port);
  }

  void run() override {
    for (;;) {
      std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {stopping_.get(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), refused_.empty() ? 1000 : 10);
      if (watched[1].revents != 0) break;
      connections_.remove_if([](const Connection& connection) { return connection.done.load(); });
      if (watched[0].revents != 0) accept_one();
      drain_refused();
    }
    shutdown(socket_.get(), SHUT_RDWR);
    connections_.clear();
  }

  void stop() override { eventfd_write(stopping_.get(), 1); }

 private:
  struct Connection {
    std::atomic<bool> done = false;
    std::jthread thread;
  };
  struct Refused {
    Descriptor socket;
    std::chrono::steady_clock::time_point until;
  };

  void accept_one() {
    Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (client.get() < 0) {
      if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(10ms);
      return;
    }
    if (std::ssize(connections_) >= settings_.max_connections) return refuse(std::move(client));
    enable_socket_option(client.get(), IPPROTO_TCP, TCP_NODELAY);
    Connection& connection = connections_.emplace_back();
    try {
      connection.thread = std::jthread([this, &connection, socket = std::move(client)] {
        try {
          serve_connection(socket.get(), stopping_.get(), settings_);
        } catch (const std::exception&) {
          // Out of memory. The client sees the connection close.
        }
        connection.done = true;
      });
    } catch (const std::system_error&) {
      connections_.pop_back();
    }
  }

  void refuse(Descriptor client) {
    const std::string text =
        refusal_text(settings_, {503, "the server is at its limit of " +
                                          std::to_string(settings_.max_connections) +
                                          " connections; try again shortly"});
    send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
    shutdown(client.get(), SHUT_WR);
    if (refused_.size() == 128) refused_.pop_front();
    refused_.push_back({std::move(client), std::chrono::steady_clock::now() + 2s});
  }

  /// Closing with the request unread would reset the connection, and hide the answer.
  void drain_refused() {
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(refused_, [&](const Refused& client) {
      // TCP discards the bytes under this flag.
      const ssize_t count = recv(client.socket.get(), scrap_.data(), scrap_.size(), MSG_TRUNC);
      return count == 0 || (count < 0 && errno != EAGAIN) || now > client.until;
    });
  }

  HttpSettings settings_;
  Descriptor socket_;
  Descriptor stopping_;
  std::list<Connection> connections_;
  std::deque<Refused> refused_;
  std::array<char, 1 << 18> scrap_;
};

}  // namespace

std::unique_ptr<HttpListener> listen_on_socket(HttpSettings settings) {
  return std::make_unique<SocketListener>(std::move(settings));
}

}  // namespace credent
