#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "host/serve/body.hpp"
#include "host/serve/guard.hpp"
#include "host/serve/history.hpp"
#include "host/serve/hub.hpp"
#include "host/serve/queries.hpp"

namespace credent {

/// The operations of openapi.json. Any thread may call it.
class ServiceApi {
 public:
  ServiceApi(Hub& hub, Store& store, RequestGuard guard, const ServiceOptions& options);

  /// Turns every error into an answer.
  [[nodiscard]] HttpResponse answer(const HttpRequest& request);
  [[nodiscard]] static HttpResponse refuse(const HttpRefusal& refusal);

 private:
  struct Call {
    const HttpRequest& request;
    QueryParameters parameters;
  };

  [[nodiscard]] HttpResponse route(const HttpRequest& request);

  HttpResponse post_observations(Call& call);
  HttpResponse post_concepts(Call& call);
  HttpResponse post_label(Call& call);
  /// Posts what `to_lines` makes of the body.
  HttpResponse post(Call& call, const std::function<void(std::string&)>& to_lines);

  HttpResponse get_status(Call& call);
  HttpResponse get_scene(Call& call);
  HttpResponse get_representative(Call& call);
  HttpResponse get_relations(Call& call);
  HttpResponse get_situations(Call& call);
  HttpResponse get_bestimmtheit(Call& call);
  HttpResponse get_concepts(Call& call);
  HttpResponse get_places(Call& call);
  HttpResponse get_events(Call& call);
  HttpResponse get_export(Call& call);
  HttpResponse get_description(Call& call);
  /// The result of `query` on a world that can answer for `time`.
  template <class Query>
  auto ask(const Call& call, std::optional<double> time, const Query& query);

  Hub* hub_;
  Store* store_;
  RequestGuard guard_;
  StoredHistory history_;
  BodyLimits bodies_;
  int max_connections_;
  std::atomic<int> subscribers_ = 0;
};

}  // namespace credent
