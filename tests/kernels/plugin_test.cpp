// Finding, loading and calling the CUDA plug-in.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <future>

#include "kernels/args/density.hpp"
#include "kernels/check/entries.hpp"
#include "kernels/cuda/discovery.hpp"
#include "kernels/cuda/plugin_device.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/devices.hpp"

namespace credent::kernels {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Sets an environment variable while in scope.
class Setting {
 public:
  Setting(const char* variable, const std::string& value) : variable_(variable) {
    if (const char* before = std::getenv(variable)) before_ = before;
    setenv(variable, value.c_str(), 1);
  }
  ~Setting() { before_ ? setenv(variable_, before_->c_str(), 1) : unsetenv(variable_); }

 private:
  const char* variable_;
  std::optional<std::string> before_;
};

/// Asking for the GPU fails, `automatic` takes the CPU, and the list of devices says why.
void expect_unusable(const std::string& plugin, const testing::Matcher<std::string>& reason) {
  const Setting setting("CREDENT_CUDA_PLUGIN", plugin);
  EXPECT_THAT([] { Context({.device = DeviceChoice::cuda}); }, ThrowsMessage<DeviceError>(reason));
  const Context context;
  EXPECT_EQ(context.device_kind(), "cpu");
  EXPECT_THAT(context.fallback_reason(), reason);
  EXPECT_THAT(list_devices().back().problem, reason);
  EXPECT_EQ(Context({.device = DeviceChoice::cpu}).fallback_reason(), "");
}

void expect_fault(const std::string& fault, const testing::Matcher<std::string>& reason) {
  const Setting setting("CREDENT_EMULATOR_FAULT", fault);
  expect_unusable(test::emulator_plugin(), reason);
}

class PluginFile : public test::InScratchFolder {};

TEST_F(PluginFile, IsNamedWhenMissing) {
  expect_unusable("absent.so", AllOf(HasSubstr("cannot load"), HasSubstr("absent.so")));
}

TEST_F(PluginFile, IsRefusedUnlessALibrary) {
  expect_unusable(save("notes.so", "text"), AllOf(HasSubstr("cannot load"), HasSubstr("notes.so")));
}

TEST_F(PluginFile, IsRefusedWithoutTheEntryPoint) {
  expect_unusable(test::built_library("plugin_without_entry"), HasSubstr("not a credent plug-in"));
}

TEST_F(PluginFile, IsRefusedInAnotherVersion) {
  expect_unusable(test::built_library("plugin_of_other_version"), HasSubstr("another version"));
}

TEST_F(PluginFile, IsRefusedWithOtherKernels) {
  expect_unusable(test::built_library("plugin_of_other_kernels"), HasSubstr("another version"));
}

TEST_F(PluginFile, LoadsWithoutADriverAndSaysThatItNeedsOne) {
  const std::string plugin = test::built_library("credent_cuda");
  if (!fs::exists(plugin)) GTEST_SKIP() << "this build has no CUDA plug-in";
  if (find_gpu("").expected) GTEST_SKIP() << "this machine has a GPU";
  expect_unusable(plugin, HasSubstr("NVIDIA driver"));
}

TEST(EmulatedMachine, WithoutADriverSaysSo) {
  expect_fault("driver", HasSubstr("no NVIDIA driver"));
}

TEST(EmulatedMachine, WithAnOldDriverNamesBothVersions) {
  expect_fault("recent-driver", AllOf(HasSubstr("CUDA 11.4"), HasSubstr("CUDA 13.0")));
}

TEST(EmulatedMachine, WithItsGpuHiddenNamesTheVariable) {
  expect_fault("gpu", HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST(EmulatedMachine, WithAnUnknownCardSaysHowToBuildForIt) {
  expect_fault("kernel-image", HasSubstr("9.0, to CREDENT_CUDA_ARCHITECTURES"));
}

TEST(EmulatedMachine, WithoutMemoryPoolsPassesTheCheck) {
  const Setting setting("CREDENT_EMULATOR_FAULT", "memory-pools");
  Context context(test::emulated_device().options);
  for (const check::Entry& entry : check::kernel_entries()) {
    EXPECT_TRUE(entry.verdict(context.device(), {{2, false, 3, 192}}).passed) << entry.name;
  }
}

TEST(EmulatedMachine, IsChosenAutomaticallyAndListedLast) {
  const Setting setting("CREDENT_CUDA_PLUGIN", test::emulator_plugin());
  const Context context;
  EXPECT_EQ(context.device_kind(), "cuda");
  EXPECT_EQ(context.fallback_reason(), "");
  const DeviceInfo gpu = list_devices().back();
  EXPECT_EQ(gpu.problem, "");
  EXPECT_EQ(gpu.name, "emulated GPU");
  EXPECT_EQ(Context(gpu.options).device_name(), gpu.name);
}

/// Loads cuBLAS and cuSOLVER.
void square_and_factor(Device& device) {
  const Buffer<double> in(device, std::vector{2.0});
  const Buffer<double> out(device, 1);
  device.multiply({in.data(), 1, false, in.data(), 1, out.data(), 1, 1, 1, 1});
  EXPECT_TRUE(device.cholesky(out.data(), 1));
  EXPECT_EQ(out.download()[0], 2);
}

TEST(EmulatedMachine, LeavesAThreadOnTheCardThatAnotherLibraryChose) {
  void* plugin = dlopen(test::emulator_plugin().c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr);
  int& card = *reinterpret_cast<int* (*)()>(dlsym(plugin, "credent_current_device"))();
  card = 1;
  square_and_factor(Context(test::emulated_device().options).device());
  EXPECT_EQ(std::exchange(card, 0), 1);
}

TEST(EmulatedMachine, WithoutRoomForALibrarySaysSo) {
  const Setting setting("CREDENT_EMULATOR_FAULT", "library-memory");
  EXPECT_THAT([] { square_and_factor(Context(test::emulated_device().options).device()); },
              ThrowsMessage<DeviceError>(HasSubstr("cublasCreate_v2 is out of memory")));
}

TEST(EmulatedMachine, ServesAContextThatOutlivesItsLibraries) {
  const auto program = [] {
    // This comes last, before a leak check could object to the handles that are left behind.
    std::atexit([] { std::_Exit(7); });
    static Context context(test::emulated_device().options);
    square_and_factor(context.device());
    std::exit(0);
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(program(), testing::ExitedWithCode(7), "");
}

TEST(InstructionSet, ComesFromTheOptionsBeforeTheEnvironment) {
  const Setting setting("CREDENT_ISA", "mmx");
  EXPECT_THAT(test::refusal_of([] { return Context({.device = DeviceChoice::cpu}).threads(); }),
              HasSubstr("\"mmx\" does not run here; choose one of"));
  for (const DeviceInfo& device : list_devices()) {
    if (device.kind != "cpu" || !device.problem.empty()) continue;
    EXPECT_EQ(Context(device.options).device_name(), device.name);
  }
}

/// The scratch folder is the root of a machine, with the program in bin.
class Discovery : public test::InScratchFolder {
 protected:
  static void add(const fs::path& file, std::string_view text = "") {
    fs::create_directories(file.parent_path());
    save(file, text);
  }

  static void add_card(const std::string& vendor, const std::string& device_class) {
    const fs::path slot = fs::path("sys/bus/pci/devices") / (vendor + device_class);
    add(slot / "vendor", vendor + "\n");
    add(slot / "class", device_class + "\n");
  }

  static GpuSearch search(const std::vector<fs::path>& library_folders = {}) {
    add("bin/credent");
    return find_gpu("",
                    {.root = ".", .program = "bin/credent", .library_folders = library_folders});
  }
};

TEST_F(Discovery, ExpectsNothingOfOtherCards) {
  add_card("0x1002", "0x030000");
  add_card("0x10de", "0x040300");  // NVIDIA's, but for sound
  EXPECT_FALSE(search().expected);
}

TEST_F(Discovery, SeesACardThatHasNoDriver) {
  add_card("0x10de", "0x030200");
  EXPECT_TRUE(search().expected);
}

TEST_F(Discovery, SaysHowToGetThePluginOnAJetson) {
  add("dev/nvgpu");
  EXPECT_TRUE(search().expected);
  EXPECT_THAT(search().problem, HasSubstr("install the CUDA toolkit"));
}

TEST_F(Discovery, TakesThePluginBesideTheProgram) {
  add("dev/nvidiactl");
  fs::create_directory("lib");
  fs::create_symlink(test::emulator_plugin(), "lib/libcredent_cuda.so");
  const GpuSearch gpu = search();
  ASSERT_NE(gpu.device, nullptr) << gpu.problem;
  EXPECT_EQ(gpu.device->name(), "emulated GPU");
}

TEST_F(Discovery, TakesThePluginOnTheLibraryPathButNotInARelativeFolder) {
  add("dev/nvidiactl");
  fs::create_directory("elsewhere");
  fs::create_symlink(test::emulator_plugin(), "elsewhere/libcredent_cuda.so");
  EXPECT_THAT(search({"elsewhere"}).problem, HasSubstr("no CUDA plug-in"));
  EXPECT_NE(search({fs::absolute("bin"), fs::absolute("elsewhere")}).device, nullptr);
}

class Gpu : public test::OnDevice {
 protected:
  PluginDevice& gpu() { return dynamic_cast<PluginDevice&>(context().device()); }
};
CREDENT_ON_DEVICES(Gpu, (std::vector{test::emulated_device(), test::cuda_device()}));

TEST_P(Gpu, StaysUsableAfterRunningOutOfMemory) {
  EXPECT_THAT([&] { Buffer<char>(gpu(), std::size_t{1} << 40); },
              ThrowsMessage<DeviceError>(HasSubstr("out of memory")));
  const std::vector<std::uint64_t> ones = {1, 1, 1};
  const Buffer<std::uint64_t> buffer(gpu(), ones);
  gpu().inclusive_scan(buffer.data(), 3);
  EXPECT_THAT(buffer.download(), testing::ElementsAre(1, 2, 3));
}

TEST(EmulatedMachine, CatchesAMisalignedLoad) {
  const auto program = [] {
    Context context(test::emulated_device().options);
    const Buffer<float> numbers(context.device(), std::vector<float>(2 * row_padding));
    const Buffer<float> out(context.device(), row_padding);
    context.device().run(LogDensity<float>{
        {numbers.data() + 1, nullptr, row_padding, 1}, {numbers.data(), 1, true}, out.data()});
    context.device().synchronise();
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_DEATH(program(), "misaligned address");
}

TEST_P(Gpu, CopiesWithinItsMemory) {
  const Buffer<int> source(gpu(), std::vector{1, 2, 3});
  const Buffer<int> target(gpu(), 3);
  gpu().copy_within(target.data(), source.data(), 3 * sizeof(int));
  EXPECT_THAT(target.download(), testing::ElementsAre(1, 2, 3));
}

/// Draws from a Gaussian without width, so that every result is the record's second number.
struct Echo {
  Device& device;
  Buffer<float> record{device, std::vector{0.0F, 1.0F, 0.0F, 0.0F}};
  Buffer<float> out{device, std::vector<float>(row_padding)};

  void launch() const {
    device.run(Sample<float>{record.data(), 1, 1, 0, 0, row_padding, out.data()});
  }
  [[nodiscard]] std::unique_ptr<Recording> recording(const std::function<void()>& work) const {
    return device.record({record.data(), 4 * sizeof(float), out.data(), sizeof(float)}, work);
  }
};

TEST_P(Gpu, ReplaysRecordedLaunchesOnNewInput) {
  const Echo echo{gpu()};
  const auto recording = echo.recording([&] { echo.launch(); });
  EXPECT_EQ(echo.out.download()[0], 0) << "recording runs nothing";
  for (const float mean : {5.0F, 7.0F}) {
    const float input[] = {0, mean, 0, 0};
    float output = 0;
    recording->replay(input, &output);
    EXPECT_EQ(output, mean);
  }
}

TEST_P(Gpu, RunsOtherThreadsWorkWhileOneRecords) {
  const Echo recorded{gpu()};
  const Echo direct{gpu()};
  const auto other_thread = [&] {
    direct.launch();
    return direct.out.download()[0];
  };
  const auto recording = recorded.recording([&] {
    recorded.launch();
    EXPECT_EQ(std::async(std::launch::async, other_thread).get(), 1);
  });
}

TEST_P(Gpu, StaysUsableAfterWorkThatCannotBeRecorded) {
  const Echo echo{gpu()};
  EXPECT_THAT([&] { (void)echo.recording([&] { Buffer<char>(gpu(), 1); }); },
              ThrowsMessage<DeviceError>(HasSubstr("recorded work cannot allocate")));
  echo.launch();
  EXPECT_EQ(echo.out.download()[0], 1);
}

TEST_P(Gpu, RunsAnExternalLauncherAndReportsItsError) {
  const ExternalLauncher launcher = [](void* stream, const void* status) {
    return stream == nullptr ? -1 : *static_cast<const int*>(status);
  };
  constexpr int success = 0;
  constexpr int invalid_value = 1;
  EXPECT_NO_THROW(gpu().run_external(launcher, &success));
  EXPECT_THAT([&] { gpu().run_external(launcher, &invalid_value); },
              ThrowsMessage<DeviceError>(HasSubstr("external launcher: invalid argument")));
}

}  // namespace
}  // namespace credent::kernels
