#include <Python.h>

#include "tally.h"

static PyObject *count(PyObject *module, PyObject *text) {
  const char *bytes = PyUnicode_AsUTF8(text);
  return bytes ? PyLong_FromLong(tally_words(bytes)) : NULL;
}

static PyMethodDef methods[] = {{"count", count, METH_O, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "wordcount", NULL, -1, methods};

PyMODINIT_FUNC PyInit_wordcount(void) { return PyModule_Create(&module); }
