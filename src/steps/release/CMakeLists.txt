ww_library(release USES python PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2)
