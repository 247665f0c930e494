// service_load PORT LOG WRITERS SUBSCRIBERS LINES RATE: posts a log to a world service on loopback
// in batches of LINES, at RATE batches a second or at full speed for 0, while subscribers follow
// the events. The first subscriber never reads. Prints the rate and the delays as JSON.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

void require(bool sound, std::string_view what) {
  if (sound) return;
  fmt::print(stderr, "service_load: {}\n", what);
  std::_Exit(1);
}

int connect_to(int port) {
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  require(connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "cannot connect");
  const int yes = 1;
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  return client;
}

void send_text(int client, std::string_view text) {
  require(send(client, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text), "cannot send");
}

std::string receive_until(int client, std::string_view ending) {
  std::string text;
  for (char piece[4096]; !text.ends_with(ending);) {
    const ssize_t count = recv(client, piece, sizeof piece, 0);
    require(count > 0, "the server hung up");
    text.append(piece, count);
  }
  require(text.starts_with("HTTP/1.1 200"), text);
  return text;
}

std::int64_t number_after(const std::string& text, std::string_view label) {
  const std::size_t place = text.find(label);
  require(place != std::string::npos, text);
  return std::stoll(text.substr(place + label.size()));
}

/// When the events up to an id were posted, or had arrived.
struct Moment {
  std::int64_t id;
  Clock::time_point time;
};

struct Subscriber {
  int client = -1;
  std::vector<Moment> arrivals;
  std::atomic<std::int64_t> reached = 0;
  std::int64_t bytes = 0;

  /// Looks only at the last whole event of each read, since it shares its cores with the server.
  void follow() {
    std::string piece(1 << 18, '\0');
    for (ssize_t count = 0; (count = recv(client, piece.data(), piece.size(), 0)) > 0;) {
      bytes += count;
      const std::string_view text(piece.data(), count);
      const std::size_t end = text.rfind("\n\n");
      const std::size_t start = end == std::string_view::npos ? end : text.rfind("id: ", end);
      if (start == std::string_view::npos) continue;
      arrivals.push_back({std::atoll(&text[start + 4]), Clock::now()});
      reached = arrivals.back().id;
    }
  }
};

std::vector<std::string> requests_for(const char* path, int lines_per_batch) {
  std::vector<std::string> requests;
  std::ifstream log(path);
  for (std::string line, body; log; body.clear()) {
    for (int i = 0; i < lines_per_batch && std::getline(log, line); ++i) body += line + '\n';
    if (body.empty()) break;
    requests.push_back(fmt::format(
        "POST /observations HTTP/1.1\r\nHost: localhost\r\nIdempotency-Key: {}-{:09}\r\n"
        "Content-Length: {}\r\n\r\n{}",
        getpid(), requests.size(), body.size(), body));
  }
  return requests;
}

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  require(count == 7, "usage: service_load PORT LOG WRITERS SUBSCRIBERS LINES RATE");
  const int port = std::stoi(words[1]);
  const std::vector<std::string> requests = requests_for(words[2], std::stoi(words[5]));
  const double rate = std::stod(words[6]);

  std::vector<Subscriber> subscribers(std::stoi(words[4]));
  std::vector<std::jthread> readers;
  for (Subscriber& subscriber : subscribers) {
    subscriber.client = connect_to(port);
    send_text(subscriber.client, "GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n");
    receive_until(subscriber.client, "\n\n");
    if (&subscriber != subscribers.data()) readers.emplace_back(&Subscriber::follow, &subscriber);
  }

  std::vector<Moment> posts(requests.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::int64_t> accepted = 0;
  const auto start = Clock::now();
  const auto write = [&] {
    const int client = connect_to(port);
    for (std::size_t i = 0; (i = next++) < requests.size();) {
      if (rate > 0) std::this_thread::sleep_until(start + std::chrono::duration<double>(i / rate));
      posts[i].time = Clock::now();
      send_text(client, requests[i]);
      const std::string answer = receive_until(client, "}\n");
      posts[i].id = number_after(answer, "\"last_event\":");
      accepted += number_after(answer, "\"accepted\":");
    }
    close(client);
  };
  std::vector<std::jthread> writers(std::stoi(words[3]));
  for (std::jthread& writer : writers) writer = std::jthread(write);
  writers.clear();

  std::int64_t last = 0;
  for (const Moment& post : posts) last = std::max(last, post.id);
  for (std::size_t i = 1; i < subscribers.size(); ++i) {
    for (const auto since = Clock::now(); subscribers[i].reached < last; usleep(200)) {
      require(seconds(Clock::now() - since) < 10, "a subscriber never got the last event");
    }
  }
  const double elapsed = seconds(Clock::now() - start);
  for (Subscriber& subscriber : subscribers) shutdown(subscriber.client, SHUT_RDWR);
  readers.clear();

  std::vector<double> delays;
  std::vector<std::int64_t> sizes;
  for (std::size_t i = 1; i < subscribers.size(); ++i) {
    const std::vector<Moment>& arrivals = subscribers[i].arrivals;
    sizes.push_back(subscribers[i].bytes);
    for (const Moment& post : posts) {
      const auto arrival = std::partition_point(arrivals.begin(), arrivals.end(),
                                                [&](const Moment& at) { return at.id < post.id; });
      // A batch without events of its own has nothing to wait for.
      if (arrival != arrivals.end() && arrival->time > post.time) {
        delays.push_back(seconds(arrival->time - post.time));
      }
    }
  }
  require(!delays.empty(), "no subscriber got an event");
  std::sort(delays.begin(), delays.end());
  const auto [fewest, most] = std::minmax_element(sizes.begin(), sizes.end());
  fmt::print(R"({{"accepted": {}, "events": {}, "seconds": {}, "median": {}, "p99": {}, )"
             R"("fewest_bytes": {}, "most_bytes": {}}})"
             "\n",
             accepted.load(), last, elapsed, delays[delays.size() / 2],
             delays[delays.size() * 99 / 100], *fewest, *most);
}
