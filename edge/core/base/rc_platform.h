/* What the core assumes of a chip and its compiler. */
#ifndef RC_PLATFORM_H
#define RC_PLATFORM_H

#include <limits.h>

#if INT_MAX < 2147483647
#error "roughcast needs a 32-bit int: an 8-bit or 16-bit chip, such as an AVR, cannot run it"
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "roughcast needs a little-endian chip: a model image is read in place"
#endif

#endif
