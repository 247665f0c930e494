#include "credent/serve/service.hpp"

#include <fmt/core.h>

#include "host/serve/api.hpp"
#include "host/serve/plugin.hpp"

namespace credent {
namespace {

void check_service_options(const ServiceOptions& options) {
  const auto require = [](const char* what, double value, double least, double most) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(fmt::format("{} must lie between {} and {}", what, least, most));
  };
  if (options.store.empty() || options.store == "-") {
    throw InvalidArgument("name the file of the store with --store");
  }
  require("the port", options.port, 0, 65535);
  require("the limit on a body's bytes", options.max_body_bytes, 1000, 5e8);
  // With the files that it opens besides, that stays below the usual limit of 1024.
  require("the limit on connections", options.max_connections, 2, 800);
  require("the time-out in seconds", options.timeout_seconds, 0.1, 86400);
  require("the bytes to retain", options.retain_bytes, 0, 1e15);
  require("the bytes between snapshots", options.snapshot_bytes, 1, 1e12);
  require("the number of keys to keep", options.keep_keys, 1, 1e12);
  require("the bytes of events", options.event_bytes, 0, 5e8);
}

World origin_of(const std::string& origin, const std::string& store) {
  try {
    return World::load(origin);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(store + ": " + error.what());
  }
}

std::unique_ptr<Store> open_store_of(const ServiceOptions& options, const World& fresh) {
  std::unique_ptr<Store> store = service_plugin().open_store(options.store, true);
  const std::optional<std::string> origin = store->origin();
  if (!origin) {
    store->create(fresh.save());
  } else if (options.config && !origin_of(*origin, options.store).same_as(fresh)) {
    throw InvalidArgument(options.store +
                          ": was made with another configuration, other concepts or another "
                          "network; leave those options out to go on with its own, or name a new "
                          "store");
  }
  return store;
}

}  // namespace

struct WorldService::Parts {
  std::string host;
  std::unique_ptr<HttpListener> listener;
  std::unique_ptr<Store> store;
  std::unique_ptr<Hub> hub;
  std::unique_ptr<ServiceApi> api;
};

WorldService::WorldService(const ServiceOptions& options) : parts_(std::make_unique<Parts>()) {
  // The store comes last, so that a mistake in anything else leaves no file behind.
  check_service_options(options);
  RequestGuard guard(options.host, options.token, options.allowed_hosts);
  const World fresh(options.config.value_or(WorldConfig()));
  Parts& parts = *parts_;
  parts.host = options.host;
  parts.listener = service_plugin().listen(
      {.host = options.host,
       .port = options.port,
       .max_connections = options.max_connections,
       .max_body_bytes = options.max_body_bytes,
       .timeout_seconds = options.timeout_seconds,
       .answer = [&parts](const HttpRequest& request) { return parts.api->answer(request); },
       .refuse = &ServiceApi::refuse});
  parts.store = open_store_of(options, fresh);
  parts.hub = std::make_unique<Hub>(*parts.store, options, [this] { stop(); });
  parts.hub->upgrade();
  parts.api = std::make_unique<ServiceApi>(*parts.hub, *parts.store, std::move(guard), options);
}

WorldService::~WorldService() = default;

int WorldService::port() const { return parts_->listener->port(); }

std::string WorldService::url() const {
  const std::string& host = parts_->host;
  return fmt::format("http://{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']',
                     port());
}

void WorldService::run() {
  parts_->listener->run();
  parts_->hub->close();
}

void WorldService::stop() { parts_->listener->stop(); }

void export_store(const std::string& store, const std::function<void(std::string_view)>& write) {
  const std::unique_ptr<Store> opened = service_plugin().open_store(store, false);
  if (!opened->origin()) throw InvalidArgument(store + ": is empty");
  const bool whole = write_stored_log(*opened, opened->last_batch(), [&](std::string_view bytes) {
    write(bytes);
    return true;
  });
  if (!whole) throw InvalidArgument(damaged_store(store));
}

}  // namespace credent
