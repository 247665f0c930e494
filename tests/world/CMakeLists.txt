# One test program for each part of the module.

credent_test(belief SOURCES assessment_test.cpp belief_formats_test.cpp fusion_test.cpp
             LINK credent::world credent_allocation_counter)

credent_test(meaning SOURCES intentions_test.cpp relations_test.cpp situations_test.cpp
             LINK credent::world)
