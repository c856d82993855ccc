find_package(nlohmann_json REQUIRED)
ww_library(wheel USES base elf zip PRIVATE nlohmann_json::nlohmann_json EMBED src/wheel/policy.txt src/wheel/stable_abi.txt)
