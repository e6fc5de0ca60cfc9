#include "base/setting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fh_setting fh_setting_of(const char *name)
{
    static const char wrapping[] = " \t\r\n\"'";
    const char *value = getenv(name);
    fh_setting setting = {""};
    if (value)
        snprintf(setting.text, sizeof setting.text, "%s", value + strspn(value, wrapping));
    for (size_t length = strlen(setting.text); length && strchr(wrapping, setting.text[length - 1]);)
        setting.text[--length] = '\0';
    return setting;
}
