// Uses no template of the standard library, for the reason given in vector_loops.cpp.

#include "host/intent/exact/point_loops.hpp"

#include "host/intent/exact/doubles.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

using exact::point_block;

/// Of `Vectors` registers of points, which share each loaded parameter.
template <int Vectors>
void write_terms(const double* record, int dimension, bool diagonal, const double* points,
                 double* offsets, double* terms) {
  Doubles sums[Vectors];
  for (Doubles& sum : sums) sum = record[0];
  const double* factor = record + 1 + dimension;
  for (int i = 0; i < dimension; ++i) {
    Doubles z[Vectors];
    for (Doubles& own : z) own = 0.0;
    for (int j = 0; !diagonal && j < i; ++j, ++factor) {
      CREDENT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        z[v] = fma(read(offsets + (j * Vectors + v) * doubles), *factor, z[v]);
      }
    }
    CREDENT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Doubles offset = read(points + i * point_block + v * doubles) - record[1 + i];
      write(offsets + (i * Vectors + v) * doubles, offset);
      z[v] = fma(offset, *factor, z[v]);
      sums[v] = fma(-z[v], z[v], sums[v]);
    }
    ++factor;
  }
  for (int v = 0; v < Vectors; ++v) write(terms + v * doubles, max(sums[v], nothing));
}

void log_terms(const double* records, int components, int dimension, bool diagonal,
               const double* points, int count, double* offsets, double* terms) {
  const int fields = 1 + dimension + (diagonal ? dimension : dimension * (dimension + 1) / 2);
  for (int k = 0; k < components; ++k, records += fields, terms += point_block) {
    int p = 0;
    for (; p + 4 * doubles <= count; p += 4 * doubles) {
      write_terms<4>(records, dimension, diagonal, points + p, offsets, terms + p);
    }
    for (; p < count; p += doubles) {
      write_terms<1>(records, dimension, diagonal, points + p, offsets, terms + p);
    }
  }
}

void log_sum(const double* terms, int lines, int count, double* totals) {
  for (int p = 0; p < count; p += doubles) {
    Doubles top = read(terms + p);
    for (int k = 1; k < lines; ++k) top = max(read(terms + k * point_block + p), top);
    if (lines > 1) {
      Doubles sum = 0.0;
      for (int k = 0; k < lines; ++k) {
        sum = sum + exp2((read(terms + k * point_block + p) - top) * Format<double>::log2e);
      }
      top = fma(log2(sum), Format<double>::ln2, top);
    }
    write(totals + p, top);
  }
}

/// Adds the products of a line with so many `Lines` to as many sums.
template <int Lines>
void add_line_products(const double* line, const double* others, int count, double* sums) {
  Doubles own[Lines];
  for (Doubles& sum : own) sum = 0.0;
  for (int p = 0; p < count; p += doubles) {
    CREDENT_UNROLL
    for (int i = 0; i < Lines; ++i) {
      own[i] = fma(read(line + p), read(others + i * point_block + p), own[i]);
    }
  }
  for (int i = 0; i < Lines; ++i) sums[i] += sum_of(own[i]);
}

void add_column(const double* line, const double* others, int lines, int count, double* sums) {
  int i = 0;
  for (; i + 4 <= lines; i += 4) {
    add_line_products<4>(line, others + i * point_block, count, sums + i);
  }
  for (; i < lines; ++i) add_line_products<1>(line, others + i * point_block, count, sums + i);
}

void add_moments(const double* points, int dimension, bool diagonal, const double* weights,
                 int count, double* sums) {
  Doubles total = 0.0;
  for (int p = 0; p < count; p += doubles) total = total + read(weights + p);
  sums[0] += sum_of(total);
  add_column(weights, points, dimension, count, sums + 1);
  alignas(64) double weighted[point_block];
  for (int j = 0; j < dimension; ++j) {
    const double* line = points + j * point_block;
    for (int p = 0; p < count; p += doubles)
      write(weighted + p, read(weights + p) * read(line + p));
    add_column(weighted, line, diagonal ? 1 : dimension - j, count,
               sums + (j + 1) * (dimension + 2));
  }
}

void make_normal(double* radii, const double* turns, int count) {
  for (int p = 0; p < count; p += doubles) {
    Doubles sine;
    Doubles cosine;
    sincos_turns(read(turns + p), sine, cosine);
    const Doubles square = log2(Doubles(1.0) - read(radii + p)) * (-2 * Format<double>::ln2);
    write(radii + p, sqrt(max(square, 0.0)) * cosine);
  }
}

}  // namespace

extern const exact::PointLoops point_table;
const exact::PointLoops point_table = {log_terms, log_sum, add_moments, make_normal};

}  // namespace credent::kernels::CREDENT_TARGET
