#pragma once

// The words, quoted texts and punctuation of BIF and Hugin files.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "host/intent/files/formats.hpp"

namespace credent::network_file {

/// Members throw InvalidArgument, with file, line and column, for what they do not expect.
class Tokens {
 public:
  /// Each character of `marks` is a token that also ends a word. `comment` starts a comment to the
  /// end of the line, besides those of C++.
  Tokens(const Source& source, std::string_view marks, char comment = '/');

  /// Of the next token.
  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] bool at_end() const { return offset_ == text_.size(); }
  [[nodiscard]] bool at(char mark) const { return !at_end() && text_[offset_] == mark; }
  /// Whether a word or a quoted text comes next.
  [[nodiscard]] bool at_word() const;
  /// Whether that word comes next, in any letter case.
  [[nodiscard]] bool at(std::string_view keyword) const;

  bool accept(char mark) {
    if (!at(mark)) return false;
    move_to(offset_ + 1);
    return true;
  }
  bool accept(std::string_view keyword);
  void expect(char mark);
  /// A word, or a text without its quotes. `what` completes "expected ...".
  std::string word(std::string_view what);
  /// A word that is a number in the table of `node`.
  double probability(std::string_view what, std::string_view node);
  /// A word in which brackets may pair up, such as `[0,5)` or `f(x)`, up to a space or one of
  /// the marks `ends` outside them; or else a `word`.
  std::string bracketed_word(std::string_view ends, std::string_view what);
  /// Passes one token of any kind.
  void skip();
  /// Passes everything up to and including the next semicolon outside quotes.
  void skip_statement();

  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void unexpected(std::string_view what) const;

 private:
  /// Blanks, quotes, brackets and what may start a comment are special, unless they are marks.
  enum class Letter : std::uint8_t { plain, special, mark };

  [[nodiscard]] Letter kind_at(std::size_t offset) const {
    return kinds_[static_cast<unsigned char>(text_[offset])];
  }
  [[nodiscard]] bool comment_at(std::size_t offset) const;
  /// Where the next token ends.
  [[nodiscard]] std::size_t end() const;
  /// Goes to the first token from `offset` on.
  void move_to(std::size_t offset);

  const Source& source_;
  std::string_view text_;
  std::array<Letter, 256> kinds_ = {};
  char comment_;
  std::size_t offset_ = 0;
};

}  // namespace credent::network_file
