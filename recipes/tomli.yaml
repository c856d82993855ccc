# Its makers swap the backend to compile it, with a script that the sdist lacks.
name: tomli
python: [3.13]
source: {pypi: tomli}
build:
  requires: [setuptools, mypy]
  run: |
    sed -i '/^\[build-system\]/,/^$/d' pyproject.toml
    python - bdist_wheel --dist-dir $OUT <<'END'
    import glob, setuptools
    from mypyc.build import mypycify
    setuptools.setup(ext_modules=mypycify(sorted(glob.glob("src/tomli/*.py"))))
    END
test:
  run: python -c "import tomli._parser as parser; assert parser.__file__.endswith('.so')"
