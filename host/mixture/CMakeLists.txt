credent_module(mixture
  SOURCES
    algebra.cpp
    aligned_nodes.cpp
    batch_steps.cpp
    checks.cpp
    complete.cpp
    components.cpp
    conditional.cpp
    device_probes.cpp
    device_rows.cpp
    distance.cpp
    distributions.cpp
    divergence.cpp
    evaluate.cpp
    foreign_rows.cpp
    fourth_moments.cpp
    gated_terms.cpp
    gaussian_mixture.cpp
    layouts.cpp
    lcd.cpp
    lcd_points.cpp
    marginal_terms.cpp
    mixture_batch.cpp
    model.cpp
    model_columns.cpp
    model_fields.cpp
    model_terms.cpp
    normal_points.cpp
    output_line.cpp
    overlap_records.cpp
    pairs.cpp
    patterns.cpp
    point_set.cpp
    predict.cpp
    probe_distance.cpp
    probe_families.cpp
    propagate.cpp
    quadrature.cpp
    rows.cpp
    shared_bells.cpp
    small_matrix.cpp
    term_blocks.cpp
    term_set.cpp
    weak_distance.cpp
    weak_frame.cpp
    weak_options.cpp
    weak_terms.cpp
    wide_matrix.cpp
    widen.cpp
  PUBLIC credent::kernels
  PRIVATE credent::io fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson)

credent_vectorise(term_blocks.cpp)
# GCC unrolls the loops of small_matrix.hpp only from -O3.
set_source_files_properties(gaussian_mixture.cpp overlap_records.cpp term_set.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(wide_matrix.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
