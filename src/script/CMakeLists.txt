ww_library(script USES pinning wheel EMBED src/script/helpers/*.c src/script/helpers/*.sh)
ww_embed_program(script launch)
