pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(script USES pinning wheel PRIVATE PkgConfig::re2
  EMBED src/script/helpers/crash_stack.c src/script/helpers/*.sh)
ww_embed_program(script launch)
