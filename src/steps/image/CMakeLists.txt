ww_library(image
  USES script wheel
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2
  EMBED containers/*.yaml containers/*.lock containers/*.txt src/steps/image/*/*.py src/steps/image/conda/*.txt src/steps/image/*/*.sh)
ww_embed_program(image other_uname SHARED)
