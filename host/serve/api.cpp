#include "host/serve/api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>

#include "host/serve/json_lines.hpp"
#include "host/serve/plugin.hpp"
#include "host/world/json.hpp"

namespace credent {
namespace {

constexpr std::string_view description_file = "openapi.json";
constexpr std::string_view representative_path = "/representatives/";
constexpr std::size_t max_key_bytes = 255;

HttpResponse with_safe_headers(HttpResponse response) {
  response.headers.insert({
      {"Cache-Control", "no-store"},
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
       "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "no-referrer"},
      {"X-Content-Type-Options", "nosniff"},
  });
  return response;
}

HttpResponse json_answer(std::string json, int status = 200) {
  json += '\n';
  return {status, std::move(json)};
}

HttpResponse error_answer(int status, std::string_view cause) {
  std::string text;
  JsonWriter(text).begin_object().field("error", fit_for_json(cause)).end_object();
  HttpResponse response = json_answer(std::move(text), status);
  if (status == 401) response.headers.emplace("WWW-Authenticate", "Bearer");
  if (status == 503 || status == 507) response.headers.emplace("Retry-After", "1");
  return response;
}

std::optional<HttpResponse> embedded_file(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> types{{
      {".css", "text/css; charset=utf-8"},
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"},
  }};
  for (const EmbeddedFile& file : service_plugin().files()) {
    if (file.name != name) continue;
    for (const auto& [ending, type] : types) {
      if (name.ends_with(ending)) return HttpResponse{200, std::string(file.content), type};
    }
  }
  return std::nullopt;
}

std::vector<std::string> checked_event_kinds(std::vector<std::string> kinds) {
  for (const std::string& kind : kinds) {
    bool known = false;
    for (int i = 0; i <= static_cast<int>(WorldEventKind::situation_ended); ++i) {
      known = known || kind == event_kind_name(static_cast<WorldEventKind>(i));
    }
    if (!known) throw InvalidArgument(fmt::format("no event is of the kind \"{}\"", kind));
  }
  return kinds;
}

}  // namespace

ServiceApi::ServiceApi(Hub& hub, Store& store, RequestGuard guard, const ServiceOptions& options)
    : hub_(&hub),
      store_(&store),
      guard_(std::move(guard)),
      history_(store),
      bodies_{options.max_body_bytes, 4 * options.max_body_bytes},
      max_connections_(options.max_connections) {}

HttpResponse ServiceApi::refuse(const HttpRefusal& refusal) {
  return with_safe_headers(error_answer(refusal.status, refusal.what()));
}

HttpResponse ServiceApi::answer(const HttpRequest& request) {
  try {
    return with_safe_headers(route(request));
  } catch (const HttpRefusal& refusal) {
    return refuse(refusal);
  } catch (const InvalidArgument& error) {
    return refuse({400, error.what()});
  } catch (const std::bad_alloc&) {
    return refuse({503, "the server is out of memory"});
  } catch (const std::exception& error) {
    return refuse({500, error.what()});
  }
}

HttpResponse ServiceApi::route(const HttpRequest& request) {
  struct Route {
    std::string_view method;
    std::string_view path;
    HttpResponse (ServiceApi::*handle)(Call&);
  };
  static constexpr std::array<Route, 14> routes{{
      {"POST", "/observations", &ServiceApi::post_observations},
      {"POST", "/concepts", &ServiceApi::post_concepts},
      {"POST", "/labels", &ServiceApi::post_label},
      {"GET", "/status", &ServiceApi::get_status},
      {"GET", "/representatives", &ServiceApi::get_scene},
      {"GET", representative_path, &ServiceApi::get_representative},
      {"GET", "/relations", &ServiceApi::get_relations},
      {"GET", "/situations", &ServiceApi::get_situations},
      {"GET", "/bestimmtheit", &ServiceApi::get_bestimmtheit},
      {"GET", "/concepts", &ServiceApi::get_concepts},
      {"GET", "/places", &ServiceApi::get_places},
      {"GET", "/events", &ServiceApi::get_events},
      {"GET", "/export", &ServiceApi::get_export},
      {"GET", "/openapi.json", &ServiceApi::get_description},
  }};
  const std::string_view method = request.method == "HEAD" ? "GET" : request.method.c_str();
  std::string_view path = request.path;
  if (path.starts_with(representative_path)) path = representative_path;

  guard_.check_host(request);
  // The page's files are the same on every server. A link from anywhere may open it, and it then
  // presents the token itself.
  if (method == "GET" && path.starts_with('/') && path.substr(1) != description_file) {
    if (auto file = embedded_file(path == "/" ? "index.html" : path.substr(1))) {
      if (request.headers.contains("origin")) guard_.check_origin(request);
      return std::move(*file);
    }
  }
  guard_.check_origin(request);
  guard_.check_token(request);

  std::string allowed;
  for (const Route& route : routes) {
    if (route.path != path) continue;
    Call call{request, QueryParameters(request.parameters)};
    if (route.method == method) return (this->*route.handle)(call);
    allowed.append(allowed.empty() ? "" : ", ").append(route.method);
  }
  if (allowed.empty()) throw HttpRefusal(404, "there is no such path; see /openapi.json");
  HttpResponse response = error_answer(405, "this path takes " + allowed);
  response.headers.emplace("Allow", allowed);
  return response;
}

HttpResponse ServiceApi::post(Call& call, const std::function<void(std::string&)>& to_lines) {
  call.parameters.expect_no_more();
  const std::string_view key = call.request.header("idempotency-key");
  if (key.size() > max_key_bytes || call.request.headers.count("idempotency-key") > 1) {
    throw InvalidArgument(fmt::format("send one Idempotency-Key of up to {} bytes", max_key_bytes));
  }
  RequestBody body(call.request, bodies_);
  std::string& text = body.text();
  to_lines(text);
  if (text.size() > max_batch_lines &&
      std::count(text.begin(), text.end() - 1, '\n') >= max_batch_lines) {
    throw HttpRefusal(
        413, fmt::format("the body has more than {} lines; send it in parts", max_batch_lines));
  }
  RecordBatch batch(hub_->parser(), text);
  BatchReceipt receipt = batch.lines().empty()
                             ? BatchReceipt{batch.answer(hub_->events().last_id())}
                             : hub_->submit(batch, key);
  const int status = RecordBatch::is_refusal(receipt.answer) ? 400 : 200;
  HttpResponse response = json_answer(std::move(receipt.answer), status);
  if (receipt.repeated) response.headers.emplace("Idempotent-Replayed", "true");
  return response;
}

HttpResponse ServiceApi::post_observations(Call& call) {
  return post(call, [](std::string& text) {
    if (auto lines = as_json_lines(text)) text = std::move(*lines);
  });
}

HttpResponse ServiceApi::post_concepts(Call& call) {
  return post(call, [](std::string& text) {
    // The writer would replace the other bytes, and so change a concept's name.
    if (!is_utf8(text)) throw InvalidArgument("the text is not UTF-8");
    std::string line;
    JsonWriter(line).begin_object().field("concepts", text).end_object();
    text = std::move(line);
  });
}

HttpResponse ServiceApi::post_label(Call& call) {
  return post(call, [](std::string& text) {
    JsonParser parser;
    const JsonValue& label = parser.parse(text);
    label.expect_keys({"entity", "label", "type", "time"});
    if (label.find("label") == nullptr && label.find("type") == nullptr) {
      throw InvalidArgument(R"(give the entity a "label", a "type" or both)");
    }
    std::string line;
    JsonWriter(line).value(label);
    text = std::move(line);
  });
}

template <class Query>
auto ServiceApi::ask(const Call& call, std::optional<double> time, const Query& query) {
  call.parameters.expect_no_more();
  decltype(query(hub_->parser())) result;
  const auto run = [&](const World& world) { result = query(world); };
  std::optional<StoredHistory::Moment> forgotten;
  hub_->ask([&](const World& world) {
    if (!time || *time >= world.status().history_from.value_or(*time)) return run(world);
    forgotten = {*time, world.clock_offset()};
  });
  if (forgotten) history_.ask(*forgotten, run);
  return result;
}

HttpResponse ServiceApi::get_status(Call& call) {
  std::string intention;
  double clock_offset = 0;
  std::string text = format_json(ask(call, {}, [&](const World& world) {
    if (const IntentionBridge* bridge = world.intentions()) intention = bridge->attribute();
    clock_offset = world.clock_offset();
    return world.status();
  }));
  text.back() = ',';
  const std::optional<double> stored_from = store_->snapshots().at(0).time;
  const std::string problem = hub_->store_problem();
  JsonWriter json(text);
  json.key("intention");
  intention.empty() ? json.null() : json.value(intention);
  json.key("stored_from");
  stored_from ? json.value(*stored_from - clock_offset) : json.null();
  json.key("store_problem");
  problem.empty() ? json.null() : json.value(fit_for_json(problem));
  json.field("subscribers", subscribers_.load()).key("limits").begin_object();
  json.field("body_bytes", bodies_.max_bytes).field("lines", max_batch_lines);
  json.field("line_bytes", max_record_bytes).field("nesting", JsonParser::max_depth);
  json.field("connections", max_connections_).field("subscribers", max_connections_ / 2);
  json.end_object().end_object();
  return json_answer(std::move(text));
}

HttpResponse ServiceApi::get_scene(Call& call) {
  const SceneQuery query = call.parameters.scene_query();
  return json_answer(
      format_json(ask(call, query.time, [&](const World& world) { return world.scene(query); })));
}

HttpResponse ServiceApi::get_representative(Call& call) {
  const EntityReference entity = entity_named(call.request.path.substr(representative_path.size()));
  const std::optional<double> time = call.parameters.number("time");
  const auto found = ask(call, time, [&](const World& world) {
    return entity.empty() ? std::nullopt : world.find(entity, time);
  });
  if (!found) throw HttpRefusal(404, "the scene has no such representative");
  return json_answer(format_json(*found));
}

HttpResponse ServiceApi::get_relations(Call& call) {
  const NamedRelationQuery query = call.parameters.relation_query();
  return json_answer(
      format_json(ask(call, query.time, [&](const World& world) { return query.answer(world); })));
}

HttpResponse ServiceApi::get_situations(Call& call) {
  const std::optional<double> time = call.parameters.number("time");
  return json_answer(
      format_json(ask(call, time, [&](const World& world) { return world.situations(time); })));
}

HttpResponse ServiceApi::get_bestimmtheit(Call& call) {
  const SceneQuery query = call.parameters.scene_query();
  const auto requests = static_cast<int>(
      std::min<std::int64_t>(call.parameters.count("requests").value_or(20), 1 << 20));
  return json_answer(format_json(
      ask(call, query.time, [&](const World& world) { return world.assess(query, requests); })));
}

HttpResponse ServiceApi::get_concepts(Call& call) {
  return json_answer(ask(call, {}, [](const World& world) { return world.concepts_json(); }));
}

HttpResponse ServiceApi::get_places(Call& call) {
  return json_answer(ask(call, {}, [](const World& world) { return world.places_json(); }));
}

HttpResponse ServiceApi::get_events(Call& call) {
  std::optional<std::int64_t> after = call.parameters.count("after");
  // A browser that reconnects repeats the address, and says in this header how far it came.
  if (const std::string_view last = call.request.header("last-event-id"); !last.empty()) {
    after = parse_count(last);
    if (!after) throw InvalidArgument("Last-Event-ID must be a whole number, from 0 up");
  }
  std::vector<std::string> kinds = checked_event_kinds(call.parameters.list("kinds"));
  call.parameters.expect_no_more();
  const int subscribers = ++subscribers_;
  const std::shared_ptr<ServiceApi> seat(this, [](ServiceApi* api) { --api->subscribers_; });
  if (subscribers > max_connections_ / 2) {
    throw HttpRefusal(
        503, fmt::format("the server is at its limit of {} subscribers", max_connections_ / 2));
  }
  return {.content_type = "text/event-stream",
          .headers = {{"X-Accel-Buffering", "no"}},  // or nginx holds the events back
          .stream =
              [seat, start = after.value_or(hub_->events().last_id()),
               kinds = std::move(kinds)](HttpOutput& output) {
                seat->hub_->events().follow(output, start, kinds);
                return true;
              },
          .endless = true};
}

HttpResponse ServiceApi::get_export(Call& call) {
  call.parameters.expect_no_more();
  return {.content_type = "application/jsonl", .stream = [this](HttpOutput& output) {
            return hub_->export_log([&](std::string_view bytes) { return output.write(bytes); });
          }};
}

HttpResponse ServiceApi::get_description(Call& call) {
  call.parameters.expect_no_more();
  return embedded_file(description_file).value_or(error_answer(404, "it is not built in"));
}

}  // namespace credent
