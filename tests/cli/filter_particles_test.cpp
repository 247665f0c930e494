#include <string>

#include "tests/cli/program.hpp"

namespace credent::test {
namespace {

using ::testing::HasSubstr;

class ParticleOptions : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    save("walk.yaml", R"(
states: [x]
prior: {variance: 1}
transition: {noise: {variance: 0.5}}
sensors: {meter: {equations: {y: x}, noise: {variance: 1}}}
)");
    save("t.csv", "y\n0.5\n1.5\n1\n2\n");
  }

  const std::string filter_ = "filter walk.yaml t.csv --device cpu ";
};

TEST_F(ParticleOptions, ChooseTheFilterWhoseSchemesAllFindTheExactLikelihood) {
  const double exact = json(filter_ + "--method kalman")["log_likelihood"];
  for (const std::string scheme : {"systematic", "stratified", "residual", "multinomial",
                                   "ldq --quantum 0.1", "weak --blur 0.05"}) {
    const Json report = json(filter_ + "--threshold 1 --resampling " + scheme);
    EXPECT_EQ(report["method"], "particle");
    // Each of four likelihoods is a mean over 10,000 or 500 particles.
    EXPECT_NEAR(report["log_likelihood"], exact, scheme.starts_with("weak") ? 0.2 : 0.05) << scheme;
  }
}

TEST_F(ParticleOptions, GiveTheSameRunForTheSameSeed) {
  const std::string many = filter_ + "--particles 3e4 ";
  const Json values = json(many + "--seed 3 --threads 1")["values"];
  EXPECT_EQ(json(many + "--seed 3 --threads 2")["values"], values);
  EXPECT_NE(json(many + "--seed 4")["values"], values);
}

TEST_F(ParticleOptions, FlagAndSurviveAReadingThatNoParticleExplains) {
  const Json clean = json(filter_ + "--method particle");
  save("t.csv", "t,y\n0,0.5\n1,1.5\n1,1e6\n2,1\n3,2\n");
  const Json report = json(filter_ + "--method particle");
  EXPECT_EQ(report["unexplained"], 1);
  EXPECT_NEAR(report["log_likelihood"], clean["log_likelihood"], 0.05);
}

TEST_F(ParticleOptions, AreRefusedWhereTheyWouldDoNothingOrAreOutOfRange) {
  EXPECT_THAT(refusal(filter_ + "--method ukf --particles 100"), HasSubstr("--method particle"));
  EXPECT_THAT(refusal(filter_ + "--quantum 1"), HasSubstr("--resampling ldq"));
  EXPECT_THAT(refusal(filter_ + "--blur 1"), HasSubstr("--resampling weak"));
  EXPECT_THAT(refusal(filter_ + "--particles 1e10"), HasSubstr("from 1 to 1000000000"));
  EXPECT_THAT(refusal(filter_ + "--threshold 50"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal(filter_ + "--resampling weak --blur 0"), HasSubstr("blur"));
  EXPECT_THAT(refusal(filter_ + "--particles 100 --smooth"), HasSubstr("smoothing"));
}

}  // namespace
}  // namespace credent::test
