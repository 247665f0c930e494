#include "credent/plot/rate_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/plot/svg.hpp"

namespace credent {

std::string plot_rates(std::span<const PlottedRate> rates) {
  constexpr double line = 17;
  constexpr double names = 300;
  constexpr double bars = 520;
  constexpr double labels = 170;
  const auto starts_group = [&](std::size_t i) {
    return i == 0 || rates[i].group != rates[i - 1].group;
  };
  double decades = 1;
  double lines = 3;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    decades = std::max(decades, std::ceil(std::log10(std::max(rates[i].rate, rates[i].before))));
    lines += starts_group(i) ? 3 : 1;
  }
  const auto x_of = [&](double rate) {
    return names + bars * std::log10(std::max(rate, 1.0)) / decades;
  };

  plot::Svg svg(names + bars + labels, lines * line);
  const double bottom = (lines - 2) * line;
  for (int decade = 0; decade <= decades; ++decade) {
    const double x = x_of(std::pow(10, decade));
    svg.line({{x, line}, {x, bottom}}, {.stroke = "#e4e4e4"});
    svg.text({x, bottom + line}, fmt::format("1e{}", decade), {.size = 11, .anchor = "middle"});
  }
  svg.text({names - 24, bottom + line}, "per second", {.size = 11, .anchor = "end"});
  double y = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const PlottedRate& own = rates[i];
    if (starts_group(i)) svg.text({10, y += 2 * line}, own.group, {.size = 14});
    y += line;
    svg.text({names - 8, y}, own.name, {.size = 11, .anchor = "end", .max_width = names - 12});
    svg.rectangle({names, y - 10, x_of(own.rate) - names, 12},
                  {.fill = own.regressed ? "#d55e00" : "#4c8cbf"});
    if (own.before > 0) {
      svg.line({{x_of(own.before), y - 12}, {x_of(own.before), y + 4}}, {.stroke = "#222"});
    }
    svg.text({x_of(std::max(own.rate, own.before)) + 6, y}, own.label, {.size = 11});
  }
  return svg.document();
}

}  // namespace credent
