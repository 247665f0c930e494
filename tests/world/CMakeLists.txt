# One test program for each part of the module.
add_compile_definitions(CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")

credent_test(belief
  SOURCES assessment_test.cpp belief_formats_test.cpp fusion_test.cpp
  LINK credent::world credent_allocation_counter)

credent_test(concepts
  SOURCES concept_base_test.cpp concept_learning_test.cpp matching_test.cpp ontology_test.cpp
  LINK credent::world)

credent_test(meaning
  SOURCES intentions_test.cpp kitchen_test.cpp relations_test.cpp situations_test.cpp
  LINK credent::world)

credent_test(world
  SOURCES world_association_test.cpp world_existence_test.cpp world_late_test.cpp
          world_query_test.cpp world_state_test.cpp
  LINK credent::world credent::localize fmt::fmt ZLIB::ZLIB)
