// Suggests a cure for the causes that have a known one, such as a function that a newer Python has dropped.
#include <re2/re2.h>

#include <array>

#include "core/base/text.h"
#include "reporting/diagnose/cause.h"

namespace ww::diagnose {
namespace {

struct Cure {
  const char* pattern;
  const char* text;         // with \1 for what the pattern took
  bool needs_port = false;  // how_to_port follows the text
};

constexpr std::string_view how_to_port =
    "port the code (pythoncapi-compat helps), generate it again with a newer Cython or pybind11, or leave "
    "this Python out";

// The first that fits a cause is taken.
constexpr std::array cures{
    Cure{
        R"(\b(Py_UNICODE_(?:COPY|FILL)|PyObject_As(?:Char|Read|Write)Buffer|PyEval_Call\w+|PyEval_ThreadsInitialized|PyCFunction_Call)\b)",
        R"(newer Pythons no longer have \1)", true},
    Cure{
        R"(\b(PyUnicode_(?:AS_UNICODE|AS_DATA|GET_SIZE|GET_DATA_SIZE|AsUnicode\w*|FromUnicode|GetSize|WCHAR_KIND)|wstr)\b)",
        R"(Python 3.12 dropped \1)", true},
    Cure{
        R"(\b(longintrepr\.h|classobject\.h|cellobject\.h|funcobject\.h|eval\.h|code\.h)\W+(?:No such|file not))",
        R"(since Python 3.11 \1 comes with Python.h: remove that #include, or generate the code again with a newer Cython)"},
    Cure{R"(\b(_?Py[A-Z_]\w+|struct _(?:frame|ts|longobject))\W.*(?:has no member|undeclared|not declared))"
         R"(|(?:incomplete|undefined) type\w*\W+(?:struct )?(_frame|PyFrameObject))"
         R"(|(?:implicit declaration of function|undeclared (?:identifier|function)|unknown type name)"
         R"(|undefined symbol:|arguments to function)\W+(?:\w+ )?(_?Py[A-Z_]\w+))",
         R"(this Python's C API lacks \1\2\3, or has changed it)", true},
    Cure{R"(is newer than PyO3's maximum supported version)",
         "upgrade pyo3 in Cargo.toml, or leave this Python out"},
    Cure{
        R"(No module named '(distutils|imp|asyncore|asynchat|smtpd)\b)",
        R"(Python 3.12 dropped the module \1: port the code, require a package that replaces it, or leave this Python out)"},
    Cure{
        R"(No module named '(cgi|cgitb|crypt|imghdr|lib2to3|pipes|telnetlib|audioop|nntplib|uu)\b)",
        R"(Python 3.13 dropped the module \1: port the code, require a package that replaces it, or leave this Python out)"},
    Cure{R"(No module named 'pkg_resources')",
         "newer setuptools has no pkg_resources: use importlib, or add the constraint `setuptools<81`"},
    Cure{
        R"(No module named '?([A-Za-z]\w*)'?$)",
        R"(if \1 is another package's, add that to this step's `requires`; if it is the project's own, the wheel or the sdist lacks it)"},
    Cure{R"(Compatibility with CMake < 3\.5)",
         "raise cmake_minimum_required, or set CMAKE_POLICY_VERSION_MINIMUM=3.5 under `env`"},
};

}  // namespace

std::string cure_for(const Cause& cause, const std::string& notes) {
  static const RE2 include(
      R"((?:forget to|fixable by adding|note: include(?: the header)?)\W+(?:#include )?(<[\w./]+>))",
      RE2::Latin1);
  for (const Cure& cure : cures) {
    if (std::string text; RE2::Extract(cause.text, RE2(cure.pattern, RE2::Latin1), cure.text, &text))
      return cure.needs_port ? text.append(": ").append(how_to_port) : text;
  }
  std::string header;
  return cause.kind == "compile" && RE2::PartialMatch(notes, include, &header)
             ? "add `#include " + header + "` to that file"
             : "";
}

}  // namespace ww::diagnose
