/* The mapped parts of a reservation, in a tsearch tree. */
#include "runtime/memory/memory.h"

#include <search.h>
#include <stdlib.h>

/* Those that overlap are equal. */
static int compare_mappings(const void *a, const void *b)
{
    const fh_mapping *first = a, *second = b;
    return (first->offset >= second->offset + second->size) - (second->offset >= first->offset + first->size);
}

const fh_mapping *fh_mapping_within(const fh_block *reservation, size_t offset, size_t size)
{
    fh_mapping **node = tfind(&(fh_mapping){offset, size}, &reservation->mappings, compare_mappings);
    return node ? *node : NULL;
}

bool fh_mapping_add(fh_block *reservation, size_t offset, size_t size)
{
    fh_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return false;
    *mapping = (fh_mapping){offset, size};
    if (tsearch(mapping, &reservation->mappings, compare_mappings))
        return true;
    free(mapping);
    return false;
}

void fh_mapping_remove(fh_block *reservation, const fh_mapping *mapping)
{
    tdelete(mapping, &reservation->mappings, compare_mappings);
    free((void *)mapping);
    fh_blocks_changed();
}
