#include "tools/cli/bench_record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"

namespace credent::cli {
namespace {

constexpr const char* bench_format = "credent-bench";
constexpr int bench_version = 1;
constexpr std::size_t max_bench_bytes = 16 << 20;

Json json_of(const BenchRow& row) {
  const bench::Measurement& own = row.measured;
  Json fields = {{"device", row.device},
                 {"threads", row.threads},
                 {"kind", own.kind},
                 {"name", own.name},
                 {"unit", own.unit},
                 {"rate", own.rate()},
                 {"rates", own.rates},
                 {"latency_seconds", own.latency_seconds},
                 {"p99_seconds", own.p99_seconds}};
  if (row.cost) fields["cost"] = *row.cost;
  if (const auto share = row.share_of_limit()) fields["share_of_limit"] = *share;
  if (row.before) {
    fields["ratio"] = own.rate() / row.before->rate();
    fields["regressed"] = row.regressed();
  }
  return fields;
}

}  // namespace

std::optional<double> BenchRow::share_of_limit() const {
  if (!cost || measured.multiplications == 0) return {};
  return measured.multiplications / *cost;
}

bool BenchRow::regressed() const {
  return before && 1.1 * std::ranges::max(measured.rates) < std::ranges::min(before->rates);
}

Json bench_record(const std::vector<BenchRow>& rows) {
  Json record = {
      {"format", bench_format}, {"version", bench_version}, {"credent", CREDENT_VERSION}};
  for (const BenchRow& row : rows) record["results"].push_back(json_of(row));
  return record;
}

std::vector<BenchRow> read_bench_record(const std::string& path) {
  InputFile file(path);
  const auto refusal = [&](const std::string& cause) {
    return InvalidArgument(
        fmt::format("{}: is no result of credent bench: {}", file.name(), cause));
  };
  std::string text;
  if (file.read(max_bench_bytes, text)) throw refusal("it has over 16 MiB");
  std::vector<BenchRow> rows;
  try {
    const auto record = nlohmann::json::parse(text);
    if (record.at("format") != bench_format) throw refusal("it has another format");
    if (record.at("version") != bench_version)
      throw refusal("its version is not 1; upgrade credent");
    for (const auto& entry : record.at("results")) {
      rows.push_back({entry.at("device").get<std::string>(),
                      entry.at("threads").get<int>(),
                      {.name = entry.at("name").get<std::string>(),
                       .rates = entry.at("rates").get<std::vector<double>>()}});
      const std::vector<double>& rates = rows.back().measured.rates;
      if (rates.empty() || !(std::ranges::min(rates) > 0)) throw refusal("a rate is not above 0");
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    throw refusal(cause.substr(cause.find(' ') + 1));
  }
  return rows;
}

}  // namespace credent::cli
