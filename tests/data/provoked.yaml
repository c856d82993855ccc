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
    - [missing-command, "gcc-99", "export CC=gcc-99"]
    - [missing-module, "pkg_resources", "sed -i '1i import pkg_resources' setup.py"]
    - [unknown, "SyntaxError", "echo 'print \"old\"' >>setup.py"]
    - [unknown, "FileNotFoundError.*NEWS", "sed -i '1i open(\"NEWS.txt\")' setup.py"]
    - [unknown, "project.version|Invalid version", "sed -i 's/^version = .*/version = \"three\"/' pyproject.toml"]
    - [network, "name resolution|not known", "sed -i '1i import urllib.request as u; u.urlopen(\"https://example.invalid/\")' setup.py"]
    - [disk, "No space left", "sed -i '1i open(\"/dev/full\", \"wb\", 0).write(b\"x\")' setup.py"]
    - [oom, "MemoryError", "ulimit -v 2000000; sed -i '1i bytearray(1 << 33)' setup.py"]
  test:
    - [crash, "Segmentation fault|SIGSEGV", "python -c 'import ctypes, markupsafe; ctypes.string_at(0)'"]
    - [test, "'&lt;' != '<'", "echo 'import unittest, markupsafe\nclass T(unittest.TestCase):\n def test(s): s.assertEqual(str(markupsafe.escape(\"<\")), \"<\")' >t.py; python -m unittest t"]
    - [missing-module, "soft_unicode", "python -c 'from markupsafe import soft_unicode'"]
kiwisolver:
  before:
    - [compile, "'mutex' in namespace|.mutex. in namespace", "echo 'std::mutex m;' >>$C"]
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
