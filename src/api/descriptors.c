/* Creating, reading and destroying tensors, scalars, arrays and lists. */
#include "tensor/descriptors.h"

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"
#include "base/error.h"
#include "base/handle.h"
#include "base/macros.h"
#include "runtime/device/checker.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ARRAY_LENGTH = 1 << 24 };

/* C++'s operator new[](size_t, const std::nothrow_t &), if the process has it. */
extern void *cxx_new_array(size_t size, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
    __attribute__((weak));

static void *create(const char *call, fh_handle_kind kind, size_t size, void **handle)
{
    void *object = fh_handle_new(kind, size, handle);
    if (!object)
        fh_fail(ACL_ERROR_BAD_ALLOC, "%s: out of host memory", call);
    return object;
}

static aclnnStatus reject_stale(const char *call, fh_handle_kind kind, const void *handle)
{
    fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: %p is not a live %s", call, handle, fh_handle_type_name(kind));
    fh_check_stale_handle(handle);
    return ACLNN_ERR_PARAM_INVALID;
}

/* Looks up the descriptor of a getter or setter, whose other pointers are valid if `others_given`. */
static aclnnStatus find(const char *call, fh_handle_kind kind, const void *handle, bool others_given,
                        void *object)
{
    if (!handle || !others_given)
        return fh_fail(ACLNN_ERR_PARAM_NULLPTR, "%s: %s is NULL", call,
                       handle ? "a pointer for the result" : fh_handle_type_name(kind));
    void *found = fh_handle_get(kind, handle);
    if (!found)
        return reject_stale(call, kind, handle);
    memcpy(object, &found, sizeof found);
    return ACLNN_SUCCESS;
}

static aclnnStatus destroy(const char *call, fh_handle_kind kind, const void *handle)
{
    bool was_live = fh_handle_free(kind, handle);
    if (!handle || !fh_checking())
        return ACLNN_SUCCESS;
    if (!was_live)
        return reject_stale(call, kind, handle);
    fh_check_handle_ended(handle, call);
    return ACLNN_SUCCESS;
}

/* Tensors */

static aclnnStatus check_dims(const char *call, const char *name, const int64_t *dims, uint64_t count)
{
    if (!dims && count)
        return fh_fail(ACLNN_ERR_PARAM_NULLPTR, "%s: %s is NULL, but %sNum is %" PRIu64, call, name, name,
                       count);
    if (count > FH_DESCRIPTOR_RANK)
        return fh_fail(ACLNN_ERR_PARAM_INVALID,
                       "%s: %sNum is %" PRIu64 "; at most %d dimensions are accepted", call, name, count,
                       FH_DESCRIPTOR_RANK);
    return ACLNN_SUCCESS;
}

/* For a few numbers this loop beats a call to memcpy, which the empty asm keeps it from becoming. */
static int copy_dims(int64_t *to, const int64_t *from, uint64_t count)
{
    for (uint64_t d = 0; d < count; d++) {
        to[d] = from[d];
        __asm__("");
    }
    return (int)count;
}

static void set_layout(fh_tensor *tensor, aclDataType dtype, const int64_t *stride, int64_t offset,
                       aclFormat format)
{
    tensor->dtype = dtype;
    tensor->offset = offset;
    tensor->format = format;
    if (stride) {
        copy_dims(tensor->stride, stride, tensor->rank);
        return;
    }
    uint64_t step = 1; /* may wrap: the operators refuse such a shape */
    for (int d = tensor->rank - 1; d >= 0; d--) {
        tensor->stride[d] = (int64_t)step;
        step *= (uint64_t)tensor->shape[d];
    }
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData)
{
    if (check_dims(__func__, "viewDims", viewDims, viewDimsNum) ||
        check_dims(__func__, "storageDims", storageDims, storageDimsNum))
        return NULL;
    void *handle = NULL;
    fh_tensor *tensor = create(__func__, FH_HANDLE_TENSOR, sizeof *tensor, &handle);
    if (!tensor)
        return NULL;
    tensor->data = tensorData;
    tensor->rank = copy_dims(tensor->shape, viewDims, viewDimsNum);
    tensor->storage_rank = copy_dims(tensor->storage_shape, storageDims, storageDimsNum);
    set_layout(tensor, dataType, stride, offset, format);
    return handle;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t *stride, int64_t offset, aclFormat format,
                          const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData)
{
    fh_tensor *found = NULL;
    FH_TRY(find(__func__, FH_HANDLE_TENSOR, tensor, true, &found));
    uint64_t rank = viewDims ? viewDimsNum : 0, storage_rank = storageDims ? storageDimsNum : 0;
    FH_TRY(check_dims(__func__, "viewDims", viewDims, rank));
    FH_TRY(check_dims(__func__, "storageDims", storageDims, storage_rank));
    if (rank)
        found->rank = copy_dims(found->shape, viewDims, rank);
    if (storage_rank)
        found->storage_rank = copy_dims(found->storage_shape, storageDims, storage_rank);
    if (tensorData)
        found->data = tensorData;
    /* `stride` has viewDimsNum entries, which a shape that was kept may outnumber. */
    set_layout(found, dataType, viewDimsNum >= (uint64_t)found->rank ? stride : NULL, offset, format);
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor)
{
    return destroy(__func__, FH_HANDLE_TENSOR, tensor);
}

/* Clients free the copy with delete[]. */
static aclnnStatus hand_over(const char *call, const int64_t *dims, int rank, int64_t **values,
                             uint64_t *count)
{
    size_t size = FH_MAX(rank, 1) * sizeof *dims;
    int64_t *copy = cxx_new_array ? cxx_new_array(size, "") : malloc(size);
    if (!copy)
        return fh_fail(ACLNN_ERR_INNER, "%s: out of host memory", call);
    *count = copy_dims(copy, dims, rank);
    *values = copy;
    return ACLNN_SUCCESS;
}

#define DIMS_GETTER(name, values, count, dims, dims_count)                             \
    aclnnStatus name(const aclTensor *tensor, int64_t **values, uint64_t *count)       \
    {                                                                                  \
        fh_tensor *found = NULL;                                                       \
        FH_TRY(find(__func__, FH_HANDLE_TENSOR, tensor, (values) && (count), &found)); \
        return hand_over(__func__, found->dims, found->dims_count, values, count);     \
    }

#define FIELD_GETTER(name, pointer_type, result, field)                   \
    aclnnStatus name(const aclTensor *tensor, pointer_type result)        \
    {                                                                     \
        fh_tensor *found = NULL;                                          \
        FH_TRY(find(__func__, FH_HANDLE_TENSOR, tensor, result, &found)); \
        *(result) = found->field;                                         \
        return ACLNN_SUCCESS;                                             \
    }

DIMS_GETTER(aclGetViewShape, viewDims, viewDimsNum, shape, rank)
DIMS_GETTER(aclGetStorageShape, storageDims, storageDimsNum, storage_shape, storage_rank)
DIMS_GETTER(aclGetViewStrides, stridesValue, stridesNum, stride, rank)
FIELD_GETTER(aclGetViewOffset, int64_t *, offset, offset)
FIELD_GETTER(aclGetFormat, aclFormat *, format, format)
FIELD_GETTER(aclGetDataType, aclDataType *, dataType, dtype)
FIELD_GETTER(aclGetRawTensorAddr, void **, addr, data)

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr)
{
    fh_tensor *found = NULL;
    FH_TRY(find(__func__, FH_HANDLE_TENSOR, tensor, true, &found));
    found->data = addr;
    return ACLNN_SUCCESS;
}

/* Scalars */

/* 0 if a scalar cannot have that dtype. */
static size_t scalar_size(aclDataType dtype)
{
    if (dtype == ACL_COMPLEX32 || dtype == ACL_INT4)
        return 0;
    if (dtype == ACL_FLOAT6_E3M2 || dtype == ACL_FLOAT6_E2M3)
        return 1;
    return FH_CEIL_DIV(fh_dtype_bits(dtype), 8);
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType)
{
    size_t size = scalar_size(dataType);
    if (!value) {
        fh_fail(ACLNN_ERR_PARAM_NULLPTR, "%s: value is NULL", __func__);
        return NULL;
    }
    if (!size) {
        fh_fail(ACLNN_ERR_PARAM_INVALID,
                "%s: dataType is %d; a scalar is a bool, an integer of 8 bits or more, a float, c64 or c128",
                __func__, dataType);
        return NULL;
    }
    void *handle = NULL;
    fh_scalar *scalar = create(__func__, FH_HANDLE_SCALAR, sizeof *scalar, &handle);
    if (!scalar)
        return NULL;
    *scalar = (fh_scalar){.dtype = dataType};
    memcpy(scalar->value.bytes, value, size);
    return handle;
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar)
{
    return destroy(__func__, FH_HANDLE_SCALAR, scalar);
}

/* Arrays and lists */

/* Short arrays, which most are, need no allocation of their own. */
typedef struct stored_array {
    fh_array array;
    int64_t room[12];
} stored_array;

static void *create_array(const char *call, fh_handle_kind kind, const void *items, uint64_t count,
                          size_t item_size)
{
    if (!items)
        count = 0;
    if (count > MAX_ARRAY_LENGTH) {
        fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: size is %" PRIu64 "; at most %d is accepted", call, count,
                MAX_ARRAY_LENGTH);
        return NULL;
    }
    void *handle = NULL;
    stored_array *stored = create(call, kind, sizeof *stored, &handle);
    if (!stored)
        return NULL;
    size_t size = count * item_size;
    stored->array = (fh_array){count, size <= sizeof stored->room ? stored->room : malloc(size)};
    if (!stored->array.items) {
        fh_handle_free(kind, handle);
        fh_fail(ACL_ERROR_BAD_ALLOC, "%s: out of host memory", call);
        return NULL;
    }
    if (size)
        memcpy(stored->array.items, items, size);
    return handle;
}

static aclnnStatus destroy_members(const char *call, fh_handle_kind list_kind, const fh_array *list)
{
    fh_handle_kind kind = list_kind == FH_HANDLE_TENSOR_LIST ? FH_HANDLE_TENSOR : FH_HANDLE_SCALAR;
    aclnnStatus status = ACLNN_SUCCESS;
    for (uint64_t i = 0; i < list->count; i++) {
        aclnnStatus member_status = destroy(call, kind, ((const void **)list->items)[i]);
        status = status ? status : member_status;
    }
    return status;
}

static aclnnStatus destroy_array(const char *call, fh_handle_kind kind, const void *handle)
{
    stored_array *stored = fh_handle_get(kind, handle);
    aclnnStatus status = ACLNN_SUCCESS;
    if (stored && (kind == FH_HANDLE_TENSOR_LIST || kind == FH_HANDLE_SCALAR_LIST))
        status = destroy_members(call, kind, &stored->array);
    if (stored && stored->array.items != stored->room)
        free(stored->array.items);
    FH_TRY(destroy(call, kind, handle));
    return status;
}

#define ARRAY_FUNCTIONS(Name, kind, pointer_type, item_size)               \
    acl##Name *aclCreate##Name(pointer_type value, uint64_t size)          \
    {                                                                      \
        return create_array(__func__, kind, value, size, item_size);       \
    }                                                                      \
    aclnnStatus aclDestroy##Name(const acl##Name *array)                   \
    {                                                                      \
        return destroy_array(__func__, kind, array);                       \
    }                                                                      \
    aclnnStatus aclGet##Name##Size(const acl##Name *array, uint64_t *size) \
    {                                                                      \
        fh_array *found = NULL;                                            \
        FH_TRY(find(__func__, kind, array, size, &found));                 \
        *size = found->count;                                              \
        return ACLNN_SUCCESS;                                              \
    }

ARRAY_FUNCTIONS(IntArray, FH_HANDLE_INT_ARRAY, const int64_t *, sizeof(int64_t))
ARRAY_FUNCTIONS(FloatArray, FH_HANDLE_FLOAT_ARRAY, const float *, sizeof(float))
ARRAY_FUNCTIONS(BoolArray, FH_HANDLE_BOOL_ARRAY, const bool *, sizeof(bool))
ARRAY_FUNCTIONS(TensorList, FH_HANDLE_TENSOR_LIST, const aclTensor *const *, sizeof(void *))
ARRAY_FUNCTIONS(ScalarList, FH_HANDLE_SCALAR_LIST, const aclScalar *const *, sizeof(void *))
