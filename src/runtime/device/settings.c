/* Reading the environment and opening the back end that it names. */
#include "runtime/device/settings.h"

#include "base/error.h"
#include "base/log.h"
#include "base/thread.h"

#include "runtime/device/checker.h"
#include "runtime/stream/trace.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

fh_settings fh_config;
static const fh_backend *chosen;

/* NULL if it is unset or empty. */
static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Finds the value's position among `choices`, which ", " separates. An unset one leaves `index` alone. */
static aclError choose(const char *name, const char *choices, int *index)
{
    const char *value = setting(name);
    if (!value)
        return ACL_SUCCESS;
    const char *choice = choices;
    for (int i = 0; *choice; i++) {
        size_t length = strcspn(choice, ",");
        if (strlen(value) == length && memcmp(value, choice, length) == 0) {
            *index = i;
            return ACL_SUCCESS;
        }
        choice += length + strspn(choice + length, ", ");
    }
    return fh_fail(ACL_ERROR_INVALID_PARAM, "%s is \"%.64s\"; it must be one of %s", name, value, choices);
}

aclError fh_read_settings_now(void)
{
    FH_LOCKED(FH_LOCK_SETTINGS);
    if (fh_config.read)
        return ACL_SUCCESS;
    int level = FH_LOG_NONE, device = 0, checking = 0, chip = -1;
    FH_TRY(choose("ASCEND_GLOBAL_LOG_LEVEL", "0, 1, 2, 3, 4", &level));
    fh_log_threshold = level;
    FH_TRY(choose("FOOTHILL_DEVICE", "cpu, cuda", &device));
    FH_TRY(choose("FOOTHILL_CHECK", "0, 1", &checking));
    FH_TRY(choose("FOOTHILL_SOC", fh_chip_names, &chip));
    if (checking && device)
        return fh_fail(ACL_ERROR_INVALID_PARAM,
                       "FOOTHILL_DEVICE is \"cuda\"; with FOOTHILL_CHECK=1 it must be cpu");
    chosen = device ? &fh_cuda_backend : &fh_cpu_backend;
    FH_TRY(chosen->configure());
    const char *trace = setting("FOOTHILL_TRACE");
    if (trace)
        FH_TRY(fh_trace_open(trace));

    if (checking)
        fh_check_start();
    fh_config.limits = &chosen->limits;
    fh_config.checking = checking;
    fh_config.tracing = trace;
    fh_config.inspecting = checking || fh_logs(FH_LOG_WARNING);
    fh_config.chip = &fh_chips[chip < 0 ? 0 : chip];
    fh_config.refused_dtypes = checking && chip >= 0 ? fh_config.chip->lacks : 0;
    fh_config.read = true;
    return ACL_SUCCESS;
}

/* As in CANN, the list ends at the first number that is no device. */
static aclError choose_visible_devices(int present)
{
    const char *list = setting("ASCEND_RT_VISIBLE_DEVICES");
    int count = 0;
    for (; !list && count < present; count++)
        fh_config.devices[count] = count;
    uint64_t seen = 0;
    for (const char *next = list; next && isdigit((unsigned char)*next);) {
        char *end = NULL;
        long device = strtol(next, &end, 10);
        if (device >= present || seen >> device & 1 || (*end && *end != ','))
            break;
        seen |= (uint64_t)1 << device;
        fh_config.devices[count++] = (int)device;
        next = *end ? end + 1 : NULL;
    }
    fh_config.device_count = count;
    if (count)
        return ACL_SUCCESS;
    return fh_fail(
        ACL_ERROR_RT_NO_DEVICE,
        "ASCEND_RT_VISIBLE_DEVICES is \"%.64s\"; it must list devices from 0 to %d, with commas between",
        list ? list : "", present - 1);
}

aclError fh_open_device_now(void)
{
    FH_TRY(fh_read_settings());
    FH_LOCKED(FH_LOCK_SETTINGS);
    if (fh_config.device_open)
        return ACL_SUCCESS;
    const fh_backend *backend = fh_config.checking ? fh_check_backend(chosen) : chosen;

    int present = 0;
    FH_TRY(backend->open(&present));
    FH_TRY(choose_visible_devices(present < FH_MAX_DEVICES ? present : FH_MAX_DEVICES));
    fh_config.backend = backend;
    fh_config.device_open = true;
    return ACL_SUCCESS;
}
