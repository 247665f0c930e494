credent_module(mixture
  SOURCES
    checks.cpp
    complete.cpp
    components.cpp
    conditional.cpp
    device_rows.cpp
    distance.cpp
    divergence.cpp
    evaluate.cpp
    gated_terms.cpp
    gaussian_mixture.cpp
    layouts.cpp
    lcd.cpp
    marginal_terms.cpp
    mixture_batch.cpp
    model.cpp
    model_fields.cpp
    output_line.cpp
    patterns.cpp
    point_set.cpp
    predict.cpp
    quadrature.cpp
    term_set.cpp
    weak_options.cpp
  PUBLIC credent::kernels
  PRIVATE credent::io fmt::fmt nlohmann_json::nlohmann_json)
