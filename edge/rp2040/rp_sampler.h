/* Frames from a converter, paced and moved by hardware alone. The processor only empties a ring. */
#ifndef RP_SAMPLER_H
#define RP_SAMPLER_H

#include "rp_sampler_state.h"

/* A break in the stream. */
typedef struct {
    uint32_t flags; /* why; 0 if there is none */
    uint32_t lost;  /* frames */
} rp_gap;

/* Takes SPI0 and two PWM slices, or else the ADC. A missing converter shows when frames are read. */
void rp_sampler_start(rp_sampler *sampler, const rp_sampler_setup *setup);

/* Gives up to `capacity` whole, checked frames and returns how many. `gap` comes before them in the stream.
 * After a fault the converter is started afresh, as often as it takes. */
uint32_t rp_sampler_read(rp_sampler *sampler, int16_t *frames, uint32_t capacity, rp_gap *gap);

void rp_sampler_stop(rp_sampler *sampler);

#endif
