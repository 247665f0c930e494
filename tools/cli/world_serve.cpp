#include "tools/cli/world_serve.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "credent/io/input_file.hpp"
#include "credent/serve/service.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/world_arguments.hpp"

namespace credent::cli {
namespace {

std::atomic<WorldService*> running_service = nullptr;

/// While one lives, Ctrl-C, SIGTERM and a hang-up let the service finish, and the program succeed.
class ServiceStopsOnSignal {
 public:
  explicit ServiceStopsOnSignal(WorldService& service) {
    running_service = &service;
    const auto stop = [](int) {
      if (WorldService* running = running_service) running->stop();
    };
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, stop);
    if (std::signal(SIGHUP, stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
    std::signal(SIGPIPE, SIG_IGN);
  }
  ServiceStopsOnSignal(const ServiceStopsOnSignal&) = delete;
  ServiceStopsOnSignal& operator=(const ServiceStopsOnSignal&) = delete;
  ~ServiceStopsOnSignal() { running_service = nullptr; }
};

/// Never from the command line, which every user of the machine can read.
std::string read_token(const std::string& path) {
  std::string token;
  if (!path.empty()) {
    InputFile(path).read(4096, token);
  } else if (const char* variable = std::getenv("CREDENT_TOKEN")) {
    token = variable;
  } else {
    return "";
  }
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  token.erase(0, token.find_first_not_of(" \t\r\n"));
  if (token.empty()) {
    throw InvalidArgument((path.empty() ? "CREDENT_TOKEN" : path) + ": holds no token");
  }
  return token;
}

class ServeCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    const auto size = [&](const char* usage, std::int64_t& bytes, const char* help) {
      const auto set = [&bytes](const std::string& text) {
        ByteCount count;
        parse_value(text, count);
        bytes = count.bytes;
      };
      arguments.add(usage, set, help, fmt::format("{}M", bytes / 1'000'000));
    };
    arguments.option("--store FILE", options_.store, "Keeps the world; made if it is missing");
    world_.declare(arguments);
    arguments.section("Access");
    arguments.option("--port P", options_.port, "0 takes a free one");
    arguments.option("--host ADDRESS", options_.host,
                     "Any but loopback, the default, needs a token");
    arguments.option("--token-file FILE", token_file_, "Holds the token; or set CREDENT_TOKEN");
    arguments.option("--allow-host NAMES", options_.allowed_hosts,
                     "Further names of this server, between commas");
    arguments.section("Limits");
    size("--max-body SIZE", options_.max_body_bytes, "Of a request, unpacked");
    arguments.option("--max-connections N", options_.max_connections, "Half may be event streams");
    arguments.add(
        "--timeout SECONDS",
        [this](const std::string& text) { parse_value(text, options_.timeout_seconds); },
        "For a client that is silent or does not read",
        fmt::format("{}", options_.timeout_seconds));
    size("--retain SIZE", options_.retain_bytes, "Of history in the store");
    size("--snapshot-every SIZE", options_.snapshot_bytes, "Of log; less makes a restart quicker");
    arguments.option("--keep-keys N", options_.keep_keys, "Idempotency keys to remember");
    size("--event-buffer SIZE", options_.event_bytes, "Of events kept for subscribers that lag");
  }

  void run(Session& session) override {
    options_.token = read_token(token_file_);
    if (world_.given()) options_.config = world_.config();
    options_.warn = [](const std::string& problem) { print_message("warning", problem); };
    WorldService service(options_);
    std::vector<std::string> inputs = world_.files();
    inputs.insert(inputs.end(), {options_.store, options_.store + "-wal", token_file_});
    session.protect(inputs);
    const ServiceStopsOnSignal signals(service);
    // The report comes now, since whoever started the server is waiting for its address.
    session.finish({{{"url", service.url()}, {"port", service.port()}},
                    fmt::format("listening on {}\n", service.url())});
    service.run();
  }

 private:
  ServiceOptions options_;
  WorldArguments world_;
  std::string token_file_;
};

class ExportCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("--store FILE", store_, "While a server has it, ask that for /export");
  }

  void run(Session& session) override {
    if (store_.empty()) throw InvalidArgument("name the file of the store with --store");
    if (session.embeds_product())
      throw InvalidArgument("with --json, name the log's file after -o");
    session.protect({store_, store_ + "-wal"});
    std::int64_t bytes = 0;
    export_store(store_, [&](std::string_view text) {
      session.product().write(text);
      bytes += std::ssize(text);
    });
    session.finish({{{"bytes", bytes}}, fmt::format("exported {}\n", count_of(bytes, "byte"))});
  }

 private:
  std::string store_;
};

}  // namespace

std::unique_ptr<Command> world_serve_command() { return std::make_unique<ServeCommand>(); }
std::unique_ptr<Command> world_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace credent::cli
