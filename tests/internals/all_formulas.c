#include "generated/formula_headers.inc"
