credent_module(intent
  SOURCES
    exact/block_density.cpp
    exact/blocking.cpp
    exact/core.cpp
    exact/densities.cpp
    exact/elimination.cpp
    exact/forest.cpp
    exact/gaussian_sum.cpp
    exact/group.cpp
    exact/grouping.cpp
    exact/inference.cpp
    exact/junction_tree.cpp
    exact/loop_choice.cpp
    exact/slice.cpp
    exact/tilt.cpp
    exact/tree_choice.cpp
    files/bif.cpp
    files/graphviz.cpp
    files/hugin.cpp
    files/kitchen.cpp
    files/name_index.cpp
    files/network_file.cpp
    files/published.cpp
    files/tokens.cpp
    files/xmlbif.cpp
    files/yaml_outline.cpp
    files/yaml_parameters.cpp
    files/yaml_reader.cpp
    files/yaml_text.cpp
    files/yaml_writer.cpp
    network/family.cpp
    network/graph.cpp
    network/network.cpp
    network/parameters.cpp
    network/rates.cpp
    network/sequences.cpp
    network/values.cpp
    select/chain.cpp
    select/look_ahead.cpp
    select/merged_combinations.cpp
    select/selecting_step.cpp
    select/selector.cpp
    select/sensor_trees.cpp
    select/situations.cpp
    select/submodels.cpp
    select/tuning.cpp
    online/belief_rows.cpp
    online/chain.cpp
    online/chain_passes.cpp
    online/core_network.cpp
    online/faint_steps.cpp
    online/gaps.cpp
    online/kept_sequence.cpp
    online/label_scores.cpp
    online/message_writer.cpp
    online/network_batch.cpp
    online/network_filter.cpp
    online/network_smoother.cpp
    online/network_stream.cpp
    online/recognize.cpp
    online/row_cells.cpp
    online/sensor_stage.cpp
    online/slice_engine.cpp
    online/slice_joiner.cpp
    online/slice_passes.cpp
    online/table_columns.cpp
    online/written_action.cpp
    training/families.cpp
    training/moments.cpp
    training/statistics.cpp
    training/survey.cpp
    training/train.cpp
    training/training_tables.cpp
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::io credent::learn credent::reduce credent::solve EXPAT::EXPAT
          fmt::fmt)
# Files are read once, so their code is built for a short compile, except what sees every byte.
file(GLOB file_sources files/*.cpp)
list(FILTER file_sources EXCLUDE REGEX "/(name_index|published|tokens)[.]cpp$")
set_source_files_properties(${file_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

get_property(instruction_sets GLOBAL PROPERTY CREDENT_INSTRUCTION_SETS)
foreach(set ${instruction_sets})
  add_library(credent_exact_${set} OBJECT exact/point_loops.cpp exact/vector_loops.cpp
                                          online/chain_loops.cpp)
  target_link_libraries(credent_exact_${set} PRIVATE credent::${set})
  target_sources(credent_intent PRIVATE $<TARGET_OBJECTS:credent_exact_${set}>)
endforeach()
