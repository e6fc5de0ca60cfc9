/* Sets of bytes, as one bit for each, and the bytes that a bound view covers. */
#pragma once

#include "tensor/view.h"

/* Bit i stands for the byte at origin + i. Parts of a view outside its `size` bytes are ignored. */
typedef struct fh_byte_set {
    uintptr_t origin;
    size_t size;
    uint64_t *words;
} fh_byte_set;

/* Starts empty; free `words` afterwards. False if memory ran out. */
bool fh_byte_set_init(fh_byte_set *set, uintptr_t origin, size_t size);
void fh_byte_set_add(fh_byte_set *set, const fh_view *view);

/* The position in the set of some byte of the view that is in it, or that is not; -1 if there is none. */
int64_t fh_byte_set_find(const fh_byte_set *set, const fh_view *view, bool member);

/* Whether the view covers every byte of its span. */
bool fh_view_without_gaps(const fh_view *view);

/* Exact, unlike fh_views_may_overlap, but it takes time in proportion to the views. */
bool fh_views_meet(const fh_view *a, const fh_view *b);
