find_package(nlohmann_json REQUIRED)
ww_library(wheel USES elf packaging store zip PRIVATE nlohmann_json::nlohmann_json EMBED src/wheel/policy.txt src/wheel/stable_abi.txt)
