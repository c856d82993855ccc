ww_library(wheel USES elf packaging store zip PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2
  EMBED src/formats/wheel/policy.txt src/formats/wheel/stable_abi.txt)
