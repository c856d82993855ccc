ww_library(cluster USES remote script PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2)
