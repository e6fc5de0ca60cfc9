#include "call.h"

#include "aclnn/opdev/op_errno.h"

/* From about here, the work outweighs handing the interpreter to another thread. */
enum { LARGE_COUNT = 1 << 14, MAX_INTS = 64 };

typedef struct {
    const foothillOperator *op;
    foothillArgument arguments[FH_MAX_PARAMETERS];
    PyObject *outputs[FH_MAX_PARAMETERS]; /* by parameter */
    fh_array arrays[FH_MAX_PARAMETERS];
    fh_array *array_of[FH_MAX_PARAMETERS]; /* by parameter */
    int array_count;
    PyObject *like; /* the first PyTorch tensor among the arguments */
    bool large;
} call;

static bool on_gpu;

/* Turns the library's last error into an exception. */
static bool succeeded(int status)
{
    if (status == ACL_SUCCESS)
        return true;
    const char *message = aclGetRecentErrMsg();
    if (PyErr_Occurred())
        return false;
    message = message ? message : "the library gave no reason";
    PyObject *type = PyExc_RuntimeError;
    if (status == ACLNN_ERR_PARAM_INVALID || status == ACLNN_ERR_PARAM_NULLPTR)
        type = strstr(message, "dtype") ? PyExc_TypeError : PyExc_ValueError;
    else if (status == ACL_ERROR_RT_MEMORY_ALLOCATION)
        type = PyExc_MemoryError;
    PyErr_SetString(type, message);
    return false;
}

bool fh_calls_start(void)
{
    const char *device = getenv("FOOTHILL_DEVICE");
    on_gpu = device && strcasestr(device, "cuda"); /* the library refuses what is not a spelling of it */
    return fh_arrays_start();
}

bool fh_fits(const foothillParameter *parameter, PyObject *value)
{
    if (value == Py_None)
        return parameter->flags & FOOTHILL_OPTIONAL || parameter->kind == FOOTHILL_INT_ARRAY ||
               parameter->kind == FOOTHILL_DTYPE;
    switch (parameter->kind) {
    case FOOTHILL_TENSOR:
        return fh_may_be_array(value);
    case FOOTHILL_SCALAR:
    case FOOTHILL_REAL:
        return fh_is_number(value);
    case FOOTHILL_INTEGER:
        return fh_is_integer(value);
    case FOOTHILL_INT_ARRAY:
        return fh_is_integer(value) || PyTuple_Check(value) || PyList_Check(value);
    default:
        return parameter->kind == FOOTHILL_DTYPE;
    }
}

static aclTensor *add_array(call *c, int p, PyObject *object, bool written)
{
    fh_array *array = c->array_of[p] = &c->arrays[c->array_count++];
    if (!fh_array_open(array, object, written))
        return NULL;
    if ((array->device != FH_HOST) != on_gpu || array->device != c->arrays[0].device) {
        PyErr_Format(PyExc_ValueError, "%s: every array must be %s", c->op->name,
                     on_gpu ? "on one GPU, because FOOTHILL_DEVICE is cuda"
                            : "in host memory, unless FOOTHILL_DEVICE is cuda");
        return NULL;
    }
    if (!c->like && !fh_array_is_numpy(array))
        c->like = object;
    c->large |= array->count >= LARGE_COUNT;
    return array->descriptor;
}

static aclTensor *allocate(void *context, int parameter, aclDataType dtype, const int64_t *shape, int rank)
{
    call *c = context;
    c->outputs[parameter] = fh_array_new(c->like, dtype, shape, rank);
    return c->outputs[parameter] ? add_array(c, parameter, c->outputs[parameter], true) : NULL;
}

static aclIntArray *int_array_new(PyObject *value)
{
    PyObject *items = value == Py_None       ? PyTuple_New(0)
                      : fh_is_integer(value) ? PyTuple_Pack(1, value)
                                             : PySequence_Tuple(value);
    if (!items)
        return NULL;
    int64_t numbers[MAX_INTS];
    Py_ssize_t count = PyTuple_GET_SIZE(items);
    if (count > MAX_INTS)
        PyErr_Format(PyExc_ValueError, "%zd dimensions were given; the limit is %d", count, MAX_INTS);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        numbers[i] = PyLong_AsLongLong(PyTuple_GET_ITEM(items, i));
    Py_DECREF(items);
    return PyErr_Occurred() ? NULL : aclCreateIntArray(numbers, count);
}

static aclDataType default_dtype(aclDataType input, aclDataType integers_become)
{
    bool inexact = input == ACL_FLOAT || input == ACL_DOUBLE || input == ACL_FLOAT16 || input == ACL_BF16 ||
                   input == ACL_COMPLEX32 || input == ACL_COMPLEX64 || input == ACL_COMPLEX128;
    return inexact ? input : integers_become;
}

static bool convert_input(call *c, int p, PyObject *value, aclDataType integers_become)
{
    const foothillParameter *parameter = &c->op->parameters[p];
    foothillArgument *argument = &c->arguments[p];
    if (value == Py_None && parameter->flags & FOOTHILL_OPTIONAL)
        return true;
    switch (parameter->kind) {
    case FOOTHILL_TENSOR:
        return (argument->pointer = add_array(c, p, value, false));
    case FOOTHILL_SCALAR:
        return (argument->pointer = fh_scalar_new(value));
    case FOOTHILL_INT_ARRAY:
        argument->pointer = int_array_new(value);
        break;
    case FOOTHILL_REAL:
        argument->real = PyFloat_AsDouble(value);
        break;
    case FOOTHILL_DTYPE:
        argument->integer =
            value == Py_None ? default_dtype(c->arrays[0].dtype, integers_become) : fh_dtype_from(value);
        break;
    default:
        argument->integer =
            strstr(parameter->type, "bool") ? PyObject_IsTrue(value) : PyLong_AsLongLong(value);
    }
    return !PyErr_Occurred();
}

static bool is_output(const foothillOperator *op, int p)
{
    return op->parameters[p].flags & FOOTHILL_WRITTEN;
}

/* Sets the value of each output to its part of `out`, or to NULL. Returns their number; 0 on failure. */
static int spread_outputs(const foothillOperator *op, PyObject **values, PyObject *out)
{
    int count = 0;
    for (int p = 0; p < op->parameterCount; p++)
        count += is_output(op, p);
    if (out && count > 1 && (!PyTuple_Check(out) || PyTuple_GET_SIZE(out) != count)) {
        PyErr_Format(PyExc_TypeError, "%s: out must be a tuple of %d arrays", op->name, count);
        return 0;
    }
    for (int p = 0, next = 0; p < op->parameterCount; p++)
        if (is_output(op, p))
            values[p] = out && count > 1 ? PyTuple_GET_ITEM(out, next++) : out;
    return count;
}

/* Inputs come first: the first array decides the device and the default dtype. */
static bool convert(call *c, PyObject *const *values, aclDataType integers_become)
{
    for (int p = 0; p < c->op->parameterCount; p++)
        if (!is_output(c->op, p) && !convert_input(c, p, values[p], integers_become))
            return false;
    for (int p = 0; p < c->op->parameterCount; p++) {
        if (!is_output(c->op, p) || !values[p])
            continue;
        c->outputs[p] = Py_NewRef(values[p]);
        c->arguments[p].pointer = add_array(c, p, values[p], true);
        if (!c->arguments[p].pointer)
            return false;
    }
    return true;
}

/* A repeatable executor outlives a failure here. */
static int launch(aclOpExecutor *executor, uint64_t workspace_size, bool own_stream, bool repeatable)
{
    void *workspace = NULL;
    aclrtStream stream = NULL;
    int status = workspace_size ? aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST) : 0;
    if (!status && own_stream)
        status = aclrtCreateStream(&stream);
    if (!status)
        status = foothillLaunch(workspace, workspace_size, executor, stream);
    else if (!repeatable)
        aclDestroyAclOpExecutor(executor);
    if (!status)
        status = aclrtSynchronizeStream(stream);
    if (stream)
        aclrtDestroyStream(stream);
    if (workspace)
        aclrtFree(workspace);
    return status;
}

static bool select_device(int device)
{
    static _Thread_local int current = FH_HOST;
    if (device != current && !succeeded(aclrtSetDevice(device)))
        return false;
    current = device;
    return true;
}

static bool run(call *c, PyObject *const *values, fh_replay **replay)
{
    uint64_t workspace_size = 0;
    aclOpExecutor *executor = NULL;
    if (on_gpu && !select_device(c->arrays[0].device))
        return false;
    if (!succeeded(
            foothillPlan(c->op, c->arguments, &(foothillAllocator){allocate, c}, &workspace_size, &executor)))
        return false;
    if (!c->large) {
        bool kept = fh_replay_keep(replay, c->op, values, c->array_of, executor, workspace_size);
        return succeeded(launch(executor, workspace_size, false, kept));
    }
    /* A stream of its own keeps the call from waiting for other threads' work. */
    PyThreadState *state = PyEval_SaveThread();
    int status = launch(executor, workspace_size, true, false);
    PyEval_RestoreThread(state);
    return succeeded(status);
}

static PyObject *result_of(const call *c, int count)
{
    PyObject *tuple = count > 1 ? PyTuple_New(count) : NULL;
    if (count > 1 && !tuple)
        return NULL;
    for (int p = 0, next = 0; p < c->op->parameterCount; p++) {
        if (!is_output(c->op, p))
            continue;
        PyObject *output = Py_NewRef(c->outputs[p] ? c->outputs[p] : Py_None);
        if (!tuple)
            return output;
        PyTuple_SET_ITEM(tuple, next++, output);
    }
    return tuple;
}

static void release(call *c)
{
    for (int i = 0; i < c->array_count; i++)
        fh_array_close(&c->arrays[i]);
    for (int p = 0; p < c->op->parameterCount; p++) {
        Py_XDECREF(c->outputs[p]);
        if (!c->arguments[p].pointer)
            continue;
        if (c->op->parameters[p].kind == FOOTHILL_SCALAR)
            aclDestroyScalar(c->arguments[p].pointer);
        else if (c->op->parameters[p].kind == FOOTHILL_INT_ARRAY)
            aclDestroyIntArray(c->arguments[p].pointer);
    }
}

static bool run_again(call *c, PyObject *const *values, const fh_replay *replay)
{
    uint64_t workspace_size = 0;
    aclOpExecutor *executor = fh_replay_bind(replay, values, c->outputs, &workspace_size);
    return executor && succeeded(launch(executor, workspace_size, false, true));
}

PyObject *fh_call(const foothillOperator *op, PyObject **values, PyObject *out, aclDataType integers_become,
                  fh_replay **replay)
{
    int output_count = spread_outputs(op, values, out);
    if (!output_count)
        return NULL;
    call c; /* not cleared as a whole: that would show in a small call's time */
    c.op = op;
    c.array_count = 0;
    c.like = NULL;
    c.large = false;
    for (int p = 0; p < op->parameterCount; p++) {
        c.arguments[p].pointer = NULL;
        c.outputs[p] = NULL;
        c.array_of[p] = NULL;
    }
    bool good = *replay && fh_replay_fits(*replay, values)
                    ? run_again(&c, values, *replay)
                    : convert(&c, values, integers_become) && run(&c, values, replay);
    PyObject *result = good ? result_of(&c, output_count) : NULL;
    release(&c);
    return result;
}
