/* The runtime's copies and memsets. Large ones are maps over bytes, which makes them threaded and
   streamed. */
#include <string.h>

#include "cpu/device/run.h"
#include "plan/primitives/map.h"

enum { SMALL = 1 << 18 };

static fh_view bytes_at(const void *data, size_t size)
{
    fh_view view = fh_view_dense(0, ACL_UINT8, &(fh_shape){1, {(int64_t)size}});
    view.data = (char *)data;
    return view;
}

static bool copy_as_map(const fh_view *to, const fh_view *from)
{
    uint64_t buffer[128];
    fh_plan plan;
    fh_plan_init(&plan, "copy", buffer, sizeof buffer);
    fh_copy(&plan, to, from);
    return fh_cpu_run(&plan) == ACL_SUCCESS;
}

void fh_cpu_copy_bytes(void *to, const void *from, size_t size)
{
    if (size >= SMALL) {
        fh_view target = bytes_at(to, size), source = bytes_at(from, size);
        if (copy_as_map(&target, &source))
            return;
    }
    memcpy(to, from, size);
}

void fh_cpu_set_bytes(void *to, int value, size_t size)
{
    if (size >= SMALL) {
        fh_view target = bytes_at(to, size), byte = fh_view_scalar(ACL_UINT8, (fh_value){.bytes = {value}});
        if (copy_as_map(&target, &byte))
            return;
    }
    memset(to, value, size);
}
