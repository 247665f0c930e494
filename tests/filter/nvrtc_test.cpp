// Compiles systems for real GPUs. Nothing here runs on one.

#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>

#include "credent/mixture/model.hpp"
#include "kernels/cuda/program_compiler.hpp"
#include "tests/filter/example_systems.hpp"
#include "tests/filter/noise_examples.hpp"
#include "tests/io/scratch.hpp"

namespace credent {
namespace {

using kernels::gpu::compile_program;
using kernels::gpu::program_source;
using testing::HasSubstr;

class Nvrtc : public test::InScratchFolder {
 protected:
  static void expect_machine_code(const System& system, int capability) {
    for (const StageProgram& program : test::programs_of(system)) {
      const std::string image = compile_program(program_source(program.code()), capability);
      EXPECT_TRUE(image.starts_with("\177ELF"));
      EXPECT_NE(image.find(kernels::gpu::program_kernel_name), std::string::npos);
    }
  }

  /// Copies an example here, with stand-ins for the files that come from data.
  static System example(const std::filesystem::path& path) {
    std::filesystem::copy(CREDENT_EXAMPLES / path.parent_path(), ".");
    save("landmarks.csv", "id,x,y\n1,0,5\n2,4,1\n");
    std::filesystem::copy("landmarks.csv", "anchors.csv");
    save("error.json", line("distance", "error"));
    save("growth.json", line("x", "next"));
    save("sine.json", line("x", "y"));
    return load_system(path.filename());
  }

 private:
  static std::string line(const std::string& input, const std::string& output) {
    return format_model({{input, output}, {input}, test::three_lines().mixture.leading(2)});
  }
};

class NvrtcExample : public Nvrtc, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(, NvrtcExample, testing::ValuesIn(test::example_systems()),
                         [](const testing::TestParamInfo<std::string>& example) {
                           std::string name = example.param.substr(0, example.param.rfind('.'));
                           std::ranges::replace_if(
                               name, [](char c) { return std::isalnum(c) == 0; }, '_');
                           return name;
                         });

TEST_P(NvrtcExample, CompilesForAnH100) { expect_machine_code(example(GetParam()), 90); }

TEST_F(Nvrtc, CompilesEveryOperationForAJetson) {
  save("lines.json", format_model(test::three_lines()));
  save("map.csv", "1,2\n3,0\n");
  expect_machine_code(parse_system(test::everything), 87);
}

TEST_F(Nvrtc, GivesPtxToACardThatItDoesNotKnow) {
  for (const StageProgram& program : test::programs_of(example("uwb/learned.yaml"))) {
    const std::string ptx = compile_program(program_source(program.code()), 91);
    EXPECT_THAT(ptx, HasSubstr(".target sm_90"));
    // Registers, whole words and float32 only.
    EXPECT_THAT(ptx,
                testing::Not(testing::ContainsRegex(R"(\.local|\.f64|(ld|st)[a-z.]*\.[ub]8)")));
  }
}

}  // namespace
}  // namespace credent
