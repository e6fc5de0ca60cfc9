/* The fft primitive, on cuFFT. Its plans take milliseconds to make, so the latest few are kept. */
#include "plan/primitives/fft.h"
#include "runtime/schedule/scheduler.h"

#include <string.h>

#include "aclnn/opdev/op_errno.h"

#include "cuda/device/run.h"
#include "cuda/libraries/vendor.h"
#include "runtime/device/settings.h"

enum { KEPT_PLANS = 8 };

static struct {
    FH_CUFFT_FUNCTIONS(FH_FUNCTION_MEMBER)
} cufft;

typedef struct transform {
    long long rows, length; /* 0 in an empty place */
    unsigned type;
    int plan;
    size_t work_size;
} transform;

static aclError make_plan(transform *t)
{
    FH_TRY(FH_VENDOR(cufft, cufftCreate, &t->plan));
    aclError status = FH_VENDOR(cufft, cufftSetAutoAllocation, t->plan, false);
    if (!status)
        status = FH_VENDOR(cufft, cufftMakePlanMany64, t->plan, 1, &t->length, NULL, 1, 0, NULL, 1, 0,
                           t->type, t->rows, &t->work_size);
    if (status)
        cufft.cufftDestroy(t->plan);
    return status;
}

/* `kept` is in the order of use, latest first. */
static aclError find_plan(int device, transform *kept, transform *wanted)
{
    int i = 0;
    while (i < KEPT_PLANS &&
           (kept[i].rows != wanted->rows || kept[i].length != wanted->length || kept[i].type != wanted->type))
        i++;
    if (i < KEPT_PLANS) {
        *wanted = kept[i];
    } else {
        FH_TRY(make_plan(wanted));
        if (kept[--i].rows) {
            fh_device_drain(device); /* work may still be using its tables */
            cufft.cufftDestroy(kept[i].plan);
        }
    }
    memmove(kept + 1, kept, i * sizeof *kept);
    *kept = *wanted;
    return ACL_SUCCESS;
}

static aclError run(fh_cuda_stream *stream, const fh_step *step)
{
    static fh_cuda_library library = {"libcufft.so.12", FH_CUFFT_FUNCTIONS(FH_FUNCTION_SYMBOL), &cufft,
                                      false};
    static const unsigned types[] = {FH_CUFFT_R2C, FH_CUFFT_D2Z, FH_CUFFT_C2C, FH_CUFFT_Z2Z};
    static transform kept[FH_MAX_DEVICES][KEPT_PLANS];
    const fh_view *out = step->view, *in = step->view + 1;
    const fh_fft_params *params = fh_step_params(step);
    FH_TRY(fh_cuda_load(&library, ACLNN_ERR_INNER));
    transform t = {in->shape.dim[0], in->shape.dim[1], .type = types[fh_cuda_precision(in->dtype)]};
    FH_TRY(find_plan(stream->device->number, kept[stream->device->number], &t));

    /* Real input too must be aligned as complex numbers are. */
    fh_view aligned = *in;
    if ((uintptr_t)fh_view_start(in) % fh_dtype_size(out->dtype)) {
        FH_TRY(fh_cuda_temp(stream, in->dtype, &in->shape, &aligned));
        FH_TRY(fh_cuda_copy(stream, &aligned, in));
    }
    char *work = NULL;
    FH_TRY(fh_cuda_scratch(stream, t.work_size, &work));
    FH_TRY(FH_VENDOR(cufft, cufftSetStream, t.plan, stream->handle));
    FH_TRY(FH_VENDOR(cufft, cufftSetWorkArea, t.plan, work));
    return FH_VENDOR(cufft, cufftXtExec, t.plan, fh_view_start(&aligned), fh_view_start(out),
                     params->direction == FH_INVERSE ? FH_CUFFT_INVERSE : FH_CUFFT_FORWARD);
}

aclError fh_cuda_fft(fh_cuda_stream *stream, const fh_step *step)
{
    if (step->view[1].shape.dim[1] == 1)
        return fh_cuda_copy(stream, step->view, step->view + 1);
    return fh_cuda_with_vendor_unguarded(run, stream, step);
}
