#include "host/reduce/limits.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/rejection.hpp"

namespace credent {
namespace {

TEST(ReduceLimits, AreRefusedOutOfRange) {
  EXPECT_REJECTED(check_limits({.components = 0}), "keep at least 1");
  EXPECT_REJECTED(check_limits({.max_error = -0.1}), "from 0 to 1");
  EXPECT_REJECTED(check_limits({.max_error = std::nan("")}), "from 0 to 1");
  EXPECT_REJECTED(check_limits({.iterations = -1}), "0 or more");
}

TEST(ReduceLimits, AnErrorBoundAloneMayLeaveOneComponent) {
  EXPECT_EQ(least_components({}), 16);
  EXPECT_EQ(least_components({.max_error = 0.1}), 1);
  EXPECT_EQ(least_components({.components = 5, .max_error = 0.1}), 5);
}

}  // namespace
}  // namespace credent
