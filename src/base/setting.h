/* Reading a setting as people type it. */
#pragma once

typedef struct fh_setting {
    char text[256];
} fh_setting;

/* The variable's value, without the white space and quotes that scripts and env files leave round it. Empty
   if it is unset. */
fh_setting fh_setting_of(const char *name);
