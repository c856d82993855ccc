ww_library(recipe USES packaging yaml PRIVATE nlohmann_json::nlohmann_json)
