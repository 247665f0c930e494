#include "host/learn/columns.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/learn/random.hpp"

namespace credent {
namespace {

TEST(SortNumbers, AgreesWithASortThatCompares) {
  Random random(1, 0);
  // Both signs; a large offset; repeats; and neighbours that an outlier leaves one leading digit.
  for (const int kind : {0, 1, 2, 3}) {
    std::vector<double> values(5000);
    for (double& value : values) {
      const double u = random.uniform() - 0.5;
      value = kind == 0 ? u : kind == 2 ? std::round(9 * u) : 5e6 + u;
    }
    if (kind == 3) values[17] = -1e300;
    std::vector<double> expected = values;
    std::ranges::sort(expected);
    sort_numbers(values);
    EXPECT_EQ(values, expected) << kind;
  }
}

TEST(SortNumbers, SortsInPlaceSoThatViewsStayValid) {
  std::vector<double> values(5000);
  for (int i = 0; i < 5000; ++i) values[i] = i * 7 % 5000;
  const double* view = values.data();
  sort_numbers(values);
  ASSERT_EQ(values.data(), view);
  for (int i = 0; i < 5000; ++i) ASSERT_EQ(view[i], i);
}

}  // namespace
}  // namespace credent
