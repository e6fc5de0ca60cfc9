/* foothill._core: the operator table, and functions that choose among its rows by their arguments. */
#include "call.h"

#include <stddef.h>

/* An input as Python sees it; see Input in _signatures.py. The objects are borrowed from Function.source. */
typedef struct {
    PyObject *name, *fallback, *choices;
    int parameter;
} input;

typedef struct {
    const foothillOperator *op;
    input inputs[FH_MAX_PARAMETERS];
    int count, positional;
    int integers_become;
    PyObject *finish;
    fh_replay *replay;
} overload;

typedef struct {
    PyObject_HEAD vectorcallfunc vectorcall;
    PyObject *dict;
    PyObject *source;
    PyObject *otherwise; /* is called when no overload fits */
    overload *overloads;
    Py_ssize_t count;
} function;

static PyObject *out_name;

static bool same_name(PyObject *a, PyObject *b)
{
    return a == b || (!PyUnicode_CHECK_INTERNED(a) && PyUnicode_Compare(a, b) == 0);
}

/* Fills `values`, by parameter, and `out`. False if the arguments do not fit this overload. */
static bool bind(const overload *o, PyObject *const *arguments, Py_ssize_t positional, PyObject *keywords,
                 PyObject **values, PyObject **out)
{
    if (positional > o->positional)
        return false;
    for (int i = 0; i < o->count; i++)
        values[o->inputs[i].parameter] = i < positional ? arguments[i] : o->inputs[i].fallback;
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        PyObject *name = PyTuple_GET_ITEM(keywords, k), *value = arguments[positional + k];
        Py_ssize_t i = positional;
        while (i < o->count && !same_name(name, o->inputs[i].name))
            i++;
        if (i < o->count)
            values[o->inputs[i].parameter] = value;
        else if (same_name(name, out_name))
            *out = value == Py_None ? NULL : value;
        else
            return false;
    }
    for (const input *in = o->inputs; in < o->inputs + o->count; in++) {
        PyObject **value = &values[in->parameter];
        if (in->choices != Py_None)
            *value = PyDict_GetItem(in->choices, *value);
        if (!*value || *value == Py_Ellipsis || !fh_fits(&o->op->parameters[in->parameter], *value))
            return false;
    }
    return true;
}

static PyObject *function_call(PyObject *self, PyObject *const *arguments, size_t flags, PyObject *keywords)
{
    const function *f = (function *)self;
    for (overload *o = f->overloads; o < f->overloads + f->count; o++) {
        PyObject *values[FH_MAX_PARAMETERS], *out = NULL;
        if (!bind(o, arguments, PyVectorcall_NARGS(flags), keywords, values, &out))
            continue;
        PyObject *result = fh_call(o->op, values, out, o->integers_become, &o->replay);
        if (result && o->finish != Py_None)
            Py_SETREF(result, PyObject_CallOneArg(o->finish, result));
        return result;
    }
    return PyObject_Vectorcall(f->otherwise, arguments, flags, keywords);
}

static bool read_overload(overload *o, PyObject *source)
{
    Py_ssize_t index;
    PyObject *inputs;
    if (!PyArg_ParseTuple(source, "nO!iiO", &index, &PyTuple_Type, &inputs, &o->positional,
                          &o->integers_become, &o->finish))
        return false;
    o->op = foothillGetOperator(index);
    o->count = (int)PyTuple_GET_SIZE(inputs);
    if (!o->op || o->op->parameterCount > FH_MAX_PARAMETERS || o->count >= o->op->parameterCount) {
        PyErr_Format(PyExc_ValueError, "row %zd of the operator table does not take these inputs", index);
        return false;
    }
    for (int i = 0; i < o->count; i++) {
        input *in = &o->inputs[i];
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(inputs, i), "UiOO", &in->name, &in->parameter, &in->fallback,
                              &in->choices))
            return false;
    }
    return true;
}

static PyObject *function_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *overloads, *otherwise;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &overloads, &otherwise))
        return NULL;
    function *f = (function *)type->tp_alloc(type, 0);
    if (!f)
        return NULL;
    f->vectorcall = function_call;
    f->source = Py_NewRef(overloads);
    f->otherwise = Py_NewRef(otherwise);
    f->count = PyTuple_GET_SIZE(overloads);
    f->overloads = PyMem_Calloc(f->count, sizeof(overload));
    bool good = f->overloads || PyErr_NoMemory();
    for (Py_ssize_t i = 0; good && i < f->count; i++)
        good = read_overload(&f->overloads[i], PyTuple_GET_ITEM(overloads, i));
    if (!good)
        Py_CLEAR(f);
    return (PyObject *)f;
}

static void function_free(PyObject *self)
{
    function *f = (function *)self;
    Py_XDECREF(f->dict);
    Py_XDECREF(f->source);
    Py_XDECREF(f->otherwise);
    for (Py_ssize_t i = 0; f->overloads && i < f->count; i++)
        fh_replay_free(f->overloads[i].replay);
    PyMem_Free(f->overloads);
    Py_TYPE(self)->tp_free(self);
}

/* A string tells pickle to store the function by name, which is how it reaches other processes. */
static PyObject *function_reduce(PyObject *self, PyObject *unused)
{
    (void)unused;
    return PyObject_GetAttrString(self, "__name__");
}

static PyObject *function_repr(PyObject *self)
{
    PyObject *name = function_reduce(self, NULL);
    PyObject *text = name ? PyUnicode_FromFormat("<function foothill.%S>", name) : NULL;
    Py_XDECREF(name);
    return text;
}

/* Like a built-in function it never binds; having __get__ makes help() treat it as a routine. */
static PyObject *function_get(PyObject *self, PyObject *instance, PyObject *owner)
{
    (void)instance, (void)owner;
    return Py_NewRef(self);
}

static PyTypeObject function_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "foothill._core.Function",
    .tp_basicsize = sizeof(function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = function_new,
    .tp_dealloc = function_free,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(function, vectorcall),
    .tp_dictoffset = offsetof(function, dict),
    .tp_repr = function_repr,
    .tp_descr_get = function_get,
    .tp_methods = (PyMethodDef[]){{"__reduce__", function_reduce, METH_NOARGS, NULL}, {0}},
};

static PyObject *row_of(const foothillOperator *op)
{
    PyObject *parameters = PyTuple_New(op->parameterCount);
    for (int p = 0; parameters && p < op->parameterCount; p++) {
        const foothillParameter *parameter = &op->parameters[p];
        PyObject *item = Py_BuildValue("sssI", parameter->name, parameter->type,
                                       foothillGetParameterKindName(parameter->kind), parameter->flags);
        if (!item || PyTuple_SetItem(parameters, p, item) < 0)
            Py_CLEAR(parameters);
    }
    return Py_BuildValue("sssN", op->name, op->family, op->meaning, parameters);
}

static PyObject *operators(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    PyObject *rows = PyList_New(0);
    for (size_t index = 0; rows && foothillGetOperator(index); index++) {
        PyObject *row = row_of(foothillGetOperator(index));
        if (!row || PyList_Append(rows, row) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "foothill._core",
    .m_size = -1,
    .m_methods = (PyMethodDef[]){{"operators", operators, METH_NOARGS, NULL}, {0}},
};

PyMODINIT_FUNC PyInit__core(void)
{
    out_name = PyUnicode_InternFromString("out");
    PyObject *module = out_name && fh_calls_start() ? PyModule_Create(&definition) : NULL;
    if (module &&
        (PyModule_AddType(module, &function_type) < 0 || PyModule_AddIntMacro(module, ACL_INT64) < 0 ||
         PyModule_AddIntMacro(module, ACL_FLOAT) < 0 || PyModule_AddIntMacro(module, FOOTHILL_READ) < 0 ||
         PyModule_AddIntMacro(module, FOOTHILL_WRITTEN) < 0 ||
         PyModule_AddIntMacro(module, FOOTHILL_OPTIONAL) < 0))
        Py_CLEAR(module);
    return module;
}
