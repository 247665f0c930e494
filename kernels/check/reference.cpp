#include "kernels/check/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace credent::kernels::check {
namespace {

using std::size_t;

Vector difference(const Vector& a, const Vector& b) {
  Vector result(a.size());
  for (size_t i = 0; i < a.size(); ++i) result[i] = a[i] - b[i];
  return result;
}

/// Calls `visit(i, j)` for the stored entries of the record's matrix, in order.
template <class Visit>
void for_each_entry(const Record& record, Visit visit) {
  for (size_t i = 0; i < record.mean.size(); ++i) {
    for (size_t j = record.diagonal ? i : 0; j <= i; ++j) visit(i, j);
  }
}

/// With M = ridge · I + scale · (sum of the covariances) and Δ the difference of the means.
struct Pair {
  Matrix inverse;
  /// ln det M.
  double log_determinant = 0;
  /// M⁻¹ Δ.
  Vector solved;
  /// Δᵀ M⁻¹ Δ.
  double quadratic = 0;

  /// By Gauss-Jordan elimination. The ridge, 0 or 1, is kept apart so that it swamps nothing.
  Pair(const Record& a, const Record& b, double ridge, double scale)
      : inverse(a.mean.size(), Vector(a.mean.size())), solved(a.mean.size()) {
    const size_t n = a.mean.size();
    Matrix rest = inverse;
    for (size_t i = 0; i < n; ++i) inverse[i][i] = 1;
    for_each_entry(a, [&](size_t i, size_t j) {
      rest[i][j] = rest[j][i] = scale * (a.matrix[i][j] + b.matrix[i][j]);
    });
    for (size_t p = 0; p < n; ++p) {
      const double pivot = ridge + rest[p][p];
      log_determinant += ridge == 0 ? std::log(pivot) : std::log1p(rest[p][p]);
      for (size_t j = 0; j < n; ++j) (j <= p ? inverse : rest)[p][j] /= pivot;
      for (size_t i = 0; i < n; ++i) {
        const double factor = rest[i][p];
        if (i == p || factor == 0) continue;
        for (size_t j = 0; j <= p; ++j) inverse[i][j] -= factor * inverse[p][j];
        for (size_t j = p + 1; j < n; ++j) rest[i][j] -= factor * rest[p][j];
      }
    }
    const Vector offset = difference(a.mean, b.mean);
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j) solved[i] += inverse[i][j] * offset[j];
      quadratic += offset[i] * solved[i];
    }
  }

  /// The t of `Widths`.
  [[nodiscard]] double separation(double scale) const {
    return (scale * quadratic + log_determinant) / 2;
  }
};

/// The two uniform numbers of one block of Philox4x32-10.
std::array<double, 2> uniforms(std::uint64_t seed, std::uint64_t number, std::uint64_t block,
                               int bits) {
  const std::array<std::uint64_t, 4> x =
      philox(seed, {number & 0xffffffff, number >> 32, block, 0});
  const auto fraction = [bits](std::uint64_t high, std::uint64_t low) {
    return std::ldexp(static_cast<double>((high << 32 | low) >> (64 - bits)), -bits);
  };
  return {fraction(x[0], x[1]), fraction(x[2], x[3])};
}

/// The logarithm of a sum of terms, both in base 2.
Expected log2_total(const std::vector<Expected>& terms) {
  double top = terms[0].value;
  for (const Expected& term : terms) top = std::max(top, term.value);
  double sum = 0;
  double scale = 0;
  for (const Expected& term : terms) {
    sum += std::exp2(term.value - top);
    scale += std::exp2(term.value - top) * term.scale;
  }
  return {top + std::log2(sum), 1 + scale / sum};
}

std::vector<Expected> log2_terms(const std::vector<Record>& terms, const Vector& x) {
  std::vector<Expected> values;
  values.reserve(terms.size());
  for (const Record& term : terms) values.push_back(log2_term(term, x));
  return values;
}

}  // namespace

void Expected::add(double contribution, double condition) {
  value += contribution;
  scale += std::abs(contribution) * condition;
}

Vector Record::fields() const {
  Vector result = {scalar};
  for (const double coordinate : mean) result.push_back(coordinate);
  for_each_entry(*this, [&](size_t i, size_t j) { result.push_back(matrix[i][j]); });
  return result;
}

double squared_distance(const Vector& a, const Vector& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

Expected log2_term(const Record& term, const Vector& x) {
  Expected result;
  result.add(term.scalar);
  for (size_t i = 0; i < x.size(); ++i) {
    Expected z;
    for (size_t j = term.diagonal ? i : 0; j <= i; ++j) {
      z.add(term.matrix[i][j] * (x[j] - term.mean[j]));
    }
    result.value -= z.value * z.value;
    result.scale += z.scale * z.scale;
  }
  return result;
}

Expected log_density(const std::vector<Record>& terms, const Vector& x) {
  const Expected total = log2_total(log2_terms(terms, x));
  return {total.value * std::numbers::ln2, total.scale};
}

std::vector<Expected> moments(const std::vector<Record>& terms, const std::vector<Row>& rows,
                              bool normalise, double epsilon) {
  std::vector<Expected> sums(terms.size() * terms[0].fields().size() + 1);
  for (const Row& row : rows) {
    const std::vector<Expected> values = log2_terms(terms, row.x);
    const Expected total = normalise ? log2_total(values) : Expected{};
    sums.back().value += row.weight * total.value * std::numbers::ln2;
    sums.back().scale += row.weight * total.scale;
    auto sum = sums.begin();
    for (size_t k = 0; k < terms.size(); ++k) {
      const double share = std::exp2(values[k].value - total.value);
      // A kernel may leave out a share below its rounding error, or round it up to 2^-64.
      const double doubt = share < epsilon ? (share + 0x1p-64) / epsilon
                                           : share * (1 + values[k].scale + total.scale);
      const auto add = [&](double factor) {
        sum->value += row.weight * share * factor;
        sum->scale += row.weight * doubt * std::abs(factor);
        ++sum;
      };
      const Vector offset = difference(row.x, terms[k].mean);
      add(1);
      for (const double coordinate : offset) add(coordinate);
      for_each_entry(terms[k], [&](size_t i, size_t j) { add(offset[i] * offset[j]); });
    }
  }
  return sums;
}

Expected row_gap(const Record& term, const std::vector<Row>& rows) {
  Expected sum;
  for (const Row& row : rows) {
    const Expected exponent = log2_term(term, row.x);
    sum.add(-row.weight * std::expm1(exponent.value * std::numbers::ln2));
    sum.scale += row.weight * std::exp2(exponent.value) * exponent.scale;
  }
  return sum;
}

Expected point_gap(const Vector& centre, const std::vector<Row>& rows) {
  Expected sum;
  for (const Row& row : rows) {
    const double x = squared_distance(row.x, centre);
    // E₂(x) = e⁻ˣ − x E₁(x), and E₁(x) = −Ei(−x).
    if (x > 0) sum.add(row.weight * (-std::expm1(-x) - x * std::expint(-x)));
  }
  return sum;
}

Expected pair_gap(const Record& a, const Record& b, const std::vector<WidthNode>& widths) {
  Expected sum;
  for (const WidthNode& node : widths) {
    sum.add(-node.weight * std::expm1(-Pair(a, b, 1, node.scale).separation(node.scale)));
  }
  return sum;
}

Expected pair_overlap(const Record& a, const Record& b, double log_scale) {
  const Pair pair(a, b, 0, 1);
  const double value = std::exp(log_scale - pair.separation(1));
  const double condition = a.mean.size() + std::abs(log_scale) + pair.quadratic;
  // Kernels do not tell overlaps below 2^-64 apart.
  return {value,
          value * (condition + std::abs(pair.log_determinant)) + (value < 0x1p-63 ? 0x1p-10 : 0)};
}

std::vector<Expected> overlap_gradient(const Record& a, const Record& b, double log_scale) {
  const Pair pair(a, b, 0, 1);
  const Expected overlap = pair_overlap(a, b, log_scale);
  const double length = std::sqrt(squared_distance(pair.solved, Vector(a.mean.size())));
  std::vector<Expected> result = {overlap};
  for (const double entry : pair.solved) {
    result.push_back({-overlap.value * entry, overlap.scale * length});
  }
  for_each_entry(a, [&](size_t i, size_t j) {
    result.push_back({overlap.value * (pair.solved[i] * pair.solved[j] - pair.inverse[i][j]) / 2,
                      overlap.scale * (length * length + pair.inverse[i][i])});
  });
  return result;
}

std::vector<Expected> pair_gradient(const Record& own, const std::vector<Record>& all,
                                    const std::vector<WidthNode>& widths) {
  std::vector<Expected> sums(own.fields().size());
  for (const Record& other : all) {
    for (const WidthNode& node : widths) {
      const Pair pair(own, other, 1, node.scale);
      const double t = pair.separation(node.scale);
      const double weight = other.scalar * node.weight;
      // Single entries of u and P can cancel, so errors are relative to their norms.
      const double u_norm = node.scale * std::sqrt(pair.quadratic);
      auto sum = sums.begin();
      const auto add = [&](double derivative, double norm) {
        sum->value += weight * std::exp(-t) * derivative;
        sum->scale += std::abs(weight) * (std::exp(-t) * (1 + t) + 0x1p-40) * norm;
        ++sum;
      };
      (sum++)->add(-weight * std::expm1(-t));
      for (const double entry : pair.solved) add(node.scale * entry, u_norm);
      for_each_entry(own, [&](size_t i, size_t j) {
        add(node.scale * (pair.inverse[i][j] - node.scale * pair.solved[i] * pair.solved[j]) / 2,
            node.scale + u_norm * u_norm);
      });
    }
  }
  return sums;
}

std::vector<Expected> overlap_sums(const Record& left, const std::vector<Record>& right) {
  const size_t n = left.mean.size();
  std::vector<Expected> sums(left.fields().size());
  for (const Record& other : right) {
    const Pair pair(left, other, 0, 1);
    const Expected overlap = pair_overlap(left, other, (left.scalar + other.scalar) * std::log(2));
    const double size = overlap.scale * (1 + squared_distance(pair.solved, Vector(n)));
    Expected* sum = sums.data();
    const auto add = [&](double factor) {
      sum->value += overlap.value * factor;
      sum++->scale += size;
    };
    add(1);
    for (const double entry : pair.solved) add(entry);
    for_each_entry(left, [&](size_t i, size_t j) {
      add(pair.solved[i] * pair.solved[j] - pair.inverse[i][j]);
    });
  }
  return sums;
}

std::array<std::uint64_t, 4> philox(std::uint64_t seed, std::array<std::uint64_t, 4> counter) {
  constexpr std::uint64_t word = 0xffffffff;
  for (std::uint64_t round = 0; round < 10; ++round) {
    const std::uint64_t first = counter[0] * 0xD2511F53;
    const std::uint64_t second = counter[2] * 0xCD9E8D57;
    counter = {((second >> 32) ^ counter[1] ^ (seed + round * 0x9E3779B9)) & word, second & word,
               ((first >> 32) ^ counter[3] ^ ((seed >> 32) + round * 0xBB67AE85)) & word,
               first & word};
  }
  return counter;
}

std::vector<Expected> draw(const std::vector<Record>& components, std::uint64_t seed,
                           std::uint64_t number, int bits) {
  const double choice = uniforms(seed, number, 0, bits)[0];
  size_t chosen = 0;
  while (chosen + 1 < components.size() && components[chosen + 1].scalar <= choice) ++chosen;
  const Record& component = components[chosen];

  std::vector<Expected> x(component.mean.size());
  for (size_t j = 0; j < x.size(); ++j) {
    const auto [radial, turns] = uniforms(seed, number, 1 + j / 2, bits);
    const double radius = std::sqrt(-2 * std::log1p(-radial));
    const double angle = 2 * std::numbers::pi * turns;
    const double normal = radius * (j % 2 == 0 ? std::cos(angle) : std::sin(angle));
    x[j].add(component.mean[j]);
    for (size_t i = j; i < x.size(); ++i) {
      x[i].value += component.matrix[i][j] * normal;
      x[i].scale += std::abs(component.matrix[i][j]) * radius;
    }
  }
  return x;
}

}  // namespace credent::kernels::check
