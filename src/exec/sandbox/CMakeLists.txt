ww_library(sandbox USES base store archive elf PRIVATE nlohmann_json::nlohmann_json
  EMBED src/exec/sandbox/helpers/*.sh)
