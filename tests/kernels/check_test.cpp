#include "credent/kernels/check.hpp"

#include <future>

#include "kernels/args/all.hpp"
#include "kernels/check/entries.hpp"
#include "tests/support/devices.hpp"

namespace credent {
namespace {

template <class... Family>
int count_kernels(kernels::List<Family...> /*unused*/) {
  return (Family::Kernels::size + ...);
}

using kernels::check::Entry;
using kernels::check::kernel_entries;
using kernels::check::Size;

std::vector<std::uint64_t> digests(Context& context, const std::vector<Size>& sizes) {
  std::vector<std::uint64_t> all;
  for (const Entry& entry : kernel_entries()) {
    const KernelCheck row = entry.verdict(context.device(), sizes);
    EXPECT_TRUE(row.passed) << row.name;
    all.push_back(row.digest);
  }
  return all;
}

class Kernels : public test::OnDevice {};
CREDENT_ON_EVERY_DEVICE(Kernels);

TEST_P(Kernels, AgreeWithThePlainReference) {
  const std::vector<KernelCheck> rows = check_kernels(context());
  constexpr int library_operations = 4;
  EXPECT_EQ(rows.size(), count_kernels(kernels::Families{}) + library_operations);
  for (const KernelCheck& row : rows) {
    EXPECT_TRUE(row.passed) << row.name << ": " << row.error << " of " << row.tolerance;
  }
}

TEST_P(Kernels, GiveTheSameBitsOnOneThreadAsOnAll) {
  if (context().threads() == 1) GTEST_SKIP() << "there is only one thread";
  ContextOptions serial_options = options();
  serial_options.threads = 1;
  Context serial(serial_options);
  // On a CPU, each is tens of tasks.
  const std::vector<Size> sizes = {{2, false, 9, 16'448}, {5, true, 12, 8256}};
  EXPECT_EQ(digests(serial, sizes), digests(context(), sizes));
}

TEST_P(Kernels, GiveTheSameBitsToCallersThatShareADevice) {
  const auto work = [&] { return digests(context(), {{3, false, 9, 576}, {5, true, 2, 128}}); };
  const std::vector<std::uint64_t> alone = work();
  std::vector<std::future<std::vector<std::uint64_t>>> callers(4);
  for (auto& caller : callers) caller = std::async(std::launch::async, work);
  for (auto& caller : callers) EXPECT_EQ(caller.get(), alone);
}

TEST_P(Kernels, DrawTheSameBitsAsEveryDeviceThatFusesMultiplyAdds) {
  Context widest({.device = DeviceChoice::cpu});
  if (context().device_name() == "sse2" || widest.device_name() == "sse2") {
    GTEST_SKIP() << "SSE2 rounds each product";
  }
  const std::vector<Size> sizes = {{3, false, 9, 576}, {17, false, 2, 128}};
  int compared = 0;
  for (const Entry& entry : kernel_entries()) {
    if (!entry.name.starts_with("sample")) continue;
    EXPECT_EQ(entry.verdict(context().device(), sizes).digest,
              entry.verdict(widest.device(), sizes).digest);
    ++compared;
  }
  EXPECT_EQ(compared, 2);
}

/// The verdict on a kernel that should write {1, 2}, and writes `values` instead.
KernelCheck verdict_on(const std::vector<double>& values) {
  static std::vector<double> written;
  written = values;
  const Entry entry{"pair", 1e-6, [](kernels::check::Trial& trial, const Size&) {
                      auto* out = trial.output<double>(2);
                      trial.device().copy_in(out, written.data(), written.size() * sizeof(double));
                      trial.expect(trial.results(out, 2), {{1, 1}, {2, 2}});
                    }};
  Context context({.device = DeviceChoice::cpu});
  return entry.verdict(context.device(), {Size{}});
}

TEST(KernelCheck, FailsAResultThatIsWrongMissingOrPastTheEnd) {
  EXPECT_TRUE(verdict_on({1, 2}).passed);
  EXPECT_FALSE(verdict_on({1, 2.0001}).passed);
  EXPECT_FALSE(verdict_on({1}).passed);
  EXPECT_FALSE(verdict_on({1, 2, 3}).passed);
}

TEST(KernelCheck, DigestShowsTheLastBit) {
  EXPECT_NE(verdict_on({1, 2}).digest, verdict_on({std::nextafter(1.0, 2.0), 2}).digest);
}

}  // namespace
}  // namespace credent
