/* Whether views share memory. */
#pragma once

#include "tensor/view.h"

/* True if two positions of the view are one element. */
bool fh_view_overlaps_itself(const fh_view *view);

/* For bound views. False means that they share no byte; interleaved views may be reported though they do
   not. */
bool fh_views_may_overlap(const fh_view *a, const fh_view *b);

/* Whether each position of two bound views is at the same bytes. */
bool fh_views_coincide(const fh_view *a, const fh_view *b);
