ww_library(run USES attestation cibuildwheel cluster history plan PRIVATE nlohmann_json::nlohmann_json)
