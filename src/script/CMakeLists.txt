ww_library(script USES pinning wheel EMBED src/script/helpers/crash_stack.c src/script/helpers/*.sh)
ww_embed_program(script launch)
ww_embed_program(script watch_crates)
