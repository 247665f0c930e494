credent_test(plot SOURCES contour_test.cpp density_plot_test.cpp ticks_test.cpp track_plot_test.cpp
                          view_test.cpp
             LINK credent::plot)
