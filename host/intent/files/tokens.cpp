#include "host/intent/files/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
bool among(char letter, std::string_view letters) {
  bool found = false;
  for (const char other : letters) found = found || other == letter;
  return found;
}

}  // namespace

Tokens::Tokens(const Source& source, std::string_view marks, char comment)
    : source_(source), text_(source.text), comment_(comment) {
  for (int letter = 0; letter <= ' '; ++letter) kinds_[letter] = Letter::special;
  for (const unsigned char letter : {'/', comment, '"', '(', ')', '[', ']'})
    kinds_[letter] = Letter::special;
  for (const unsigned char mark : marks) kinds_[mark] = Letter::mark;
  move_to(0);
}

bool Tokens::comment_at(std::size_t offset) const {
  if (text_[offset] != '/') return text_[offset] == comment_;
  const std::string_view rest = text_.substr(offset);
  return rest.starts_with("//") || rest.starts_with("/*");
}

void Tokens::move_to(std::size_t offset) {
  offset_ = offset;
  while (!at_end() && (is_blank(text_[offset_]) || comment_at(offset_))) {
    if (is_blank(text_[offset_])) {
      ++offset_;
    } else if (!text_.substr(offset_).starts_with("/*")) {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else {
      const std::size_t close = text_.find("*/", offset_ + 2);
      if (close == io::npos) fail("this comment is never closed");
      offset_ = close + 2;
    }
  }
}

std::size_t Tokens::end() const {
  if (!at_word()) return std::min(offset_ + 1, text_.size());
  std::size_t next = offset_ + 1;
  if (at('"')) {
    while (next < text_.size() && text_[next] != '"') next += text_[next] == '\\' ? 2 : 1;
    if (next >= text_.size()) fail("this quote is never closed");
    return next + 1;
  }
  while (next < text_.size() &&
         (kind_at(next) == Letter::plain ||
          (kind_at(next) == Letter::special && !is_blank(text_[next]) && !comment_at(next)))) {
    ++next;
  }
  return next;
}

bool Tokens::at_word() const { return !at_end() && kind_at(offset_) != Letter::mark; }

bool Tokens::at(std::string_view keyword) const {
  return same_letters(text_.substr(offset_, end() - offset_), keyword);
}

bool Tokens::accept(std::string_view keyword) {
  if (!at(keyword)) return false;
  skip();
  return true;
}

void Tokens::expect(char mark) {
  if (!accept(mark)) unexpected(io::quote({&mark, 1}));
}

std::string Tokens::word(std::string_view what) {
  if (!at_word()) unexpected(what);
  const std::size_t last = end();
  std::string result;
  if (at('"')) {
    for (std::size_t i = offset_ + 1; i + 1 < last; ++i) {
      if (text_[i] == '\\' && among(text_[i + 1], "\\\"")) ++i;
      result += text_[i];
    }
  } else {
    result = text_.substr(offset_, last - offset_);
  }
  move_to(last);
  return result;
}

double Tokens::probability(std::string_view what, std::string_view node) {
  const std::size_t offset = offset_;
  if (!at_word() || at('"')) return probability_in(source_, offset, word(what), node);
  const std::size_t last = end();
  move_to(last);
  return probability_in(source_, offset, text_.substr(offset, last - offset), node);
}

std::string Tokens::bracketed_word(std::string_view ends, std::string_view what) {
  if (at('"')) return word(what);
  int depth = 0;
  std::size_t next = offset_;
  while (next < text_.size() && kind_at(next) == Letter::plain) ++next;
  for (; next < text_.size() && !among(text_[next], "\n{};") && !comment_at(next); ++next) {
    if (depth == 0 && (is_blank(text_[next]) || among(text_[next], ends))) break;
    if (among(text_[next], "([")) ++depth;
    if (among(text_[next], ")]") && depth > 0) --depth;
  }
  if (depth > 0 || next == offset_) return word(what);
  std::string result(text_.substr(offset_, next - offset_));
  move_to(next);
  return result;
}

void Tokens::skip() { move_to(end()); }

void Tokens::skip_statement() {
  // Not by tokens: the text may hold an address with "//" or a lone quote.
  std::size_t next = offset_;
  while ((next = text_.find_first_of(";\"", next)) != io::npos && text_[next] == '"') {
    const std::size_t close = text_.find_first_of("\"\n", next + 1);
    next = close != io::npos && text_[close] == '"' ? close + 1 : next + 1;
  }
  if (next == io::npos) fail("this statement has no closing \";\"");
  move_to(next + 1);
}

void Tokens::fail(std::string_view message) const { fail_at(source_, offset_, message); }

void Tokens::unexpected(std::string_view what) const {
  fail(at_end() ? fmt::format("expected {}, but the file ends; is it cut short?", what)
                : fmt::format("expected {}, not {}", what,
                              io::quote(text_.substr(offset_, end() - offset_))));
}

}  // namespace credent::network_file
