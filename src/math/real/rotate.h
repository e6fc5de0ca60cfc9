/* Plane rotations need no more than the expressions in rotate.def. */
#pragma once
