find_package(nlohmann_json REQUIRED)
ww_library(release USES python PRIVATE nlohmann_json::nlohmann_json)
