#include "rc_fixed.h"

uint32_t rc_weigh(uint32_t value, int32_t weight) {
    int32_t low = (int32_t)(value & ((1u << RC_TAP_BITS) - 1));
    return (value >> RC_TAP_BITS) * (uint32_t)weight + (uint32_t)(low * weight >> RC_TAP_BITS);
}

/* Long division, a bit at a time. The compiler's own 64-bit division is five times the size. */
int32_t rc_proportion(uint64_t value, uint32_t times, uint32_t over) {
    bool negative = value >> 63;
    uint64_t work = (negative ? 0 - value : value) * times + over / 2;
    uint32_t rest = (uint32_t)(work >> 31), bits = (uint32_t)work << 1;
    if (work >> 31 >= over) {
        bits = INT32_MAX;
    } else {
        for (int step = 0; step < 31; step++) {
            rest = rest << 1 | bits >> 31;
            bits <<= 1;
            if (rest >= over) {
                rest -= over;
                bits++;
            }
        }
    }
    return (int32_t)(negative ? 0 - bits : bits);
}

uint32_t rc_bit_length(uint32_t value) {
    uint32_t length = 0;
    for (; value >= 1u << 4; value >>= 4) {
        length += 4;
    }
    for (; value > 0; value >>= 1) {
        length++;
    }
    return length;
}

int32_t rc_follow(int32_t mean, int32_t value, uint32_t seen, uint32_t bits) {
    while (bits > 0 && seen >> (bits - 1) == 0) {
        bits--;
    }
    return mean + ((value - mean + (1 << bits >> 1)) >> bits);
}

void rc_clear(void *memory, size_t size) {
    unsigned char *bytes = (unsigned char *)memory;
    while (size > 0) {
        bytes[--size] = 0;
    }
}
