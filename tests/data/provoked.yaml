# Ways to break the packages of recipes/, model-labelled. Each is [the cause's kind, a pattern of its line, a script].
# The script runs before the build, or is the test. $C is the package's first compiled source.
markupsafe:
  before:
    - [compile, "expected .*;", "sed -i 's/^\\treturn out;/\\treturn out/' $C"]
    - [compile, "PyUnicode_AS_UNICODE", "sed -i 's/PyUnicode_4BYTE_DATA(in)/PyUnicode_AS_UNICODE(in)/' $C"]
    - [compile, "implicit declaration of function .compressBound", "echo 'long f(void) { return compressBound(1); }' >>$C"]
    - [compile, "unterminated #if", "echo '#ifdef X' >>$C"]
    - [compile, "no such instruction", "echo 'void f(void) { __asm__(\"frob %rax\"); }' >>$C"]
    - [compile, "unrecognized command-line option", "export CFLAGS=-fno-such-thing"]
    - [compile, "_speedups.c: No such file", "rm $C"]
    - [missing-header, "longintrepr.h", "sed -i '1a #include <longintrepr.h>' $C"]
    - [link, "cannot find -lgone", "export LDFLAGS=-lgone"]
    - [link, "recompile with -fPIC", "echo 'int v; int *g(void) { return &v; }' | gcc -fno-pic -c -x c - -o o.o; export LDFLAGS=o.o"]
    - [link, "undefined symbol: gone", "echo 'int gone(void); int (*kept)(void) = gone;' >>$C"]
    - [missing-command, "gcc-99", "export CC=gcc-99 CIBUILDWHEEL=1"]
    - [missing-module, "pkg_resources", "sed -i '1i import pkg_resources' setup.py"]
    - [compile, "SyntaxError", "echo 'print \"old\"' >>setup.py"]
    - [unknown, "FileNotFoundError.*NEWS", "sed -i '1i open(\"NEWS.txt\")' setup.py"]
    - [configure, "project.version", "sed -i 's/^version = .*/version = \"three\"/' pyproject.toml"]
    - [network, "name resolution|not known", "sed -i '1i import urllib.request as u; u.urlopen(\"https://example.invalid/\")' setup.py"]
    - [disk, "No space left", "sed -i '1i open(\"/dev/full\", \"wb\", 0).write(b\"x\")' setup.py"]
    - [oom, "MemoryError", "ulimit -v 2000000; sed -i '1i bytearray(1 << 33)' setup.py"]
  test:
    - [crash, "Segmentation fault|SIGSEGV", "python -c 'import ctypes, markupsafe; ctypes.string_at(0)'"]
    - [test, "FAIL: test ", "echo 'import unittest, markupsafe\nclass T(unittest.TestCase):\n def test(s): s.assertEqual(str(markupsafe.escape(\"<\")), \"<\")' >t.py; python -m unittest t"]
    - [missing-module, "soft_unicode", "python -c 'from markupsafe import soft_unicode'"]
kiwisolver:
  before:
    - [compile, "regex. in namespace", "echo 'std::regex r;' >>$C"]
    - [compile, "no match for .operator", "echo 'struct S {}; void f(S *s) { std::sort(s, s + 9); }' >>$C"]
    - [missing-header, "kiwi/kiwi.h", "rm kiwi/kiwi.h"]
  test:
    - [test, "assert|test_one", "echo 'import kiwisolver\ndef test_one(): assert kiwisolver.Variable().value() == 1' >test_a.py; pytest"]
    - [test, "fixture 'gone' not found|test_one", "echo 'def test_one(gone): pass' >test_a.py; pytest"]
    - [missing-module, "hypothesis", "echo 'import hypothesis' >test_a.py; pytest"]
contourpy:
  before:
    - [configure, "version mismatch", "echo '__version__ = \"0\"' >lib/contourpy/_version.py"]
    - [configure, "Dependency .qhull. not found", "echo \"dependency('qhull')\" >>meson.build"]
    - [configure, "util.cpp does not exist", "rm src/util.cpp"]
    - [compile, "unused variable", "echo 'void f() { int idle; }' >>$C"]
iminuit:
  before:
    - [configure, "Could NOT find Boost|provided by \"Boost\"|FindBoost", "echo 'find_package(Boost REQUIRED)' >>CMakeLists.txt"]
    - [configure, "Unknown CMake command", "echo 'add_libary(x)' >>CMakeLists.txt"]
    - [configure, "Cannot find source file|MnScan.cxx", "rm extern/root/math/minuit2/src/MnScan.cxx"]
pyyaml:
  before:
    - [compile, "undeclared name not builtin: gone", "echo 'cdef int n = gone' >>$C"]
    - [missing-header, "yaml-2.h", "sed -i 's/<yaml.h>/<yaml-2.h>/' yaml/_yaml.h"]
rpds-py:
  before:
    - [compile, "mismatched types", "echo 'fn f() -> u8 { \"x\" }' >>$C"]
    - [compile, "unresolved import", "echo 'use gone::Thing;' >>$C"]
    - [configure, "edition", "sed -i 's/\"2021\"/\"2039\"/' Cargo.toml"]
---
# These were labelled before the rules were mended for those above.
markupsafe:
  before:
    - [compile, "has no member named .curexc_type", "echo 'void *f(PyThreadState *t) { return t->curexc_type; }' >>$C"]
    - [compile, "static assertion failed", "echo '_Static_assert(sizeof(long) == 4, \"32 bits only\");' >>$C"]
    - [compile, "target specific option mismatch", "echo '#include <immintrin.h>\nvoid f(__m256i *p) { *p = _mm256_add_epi8(*p, *p); }' >>$C"]
    - [link, "multiple definition of .PyInit__speedups", "echo 'int PyInit__speedups;' | gcc -fPIC -c -x c - -o o.o; export LDFLAGS=o.o"]
    - [link, "file format not recognized|syntax error", "echo 'version 1 of a pointer' >o.a; export LDFLAGS=o.a"]
    - [link, "does not define module export function", "sed -i 's/PyInit__speedups/PyInit_other/' $C"]
    - [missing-command, "swig4", "sed -i '1i import subprocess; subprocess.run([\"swig4\"])' setup.py"]
    - [unknown, "KeyError: 'SDK_HOME'", "sed -i '1a os.environ[\"SDK_HOME\"]' setup.py"]
    - [unknown, "UnicodeDecodeError", "printf '\\351\\n' >>README.md"]
  test:
    - [crash, "Abort|SIGABRT|double free", "python -c 'import ctypes as c; l = c.CDLL(None); l.malloc.restype = c.c_void_p; p = c.c_void_p(l.malloc(9)); l.free(p); l.free(p)'"]
    - [missing-command, "tox", "tox -e py"]
kiwisolver:
  before:
    - [compile, "invalid conversion", "echo 'char *f(PyObject *o) { return PyUnicode_AsUTF8(o); }' >>$C"]
  test:
    - [test, "UnknownConstraint|test_one", "echo 'import kiwisolver as k\ndef test_one(): k.Solver().removeConstraint(k.Variable() >= 0)' >test_a.py; pytest"]
    - [unknown, "unrecognized arguments: --cov", "pytest --cov"]
contourpy:
  before:
    - [configure, "requires >= ?99", "sed -i 's/>= 1.2.0/>= 99/' meson.build"]
    - [configure, "Program .flex. not found", "echo \"find_program('flex')\" >>meson.build"]
iminuit:
  before:
    - [configure, "CMake 99.* or higher is required|required.*99|>=99", "echo 'cmake_minimum_required(VERSION 99.0)' >>CMakeLists.txt"]
    - [configure, "only on Tuesdays", "echo 'message(FATAL_ERROR \"It builds only on Tuesdays\")' >>CMakeLists.txt"]
pyyaml:
  before:
    - [compile, "gone.pxd. not found", "echo 'cimport gone' >>$C"]
rpds-py:
  before:
    - [compile, "moved value", "echo 'fn f(s: String) -> String { drop(s); s }' >>$C"]
---
# These were labelled before the rules were mended for all above.
ujson:
  before:
    - [compile, "too few arguments to function .PyLong_AsNativeBytes|too few arguments to function ._PyLong_AsByteArray", "echo 'int f(PyLongObject *o) { return _PyLong_AsByteArray(o, 0, 0, 1, 1); }' >>$C"]
    - [compile, "stray .* in program", "printf 'int\\302\\240gap = \\342\\200\\234;\\n' >>$C"]
    - [compile, "version control conflict marker", "printf '<<<<<<< HEAD\\nint a;\\n=======\\nint b;\\n>>>>>>> topic\\n' >>$C"]
    - [link, "syntax error in VERSION script|exports.map", "echo '{ global PyInit_ujson local *; }' >exports.map; export LDFLAGS=-Wl,--version-script=exports.map"]
    - [compile, "bad value .*znver9", "export CFLAGS=-march=znver9"]
  test:
    - [test, "test_big|OverflowError|JSONDecodeError", "echo 'import pytest, ujson\n@pytest.mark.parametrize(\"text\", [\"1\", \"{\"])\ndef test_big(text): ujson.loads(text)' >test_a.py; pytest -q"]
    - [test, "DeprecationWarning|test_old", "echo 'import datetime\ndef test_old(): datetime.datetime.utcnow()' >test_a.py; pytest -q -W error"]
    - [crash, "Segmentation fault|SIGSEGV", "echo 'import ctypes\ndef test_fine(): pass\ndef test_wild(): ctypes.memset(8, 0, 8)' >test_a.py; pytest -q"]
markupsafe:
  before:
    - [missing-module, "distutils.msvccompiler", "sed -i '1i import setuptools, distutils.msvccompiler' setup.py"]
    - [configure, "package directory .*gone.* does not exist", "printf '\\n[tool.setuptools]\\npackages = [\"gone\"]\\n' >>pyproject.toml"]
    - [missing-header, "openssl/ssl.h", "sed -i '1a #include <openssl/ssl.h>' $C"]
    - [unknown, "Permission denied", "echo 'echo generated' >generate.sh; echo 'Generating the tables'; ./generate.sh"]
kiwisolver:
  before:
    - [compile, "use of deleted function", "sed -i '1i #include <memory>' $C; echo 'void f(std::unique_ptr<int> &p) { auto q = p; }' >>$C"]
    - [link, "undefined symbol: _ZTV4Half", "echo 'struct Half { virtual void f(); }; Half *make() { return new Half; }' >>$C"]
contourpy:
  before:
    - [configure, "Unknown option.*fast", "sed -i \"s/default_options: \\[/&'fast=true',/\" meson.build"]
    - [configure, "C.. header .tbb/tbb.h. not (found|usable)", "echo \"meson.get_compiler('cpp').has_header('tbb/tbb.h', required: true)\" >>meson.build"]
iminuit:
  before:
    - [configure, "Could NOT find OpenSSL", "echo 'find_package(OpenSSL REQUIRED)' >>CMakeLists.txt"]
    - [configure, "extern/fmt|add_subdirectory", "mkdir extern/fmt; echo 'add_subdirectory(extern/fmt)' >>CMakeLists.txt"]
pyyaml:
  before:
    - [compile, "Cannot assign type|Obtaining .char \\*. from|Storing unsafe C derivative", "printf 'def f(a, b):\\n    cdef char *s = a + b\\n' >>$C"]
rpds-py:
  before:
    - [compile, "may not be used on the stable release channel", "sed -i '1i #![feature(never_type)]' $C"]
