/* Starting and ending a client's use of the library, and what it can ask without a device. */
#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "base/thread.h"
#include "runtime/device/arguments.h"
#include "runtime/device/context.h"
#include "runtime/memory/memory.h"
#include "runtime/stream/trace.h"

#include <stdio.h>

static uint64_t references;
static bool finalized;

/* No key of the file concerns Foothill, so it is only seen to be readable. */
static aclError check_config_file(const char *call, const char *path)
{
    if (!path || !*path)
        return ACL_SUCCESS;
    FILE *file = fopen(path, "re");
    aclError status = ACL_SUCCESS;
    if (!file || (getc(file) == EOF && ferror(file)))
        status = fh_fail(ACL_ERROR_INVALID_FILE, "%s: cannot read configPath \"%.512s\": %m", call, path);
    if (file)
        fclose(file);
    return status;
}

aclError aclInit(const char *configPath)
{
    FH_TRY(fh_read_settings());
    FH_TRY(check_config_file(__func__, configPath));
    FH_LOCKED(FH_LOCK_RUNTIME);
    finalized = false;
    return references++ ? ACL_ERROR_REPEAT_INITIALIZE : ACL_SUCCESS;
}

static aclError finalize(const char *call, bool all_references, uint64_t *left)
{
    fh_lock(FH_LOCK_RUNTIME);
    bool repeated = finalized;
    references = all_references || !references ? 0 : references - 1;
    uint64_t count = references;
    finalized = !count;
    fh_unlock(FH_LOCK_RUNTIME);

    if (left)
        *left = count;
    if (repeated)
        return fh_fail(ACL_ERROR_REPEAT_FINALIZE, "%s: already finalized, with no aclInit since", call);
    if (!count && fh_config.device_open) {
        fh_reset_all_devices();
        fh_memory_trim();
        fh_trace_flush();
    }
    return ACL_SUCCESS;
}

aclError aclFinalize(void)
{
    return finalize(__func__, true, NULL);
}

aclError aclFinalizeReference(uint64_t *refCount)
{
    return finalize(__func__, false, refCount);
}

aclnnStatus aclnnInit(const char *configPath)
{
    FH_TRY(fh_read_settings());
    return check_config_file(__func__, configPath);
}

/* The operators keep no state of their own. */
aclnnStatus aclnnFinalize(void)
{
    fh_trace_flush();
    return ACL_SUCCESS;
}

aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion)
{
    FH_NOT_NULL(majorVersion);
    FH_NOT_NULL(minorVersion);
    FH_NOT_NULL(patchVersion);
    *majorVersion = ACL_MAJOR_VERSION;
    *minorVersion = ACL_MINOR_VERSION;
    *patchVersion = ACL_PATCH_VERSION;
    return ACL_SUCCESS;
}

const char *aclrtGetSocName(void)
{
    return fh_read_settings() ? NULL : fh_config.chip->name;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode)
{
    FH_NOT_NULL(runMode);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}
