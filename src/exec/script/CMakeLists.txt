ww_library(script USES compiler_cache needs planner wheel PRIVATE PkgConfig::re2
  EMBED src/exec/script/helpers/crash_stack.c src/exec/script/helpers/*.sh)
