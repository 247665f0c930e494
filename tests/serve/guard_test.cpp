#include "host/serve/guard.hpp"

#include <gtest/gtest.h>

#include "host/serve/batch.hpp"

namespace credent {
namespace {

bool admits_host(const RequestGuard& guard, const std::string& host) {
  try {
    guard.check_host({.headers = {{"host", host}}});
    return true;
  } catch (const HttpRefusal&) {
    return false;
  }
}

TEST(RequestGuard, NeedsATokenForEveryAddressButLoopback) {
  for (const char* host : {"127.0.0.1", "127.8.9.1", "::1", "localhost"}) {
    EXPECT_NO_THROW(RequestGuard(host, "", {})) << host;
  }
  for (const char* host : {"", "0.0.0.0", "::", "192.0.2.1", "127.example", "localhost.example"}) {
    EXPECT_THROW(RequestGuard(host, "", {}), InvalidArgument) << host;
  }
}

TEST(RequestGuard, BeyondLoopbackAdmitsNumericAddressesAndItsOwnNames) {
  const RequestGuard open("0.0.0.0", "0123456789abcdef", {"Robot.example:8080"});
  for (const char* host : {"192.0.2.1:8080", "[2001:db8::1]:8080", "robot.example", "localhost"}) {
    EXPECT_TRUE(admits_host(open, host)) << host;
  }
  for (const char* host : {"other.example", "192.0.2.1.example", "robot.example.example", ":"}) {
    EXPECT_FALSE(admits_host(open, host)) << host;
  }
  EXPECT_FALSE(admits_host(RequestGuard("127.0.0.1", "", {}), "192.0.2.1:8080"));
}

TEST(ServiceErrors, AreShortAndValidUtf8) {
  EXPECT_EQ(fit_for_json("gr\xC3\xBCn \xFF \xC3"), "gr\xC3\xBCn \uFFFD \uFFFD");
  EXPECT_EQ(fit_for_json(std::string(499, 'a') + "\u2615 more"),
            std::string(499, 'a') + "\u2615...");
}

}  // namespace
}  // namespace credent
