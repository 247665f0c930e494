#include "host/filter/system_file/document.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/filter/equations/parser.hpp"
#include "host/io/cell.hpp"

namespace credent::system_file {
namespace {

using Kind = Entry::Kind;

constexpr std::size_t max_depth = 16;
/// Of the tree in memory, counting every copy that anchors and aliases make, per byte of text. A
/// short text counts as `max_file_bytes`.
constexpr std::size_t max_tree_growth = 64;
/// A copy of a text is also parsed again, which takes time.
constexpr std::size_t text_weight = 16;

[[noreturn]] void fail_at(const Source& source, std::size_t offset, std::string_view message) {
  const std::string_view before = std::string_view(source.text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  throw InvalidArgument(fmt::format("{}:{}:{}: {}", source.path,
                                    std::ranges::count(before, '\n') + 1,
                                    std::ranges::count_if(line, starts_character) + 1, message));
}

std::string description_of(const Entry& entry) {
  if (entry.is(Kind::scalar)) return io::quote(entry.text);
  if (entry.is(Kind::empty)) return "nothing";
  return entry.is(Kind::list) ? "a list" : "a mapping";
}

/// The suggestion, or else the choice.
std::string hint_for(std::string_view name, std::span<const std::string> names) {
  const std::string close = equations::suggestion(name, names);
  return close.empty() && !names.empty() ? "; choose from " + list_names(names) : close;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source), root_{&source} {}

  Entry take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) {
      entry_at(mark, Kind::empty).fail("unexpected text after the document; a file holds one");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Entry entry = entry_at(mark, Kind::empty);
    // The mark is that of whatever comes next.
    if (!open_.empty() && open_.back().awaits_value()) {
      entry.offset = open_.back().entry.keys.back().offset;
    }
    add(std::move(entry), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Entry entry = entry_at(mark, Kind::scalar);
    // A bare "!" has the same tag as quotes have.
    if (tag.size() > 1 || (tag == "!" && source_.text.compare(entry.offset, 1, "!") == 0)) {
      entry.fail("YAML tags are not supported; to negate a condition, write \"not\"");
    }
    entry.text = value;
    add(std::move(entry), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Entry here = entry_at(mark, Kind::empty);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) here.fail("this alias refers to something that contains it");
    charge(found->second, here, open_.size());
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({entry_at(mark, Kind::list), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({entry_at(mark, Kind::mapping), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Entry entry;
    YAML::anchor_t anchor;
    std::set<std::string> keys;

    [[nodiscard]] bool awaits_value() const { return entry.keys.size() > entry.items.size(); }
  };

  Entry entry_at(const YAML::Mark& mark, Kind kind) {
    Entry entry{&source_, static_cast<std::size_t>(std::max(mark.pos, 0)), kind};
    entry.offset = std::min(entry.offset, source_.text.size());
    charge(entry, entry, open_.size());
    return entry;
  }

  /// Accounts for a copy of `entry` at that depth.
  void charge(const Entry& entry, const Entry& place, std::size_t depth) {
    if (depth > max_depth) place.fail(fmt::format("entries nest more than {} deep", max_depth));
    bytes_ += sizeof(Entry) + text_weight * entry.text.size();
    if (bytes_ > max_tree_growth * std::max(source_.text.size(), max_file_bytes)) {
      place.fail("the file has too many entries, counting its aliases");
    }
    for (const Entry& key : entry.keys) charge(key, place, depth + 1);
    for (const Entry& item : entry.items) charge(item, place, depth + 1);
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.entry), done.anchor);
  }

  void add(Entry entry, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(entry, entry, 0);
      anchors_[anchor] = entry;
    }
    if (open_.empty()) {
      root_ = std::move(entry);
      return;
    }
    Open& parent = open_.back();
    if (parent.entry.is(Kind::list) || parent.awaits_value()) {
      parent.entry.items.push_back(std::move(entry));
      return;
    }
    if (!parent.keys.insert(entry.scalar("a name as the key")).second) {
      entry.fail(fmt::format("{} is given twice", io::quote(entry.text)));
    }
    parent.entry.keys.push_back(std::move(entry));
  }

  const Source& source_;
  Entry root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Entry> anchors_;
  std::size_t bytes_ = 0;
  bool started_ = false;
};

}  // namespace

void Entry::fail(std::string_view message) const { fail_at(*source, offset, message); }

void Entry::fail_within(std::size_t byte, std::string_view message) const {
  // Quotes, indentation and line breaks only add to the text, so follow its visible characters.
  std::size_t position = offset;
  std::size_t next = offset;
  for (const char letter : std::string_view(text).substr(0, byte + 1)) {
    if (letter == ' ' || letter == '\t' || letter == '\n') continue;
    position = source->text.find(letter, next);
    if (position == std::string::npos) fail(message);
    next = position + 1;
  }
  fail_at(*source, byte < text.size() ? position : next, message);
}

const std::string& Entry::scalar(std::string_view what) const {
  if (!is(Kind::scalar)) fail(fmt::format("expected {}, not {}", what, description_of(*this)));
  return text;
}

std::span<const Entry> Entry::each() const {
  if (is(Kind::list) || is(Kind::empty)) return items;
  return {this, 1};
}

void Entry::expect_mapping(std::string_view what) const {
  if (is(Kind::mapping) || is(Kind::empty)) return;
  fail(fmt::format("expected a mapping {}, not {}", what, description_of(*this)));
}

void Entry::expect_keys(std::initializer_list<std::string_view> known) const {
  const auto is_known = [&](const Entry& key) { return std::ranges::count(known, key.text) > 0; };
  if (is(Kind::mapping) && std::ranges::all_of(keys, is_known)) return;
  const std::vector<std::string> names(known.begin(), known.end());
  expect_mapping("with keys among " + list_names(names));
  for (const Entry& key : keys) {
    if (std::ranges::find(names, key.text) != names.end()) continue;
    key.fail(fmt::format("unexpected key {}{}", io::quote(key.text), hint_for(key.text, names)));
  }
}

const Entry* Entry::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Entry::text);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

const Entry& Entry::at(std::string_view key) const {
  const Entry* value = find(key);
  if (value == nullptr) fail(fmt::format("the key {} is missing", io::quote(key)));
  return *value;
}

int Entry::position_in(std::span<const std::string> names, std::string_view what) const {
  const auto found = std::ranges::find(names, scalar("a name"));
  if (found == names.end()) {
    fail(fmt::format("{} is not among {}{}", io::quote(text), what, hint_for(text, names)));
  }
  return static_cast<int>(found - names.begin());
}

std::string plain_text(std::string_view text, std::size_t max_bytes) {
  constexpr std::pair<std::string_view, std::string_view> respellings[] = {
      {"\uFEFF", ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}, {"\u2212", "-"}};
  // What is too long stays so.
  if (text.size() > max_bytes) return std::string(text.substr(0, max_bytes + 1));
  std::string plain;
  while (!text.empty()) {
    const auto may_start_one = [](char byte) { return byte == '\r' || (byte & 0x80) != 0; };
    const std::size_t ordinary = std::ranges::find_if(text, may_start_one) - text.begin();
    plain += text.substr(0, ordinary);
    text.remove_prefix(ordinary);
    if (text.empty()) break;
    const auto* found = std::ranges::find_if(
        respellings, [&](const auto& entry) { return text.starts_with(entry.first); });
    const bool respelled = found != std::end(respellings);
    plain += respelled ? found->second : text.substr(0, 1);
    text.remove_prefix(respelled ? found->first.size() : 1);
  }
  return plain;
}

Entry read_document(const Source& source) {
  if (source.text.size() > source.max_bytes) {
    throw InvalidArgument(fmt::format("{}: a system file has at most {} bytes; is this a table?",
                                      source.path, source.max_bytes));
  }
  if (const std::size_t zero = source.text.find('\0'); zero != std::string::npos) {
    fail_at(source, zero, "this is no UTF-8 text; save the system file as that");
  }
  TreeBuilder builder(source);
  std::istringstream stream(source.text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const std::size_t place = std::max(error.mark.pos, 0);
    const std::size_t tab = source.text.rfind("\n\t", place);
    if (tab != std::string::npos) fail_at(source, tab + 1, "YAML indents with spaces, not tabs");
    fail_at(source, place, "not valid YAML: " + io::quote(error.msg));
  }
  return builder.take();
}

}  // namespace credent::system_file
