# Its modules are compiled only if variables ask for that.
name: chardet
python: [3.13]
source: {pypi: chardet}
build:
  env: {HATCH_BUILD_HOOK_ENABLE_MYPYC: "true", HATCH_BUILD_HOOK_ENABLE_CUSTOM: "true"}
test:
  run: python -c "import chardet; assert chardet.detect(b'plain')['encoding']"
