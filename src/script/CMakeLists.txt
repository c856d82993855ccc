ww_library(script USES pinning EMBED src/script/helpers/*.c)
