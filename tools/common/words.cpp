#include "tools/common/words.hpp"

#include "credent/filter/filter.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/recognize.hpp"
#include "credent/learn/fit.hpp"
#include "credent/localize/localizer.hpp"
#include "credent/localize/map_file.hpp"
#include "credent/mixture/distance.hpp"
#include "credent/reduce/reduce.hpp"
#include "credent/track/track_table.hpp"

// Defines the words of one enumeration, whose values may be named without their scope.
#define CREDENT_WORDS(Type, ...)   \
  template <>                      \
  Choices<Type> words_of<Type>() { \
    using enum Type;               \
    return {__VA_ARGS__};          \
  }

namespace credent {

CREDENT_WORDS(DeviceChoice, {"auto", automatic}, {"cpu", cpu}, {"cuda", cuda})
CREDENT_WORDS(Precision, {"auto", automatic}, {"float32", float32}, {"float64", float64})
CREDENT_WORDS(FitMethod, {"auto", automatic}, {"lcd", lcd}, {"em", em}, {"kde", kde})
CREDENT_WORDS(CovarianceForm, {"full", full}, {"diagonal", diagonal})
CREDENT_WORDS(ValidationScheme, {"auto", automatic}, {"rows", rows}, {"blocks", blocks},
              {"groups", groups})
CREDENT_WORDS(BandwidthRule, {"cross-validated", cross_validated}, {"rule-of-thumb", rule_of_thumb})
CREDENT_WORDS(Regulariser, {"renyi", renyi}, {"rkhs", rkhs}, {"curvature", curvature})
CREDENT_WORDS(LcdLoss, {"slices", slices}, {"joint", joint}, {"support-vector", support_vector})
CREDENT_WORDS(MassConstraint, {"slices", slices}, {"interval", interval})
CREDENT_WORDS(Metric, {"lcd", lcd}, {"isd", isd}, {"wsd", wsd}, {"kl", kl}, {"tv", tv})
CREDENT_WORDS(ProbeFamily, {"gaussian", gaussian}, {"cells", cells}, {"moments", moments},
              {"segments", segments}, {"windows", windows})
CREDENT_WORDS(ReduceMethod, {"auto", automatic}, {"prune", prune}, {"west", west},
              {"salmond", salmond}, {"runnalls", runnalls}, {"williams", williams}, {"wc", wc},
              {"wd", wd})
CREDENT_WORDS(FilterMethod, {"auto", automatic}, {"kalman", kalman}, {"ekf", ekf}, {"ukf", ukf},
              {"mixture", mixture}, {"particle", particle})
CREDENT_WORDS(Resampling, {"systematic", systematic}, {"stratified", stratified},
              {"residual", residual}, {"multinomial", multinomial}, {"ldq", ldq}, {"weak", weak})
CREDENT_WORDS(NetworkFormat, {"yaml", yaml}, {"bif", bif}, {"graphviz", graphviz})
CREDENT_WORDS(RecognitionMethod, {"filter", filter}, {"smooth", smooth},
              {"most-likely", most_likely})
CREDENT_WORDS(SelectionMode, {"auto", automatic}, {"on", on}, {"off", off})
CREDENT_WORDS(SelectionCriterion, {"tv", total_variation}, {"js", jensen_shannon},
              {"hmm", hmm_distance})
CREDENT_WORDS(SituationSource, {"auto", automatic}, {"given", given}, {"found", found})
CREDENT_WORDS(TrackMethod, {"gnn", gnn}, {"pda", pda}, {"ipda", ipda}, {"jipda", jipda},
              {"mht", mht})
CREDENT_WORDS(TrackAttributeKind, {"histogram", histogram}, {"number", number}, {"label", label})
CREDENT_WORDS(TrackFormat, {"auto", automatic}, {"table", points}, {"mot", mot})
CREDENT_WORDS(ScoreScale, {"auto", automatic}, {"probability", probability}, {"rank", rank},
              {"none", none})
CREDENT_WORDS(Drive, {"differential", differential}, {"omnidirectional", omnidirectional})
CREDENT_WORDS(BeamModel, {"field", likelihood_field}, {"ray-cast", ray_cast})
CREDENT_WORDS(MapMode, {"trinary", trinary}, {"scale", scale}, {"raw", raw})

}  // namespace credent
