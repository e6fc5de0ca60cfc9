/* Writing findings. */
#pragma once

#include "runtime/device/checker.h"

/* The client's innermost calls; the first is the one into the library. */
typedef struct fh_site {
    void *frames[4];
} fh_site;

fh_site fh_site_here(void);

/* In a signal handler: the instruction that faulted, and its callers. */
fh_site fh_site_of_fault(void);

/* Counts a finding and starts its report. False if it is not to be reported, as one from this site was. Else
   add the lines, each with the site that it speaks of or NULL, and end it. */
bool fh_report_begin(const char *title, const fh_site *site);
void fh_report_line(const fh_site *site, const char *format, ...) __attribute__((format(printf, 2, 3)));
void fh_report_allocation(const fh_block *block);
void fh_report_end(void);

/* Ends a process that has findings. */
_Noreturn void fh_report_exit(void);
