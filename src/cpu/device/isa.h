/* Instruction sets. Files in src/cpu/kernels are compiled once for each and name what they export with
   FH_THIS_ISA; the rest of the back end declares it with FH_DECLARE_FOR_ISAS and picks with FH_CHOOSE_ISA. */
#pragma once

#include <stddef.h>

/* Defines FH_EACH_ISA(X, ...) as X(isa, ...) for those in this build, slowest first. */
#include "generated/isas.h"

#define FH_ISA_SYMBOL(isa, name) FH_ISA_SYMBOL_(isa, name)
#define FH_ISA_SYMBOL_(isa, name) name##_##isa
#define FH_THIS_ISA(name) FH_ISA_SYMBOL(FH_ISA, name)

#define FH_DECLARE_ONE_ISA(isa, type, name) extern type FH_ISA_SYMBOL(isa, name);
#define FH_DECLARE_FOR_ISAS(type, name) FH_EACH_ISA(FH_DECLARE_ONE_ISA, type, name)

#define FH_ISA_ADDRESS(isa, name) &FH_ISA_SYMBOL(isa, name),
#define FH_CHOOSE_ISA(type, name)                                            \
    ({                                                                       \
        static type *const choices_[] = {FH_EACH_ISA(FH_ISA_ADDRESS, name)}; \
        choices_[fh_cpu_isa];                                                \
    })

/* The position in FH_EACH_ISA of the one in use; set by fh_cpu_configure. */
extern int fh_cpu_isa;
