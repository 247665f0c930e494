#include "tools/cli/session.hpp"

#include <cstdio>
#include <filesystem>
#include <utility>

#include "credent/core/error.hpp"
#include "tools/cli/signals.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

ContextOptions suited_to(const Workload& work, ContextOptions options) {
  options.device = device_for(options.device, work);
  options.progress = progress_bar();
  return options;
}

std::filesystem::path resolved(const std::string& path) {
  std::error_code unreadable;
  const auto result =
      std::filesystem::weakly_canonical(std::filesystem::path(".") / path, unreadable);
  return unreadable ? std::filesystem::path(path) : result;
}

}  // namespace

void CommonOptions::declare(Arguments& arguments) {
  arguments.section("Every command");
  arguments.option("-o,--output FILE", output, "Write the result here, not to standard output");
  arguments.flag("--json", json, "Print one JSON object");
  arguments.choice("--device", context.device, words_of<DeviceChoice>(), "Where the kernels run");
  arguments.option("--threads N", context.threads, "Host threads; 0 uses every core");
  arguments.option("--seed N", seed, "The same seed gives the same result");
}

Session::Session(const CommonOptions& options)
    : options_(options), output_(options.output), context_(suited_to({}, options.context)) {
  remove_on_signal(output_.temporary_path());
}

void Session::expect(const Workload& work) {
  const ContextOptions options = suited_to(work, options_.context);
  if (options.device != DeviceChoice::automatic) return;
  auto found = std::make_unique<Context>(options);
  if (!found->fallback_reason().empty()) note("using the CPU: " + found->fallback_reason());
  if (found->device_kind() != "cpu") gpu_ = std::move(found);
}

void Session::note(const std::string& message) {
  print_message("note", message);
  notes_.push_back(message);
}

bool Session::embeds_product() const { return options_.json && output_.is_standard_output(); }

OutputFile& Session::product() {
  if (writing_.valid()) writing_.get();
  if (output_.is_standard_output()) erase_progress();
  has_product_ = true;
  return output_;
}

void Session::write_meanwhile(std::function<void(OutputFile&)> write) {
  // Where no thread can be started, it is done when it is waited for.
  writing_ =
      std::async(std::launch::async | std::launch::deferred, std::move(write), std::ref(product()));
}

OutputFile& Session::by_product(const std::string& path) {
  bool taken = resolved(path) == resolved(options_.output);
  for (const auto& other : by_products_) taken = taken || resolved(path) == resolved(other.first);
  if (taken && path != "/dev/null") throw InvalidArgument(path + ": is named for two outputs");
  OutputFile& file = by_products_.try_emplace(path, path).first->second;
  if (file.is_standard_output()) {
    throw InvalidArgument(path + ": standard output is taken; name a file");
  }
  remove_on_signal(file.temporary_path());
  return file;
}

void Session::protect(const std::vector<std::string>& inputs) const {
  const auto check = [&](const std::string& path, const OutputFile& file, const char* advice) {
    if (file.temporary_path().empty()) return;
    for (const std::string& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, path, absent)) {
        throw InvalidArgument(path + ": is also an input; name another file" + advice);
      }
    }
  };
  check(options_.output, output_, " after -o");
  for (const auto& [path, file] : by_products_) check(path, file, "");
}

std::string Session::json_text(const Report& report) const {
  Json object = report.fields;
  const Context& used = gpu_ ? *gpu_ : context_;
  const Json common = {{"notes", notes_},
                       {"device", used.device_kind()},
                       {"device_name", used.device_name()},
                       {"kernel_launches", used.launches()},
                       {"threads", used.threads()},
                       {"total_seconds", stopwatch_.seconds()}};
  for (const auto& field : common.items()) object.emplace(field.key(), Json(field.value()));
  return object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

void Session::finish(const Report& report) {
  if (writing_.valid()) writing_.get();
  erase_progress();
  const std::string text = options_.json ? json_text(report) : report.text;
  if (!has_product_) output_.write(text);
  if (output_.is_standard_output()) {
    if (has_product_) std::fputs(text.c_str(), stderr);
  } else if (has_product_ || options_.json) {
    OutputFile("-").write(text);
  }
  // Replacing an output cannot be undone, so it comes after all else that can fail.
  for (auto& entry : by_products_) entry.second.commit();
  if (!output_.is_standard_output()) output_.commit();
}

}  // namespace credent::cli
