find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
ww_library(downloads USES git proxy planner wheel PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
