#include "tests/cli/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

namespace credent::test {

void Program::SetUp() {
  InScratchFolder::SetUp();
  const std::string rest = R"(, "format": "credent-model", "version": 1, "weights": [1],
                              "covariances": [[[1, 0], [0, 1]]]})";
  save("normal.json", R"({"columns": ["x", "y"], "means": [[0, 0]])" + rest);
  save("shifted.json", R"({"columns": ["y", "x"], "means": [[0, 2]])" + rest);
  save("data.csv", "x,y\n" + clusters(60));
  save("out", "");
  save("err", "");
}

pid_t Program::start(const std::string& arguments, const std::string& before,
                     const std::string& launcher) {
  const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("credent");
  std::array<std::string, 4> words = {
      "sh", "-c",
      "exec </dev/null >out 2>err\n" + before + " exec " + launcher + " \"$0\" " + arguments,
      program};
  const std::array<char*, 5> list = {words[0].data(), words[1].data(), words[2].data(),
                                     words[3].data(), nullptr};
  pid_t process = 0;
  if (posix_spawnp(&process, "sh", nullptr, nullptr, list.data(), environ) != 0) {
    throw std::runtime_error("cannot start a shell");
  }
  return process;
}

Outcome Program::finish(pid_t process) {
  int status = 0;
  EXPECT_EQ(waitpid(process, &status, 0), process);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), load("out"), load("err")};
}

Outcome Program::run(const std::string& arguments, const std::string& before) {
  return finish(start(arguments, before));
}

Json Program::json(const std::string& arguments, const std::string& before) {
  const Outcome outcome = run(arguments + " --json", before);
  if (outcome.status != 0) throw std::runtime_error(arguments + " failed: " + outcome.err);
  return Json::parse(outcome.out);
}

std::string Program::refusal(const std::string& arguments) {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_EQ(outcome.out, "") << arguments;
  return outcome.err;
}

bool Program::grows_to(const std::string& path, int lines) {
  for (int tries = 0; tries < 10'000; ++tries) {
    if (std::ranges::count(load(path), '\n') == lines) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

std::string Program::clusters(int rows,
                              const std::function<std::string(int, double, double)>& extra) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto rounded = [](double value) { return std::round(1e4 * value) / 1e4; };
  std::string text;
  for (int row = 0; row < rows; ++row) {
    const double centre = random() % 2 == 0 ? -5 : 5;
    const double x = rounded(centre + normal(random));
    const double y = rounded(normal(random));
    text += std::to_string(x) + ',' + std::to_string(y) + (extra ? ',' + extra(row, x, y) : "");
    text += '\n';
  }
  return text;
}

}  // namespace credent::test
