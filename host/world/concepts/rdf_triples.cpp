#include "host/world/concepts/rdf_triples.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// Where the parts of an IRI end, each with the sign that sets it off.
struct IriParts {
  explicit IriParts(std::string_view iri) {
    const auto end_at = [&](std::string_view signs, std::size_t from) {
      return std::min(iri.find_first_of(signs, from), iri.size());
    };
    scheme = scheme_size(iri);
    host = iri.substr(scheme).starts_with("//") ? end_at("/?#", scheme + 2) : scheme;
    path = end_at("?#", host);
  }

  /// With its colon; 0 for a relative reference.
  static std::size_t scheme_size(std::string_view iri) {
    const auto end = std::ranges::find_if(
        iri, [](char sign) { return sign == ':' || sign == '/' || sign == '#' || sign == '?'; });
    return end != iri.begin() && end != iri.end() && *end == ':' ? end - iri.begin() + 1 : 0;
  }

  std::size_t scheme;
  std::size_t host;
  std::size_t path;
};

std::string without_dot_segments(std::string_view iri) {
  const IriParts parts(iri);
  std::string result(iri.substr(0, parts.host));
  for (std::size_t at = parts.host, end = 0; at < parts.path; at = end) {
    end = std::min(iri.find('/', at + 1), parts.path);
    const std::string_view segment = iri.substr(at, end - at);
    if (segment == "/..") {
      while (result.size() > parts.host && result.back() != '/') result.pop_back();
      if (result.size() > parts.host) result.pop_back();
    }
    if (segment != "/." && segment != "/..") {
      result += segment;
    } else if (end == parts.path) {
      result += '/';
    }
  }
  return result.append(iri.substr(parts.path));
}

/// RFC 3986, section 5.2, for a reference that has a path or a query, and no scheme.
std::string joined_iri(std::string_view base, std::string_view reference) {
  const IriParts parts(base);
  std::string whole(base.substr(0, reference.starts_with("//")  ? parts.scheme
                                   : reference.starts_with('/') ? parts.host
                                                                : parts.path));
  if (!reference.starts_with('/') && !reference.starts_with('?')) {
    while (whole.size() > parts.host && whole.back() != '/') whole.pop_back();
    if (whole.size() == parts.host && parts.host > parts.scheme) whole += '/';
  }
  return without_dot_segments(whole.append(reference));
}

}  // namespace

void TripleSet::start_file(std::size_t bytes) {
  ++files_;
  // A short name can stand for a long IRI any number of times.
  budget_ = max_ontology_bytes + 20 * bytes;
  texts_.reserve(texts_.size() + bytes);
}

int TripleSet::iri(std::string_view space, std::string_view name) {
  return number(Kind::iri, -1, name.empty() ? space : joined_.assign(space).append(name));
}

int TripleSet::resolved_iri(std::string_view base, std::string_view reference) {
  if (IriParts::scheme_size(reference) > 0) {
    const bool has_dots = memmem(reference.data(), reference.size(), "/.", 2) != nullptr;
    return has_dots ? iri(without_dot_segments(reference)) : iri(reference);
  }
  if (reference.empty() || reference[0] == '#') {
    return iri(base.substr(0, base.find('#')), reference);
  }
  budget_ -= std::min(budget_, base.size());
  return iri(joined_iri(base, reference));
}

int TripleSet::literal(std::string_view text, int datatype, std::string_view language) {
  if (datatype >= 0 || language.empty()) return number(Kind::literal, datatype, text);
  joined_ = language;
  for (char& letter : joined_) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return number(Kind::literal, number(Kind::literal, -1, joined_), text);
}

int TripleSet::blank(std::string_view name) { return number(Kind::blank, files_, name); }

int TripleSet::new_blank() {
  terms_.push_back({0, 0, Kind::blank, -1});
  return terms() - 1;
}

std::string_view TripleSet::language(int term) const {
  const int qualifier = terms_[term].qualifier;
  return qualifier < 0 || is_iri(qualifier) ? std::string_view() : text(qualifier);
}

int TripleSet::number(Kind kind, int qualifier, std::string_view text) {
  if (text.size() > budget_) throw InvalidArgument("its names expand to too much text");
  budget_ -= text.size();
  if (2 * terms_.size() >= slots_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text)) +
                    0x9E3779B9U * static_cast<std::uint32_t>(qualifier);
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.term < 0) {
      slot = {hash, terms()};
      terms_.push_back({texts_.size(), text.size(), kind, qualifier});
      texts_ += text;
      return slot.term;
    }
    if (slot.hash == hash && is(slot.term, kind) && terms_[slot.term].qualifier == qualifier &&
        this->text(slot.term) == text) {
      return slot.term;
    }
  }
}

void TripleSet::grow() {
  std::size_t size = std::max<std::size_t>(slots_.size(), 64);
  while (size <= 4 * terms_.size()) size *= 2;
  std::vector<Slot> larger(size);
  for (const Slot& slot : slots_) {
    if (slot.term < 0) continue;
    std::size_t at = slot.hash;
    while (larger[at & (size - 1)].term >= 0) ++at;
    larger[at & (size - 1)] = slot;
  }
  slots_ = std::move(larger);
}

std::vector<TripleSet::Triple> TripleSet::distinct() const {
  std::vector<std::size_t> starts(terms_.size() + 2);
  for (const Triple& triple : triples_) ++starts[triple[0] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Triple> sorted(triples_.size());
  for (const Triple& triple : triples_) sorted[starts[triple[0] + 1]++] = triple;
  for (std::size_t subject = 0; subject < terms_.size(); ++subject) {
    std::sort(sorted.data() + starts[subject], sorted.data() + starts[subject + 1]);
  }
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

}  // namespace credent
