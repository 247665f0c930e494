// Small enough for ThreadSanitizer.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <thread>

#include "credent/serve/service.hpp"
#include "credent/world/replay.hpp"
#include "host/serve/plugin/parts.hpp"
#include "tests/io/scratch.hpp"

namespace credent {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Descriptor send_request(int port, const std::string& line, const std::string& rest = "\r\n") {
  Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const std::string text = line + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n" + rest;
  EXPECT_EQ(send(client.get(), text.data(), text.size(), MSG_NOSIGNAL), std::ssize(text));
  return client;
}

/// Up to `mark`, or to the end.
std::string read_answer(const Descriptor& client, const std::string& mark = "never") {
  std::string text;
  for (char piece[4096]; text.find(mark) == std::string::npos;) {
    const ssize_t count = recv(client.get(), piece, sizeof piece, 0);
    if (count <= 0) break;
    text.append(piece, count);
  }
  return text;
}

class ServiceThreads : public test::InScratchFolder {};

TEST_F(ServiceThreads, WritersReadersAndSubscribersAgreeOnOneHistory) {
  constexpr int batches = 30;
  std::string scene;
  {
    WorldService service(
        {.store = "world.db", .port = 0, .retain_bytes = 20'000, .snapshot_bytes = 1});
    std::jthread server([&] { service.run(); });
    const int port = service.port();
    const auto get = [&](const std::string& path) {
      return read_answer(send_request(port, "GET " + path));
    };
    const Descriptor subscriber = send_request(port, "GET /events?after=0");
    const Descriptor stalled = send_request(port, "GET /events?after=0");

    // Two writers send each batch, under the same key.
    std::vector<std::jthread> clients;
    clients.reserve(8);
    for (int writer = 0; writer < 4; ++writer) {
      clients.emplace_back([port, thing = writer / 2] {
        for (int i = 0; i < batches; ++i) {
          const std::string body = fmt::format(
              R"({{"time": {}, "attributes": {{"position": [{}, 0]}}}}{}bad)", i, 5 * thing, '\n');
          const std::string rest =
              fmt::format("Idempotency-Key: {}-{}\r\nContent-Length: {}\r\n\r\n{}", thing, i,
                          body.size(), body);
          EXPECT_THAT(read_answer(send_request(port, "POST /observations", rest)),
                      HasSubstr(R"({"accepted":1,"observations":1,"rejected":1,)"));
        }
      });
    }
    for (const char* path :
         {"/status", "/representatives", "/export", "/representatives?time=-1e6"}) {
      clients.emplace_back([&, path] {
        for (int i = 0; i < 10; ++i) {
          EXPECT_THAT(get(path),
                      testing::AnyOf(StartsWith("HTTP/1.1 200"), StartsWith("HTTP/1.1 410")));
        }
      });
    }
    clients.clear();

    EXPECT_THAT(get("/status"), HasSubstr(fmt::format("\"observations\":{},", 2 * batches)));
    const std::string events = read_answer(subscriber, fmt::format("id: {}\nevent", batches));
    for (std::size_t id = 1, place = 0; id <= batches; ++id) {
      place = events.find(fmt::format("id: {}\nevent", id), place);
      EXPECT_NE(place, std::string::npos) << id;
    }
    scene = get("/representatives");
    service.stop();
  }

  std::string text;
  export_store("world.db", [&](std::string_view bytes) { text += bytes; });
  save("export.jsonl", text);
  InputFile log("export.jsonl");
  World world = read_state_line(log).value_or(World());
  EXPECT_EQ(replay_log(world, log).rejected, 0);
  EXPECT_THAT(scene, testing::EndsWith("\r\n\r\n" + format_json(world.scene()) + '\n'));
}

}  // namespace
}  // namespace credent

#if defined(__SANITIZE_THREAD__)
/// The packaged cpp-httplib is not instrumented, so the guards of its static variables are unseen
/// and its reading them would be reported. Calls back into credent are still watched.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "called_from_lib:libcpp-httplib.so\n";
}
#endif
