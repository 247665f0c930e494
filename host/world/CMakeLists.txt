credent_module(world
  SOURCES
    belief/assessment.cpp
    belief/belief.cpp
    belief/belief_json.cpp
    belief/belief_state.cpp
    belief/comparison.cpp
    belief/fusion.cpp
    belief/labels.cpp
    belief/numbers.cpp
    belief/particles.cpp
    belief/scheme.cpp
    belief/scheme_json.cpp
    belief/yaml.cpp
    dynamic/history.cpp
    dynamic/hypothesis.cpp
    dynamic/identity.cpp
    dynamic/knowledge.cpp
    dynamic/lifecycle.cpp
    dynamic/meaning.cpp
    dynamic/model.cpp
    dynamic/motion.cpp
    dynamic/observing.cpp
    dynamic/pairing.cpp
    dynamic/population.cpp
    dynamic/queries.cpp
    dynamic/record_check.cpp
    dynamic/record_reader.cpp
    dynamic/region.cpp
    dynamic/replay.cpp
    dynamic/scene_json.cpp
    dynamic/settings.cpp
    dynamic/sighting.cpp
    dynamic/spatial_index.cpp
    dynamic/topology.cpp
    dynamic/trails.cpp
    dynamic/world.cpp
    json.cpp
    kitchen/camera.cpp
    kitchen/kitchen_simulator.cpp
    kitchen/scenes.cpp
    kitchen/stage.cpp
    meaning/conditions.cpp
    meaning/feature_columns.cpp
    meaning/geometry.cpp
    meaning/hand_features.cpp
    meaning/intentions.cpp
    meaning/placement_grid.cpp
    meaning/relation_graph.cpp
    meaning/relations.cpp
    meaning/scene_rules.cpp
    meaning/situations.cpp
  PUBLIC credent::intent credent::mixture
  PRIVATE credent::filter credent::io credent::localize credent::reduce credent::track
          fmt::fmt simdjson::simdjson ZLIB::ZLIB)

# GCC unrolls the loops of small_matrix.hpp only from -O3.
set_source_files_properties(belief/numbers.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# Prior knowledge.
target_sources(credent_world PRIVATE
  concepts/concept_base.cpp
  concepts/concept_file.cpp
  concepts/concept_learner.cpp
  concepts/decision.cpp
  concepts/description_length.cpp
  concepts/distance_search.cpp
  concepts/formats.cpp
  concepts/graph.cpp
  concepts/index.cpp
  concepts/likelihood_search.cpp
  concepts/matching.cpp
  concepts/ontology.cpp
  concepts/owl_syntax.cpp
  concepts/rdf_triples.cpp
  concepts/rdf_turtle.cpp
  concepts/rdf_xml.cpp
  concepts/rdf_xml_events.cpp)
target_link_libraries(credent_world PRIVATE credent::intent EXPAT::EXPAT)
