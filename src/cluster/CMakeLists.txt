find_package(nlohmann_json REQUIRED)
ww_library(cluster USES remote script PRIVATE nlohmann_json::nlohmann_json)
