find_package(nlohmann_json REQUIRED)
ww_library(plan USES system release PRIVATE nlohmann_json::nlohmann_json)
