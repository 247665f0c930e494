credent_module(plot
  SOURCES axes.cpp belief_plot.cpp conditional_panels.cpp conditional_plot.cpp contour.cpp
          density_panels.cpp density_plot.cpp heading.cpp rate_plot.cpp svg.cpp ticks.cpp track_panels.cpp
          track_plot.cpp view.cpp
  PUBLIC credent::mixture
  PRIVATE credent::io fmt::fmt)
