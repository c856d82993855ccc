ww_library(plan USES system release PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2)
