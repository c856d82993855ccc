find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
ww_library(sandbox USES base store archive elf PRIVATE LibArchive::LibArchive nlohmann_json::nlohmann_json
  EMBED src/exec/sandbox/helpers/*.sh)
