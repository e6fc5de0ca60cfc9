#include "cuda/jit/table.h"

#include <stdlib.h>

#include "cuda/device/backend.h"
#include "cuda/device/host.h"
#include "runtime/device/arguments.h"

typedef struct table {
    const struct table *next;
    const fh_cuda_device *device;
    fh_kernel kernel;
    aclDataType half;
    void *address;
} table;

static aclError upload(table *made)
{
    static const char call[] = "uploading a table";
    const void *values = fh_cuda_table_on_host(made->kernel, made->half);
    if (!values)
        return fh_out_of_host_memory(call);
    const size_t size = FH_CUDA_TABLE_BYTES;
    FH_TRY(fh_staging_acquire(call, made->device->number, size, &made->address));
    aclError status = fh_cuda_transfer_now(
        made->device->number,
        &(fh_task){FH_TASK_COPY, call, .transfer = {made->address, values, size, 1, size, size, 0}});
    if (status)
        fh_staging_release(made->address);
    return status;
}

/* Threads that race upload equal tables, and both are kept. */
aclError fh_cuda_half_table(const fh_cuda_device *device, fh_kernel kernel, aclDataType half, char **address)
{
    static _Atomic(const table *) buckets[64];
    _Atomic(const table *) *bucket = &buckets[kernel % 64];
    for (const table *known = *bucket; known; known = known->next)
        if (known->device == device && known->kernel == kernel && known->half == half) {
            *address = known->address;
            return ACL_SUCCESS;
        }
    table wanted = {*bucket, device, kernel, half, NULL}, *made = malloc(sizeof *made);
    if (!made)
        return fh_out_of_host_memory("uploading a table");
    aclError status = upload(&wanted);
    if (status) {
        free(made);
        return status;
    }
    *made = wanted;
    while (!atomic_compare_exchange_weak(bucket, &made->next, made))
        ;
    *address = wanted.address;
    return ACL_SUCCESS;
}
