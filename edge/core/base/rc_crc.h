/* Checksums. */
#ifndef RC_CRC_H
#define RC_CRC_H

#include <stddef.h>
#include <stdint.h>

/* CRC-32 as in zlib: start from 0, and pass a result back in to continue. */
uint32_t rc_crc32(uint32_t crc, const void *data, size_t size);

#endif
