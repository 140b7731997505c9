/* The path from a converter to the ring, which runs without the processor:
 *
 *   ready pin falls -> PWM slice wraps -> pacer -> writer feeds SPI0 -> reader fills the ring
 */
#include "rp_converters.h"

#define SPI_FORMAT 0x4003c000u
#define SPI_CONTROL 0x4003c004u
#define SPI_DATA 0x4003c008u
#define SPI_STATUS 0x4003c00cu
#define SPI_PRESCALE 0x4003c010u
#define SPI_EVENTS 0x4003c018u
#define SPI_CLEAR_EVENTS 0x4003c020u
#define SPI_DMA 0x4003c024u
#define SPI_16_BITS 15u
#define SPI_ENABLE (1u << 1)
#define SPI_HAS_DATA (1u << 2)
#define SPI_BUSY (1u << 4)
#define SPI_OVERFLOW (1u << 0)
#define SPI_DMA_BOTH_WAYS 3u

/* Half of what either converter allows, for the sake of jumper wires. */
#define SPI_MAX_HZ 8000000u

#define PWM_COUNT_FALLS (3u << 4)

#define REQUEST_SPI_TX 16
#define REQUEST_SPI_RX 17

void rp_stream_to_ring(const rp_sampler *sampler, uint32_t request, uint32_t from) {
    const rp_sampler_setup *setup = &sampler->setup;
    const uint32_t reader = setup->dma[RP_READER], rewinder = setup->dma[RP_REWINDER];
    rp_dma_prepare(rewinder, RP_DMA_WORDS | RP_DMA_UNPACED | RP_DMA_CHAIN(rewinder), (uintptr_t)&setup->ring,
                   RP_DMA_TO_AND_START(reader), 1);
    rp_dma_prepare(reader, RP_DMA_HALF_WORDS | RP_DMA_STEP_TO | RP_DMA_PACE(request) | RP_DMA_CHAIN(rewinder),
                   from, (uintptr_t)setup->ring, setup->ring_words);
    rp_dma_start(reader);
}

void rp_stream_pwm(uint32_t pin, uint32_t control, uint32_t top) {
    const uint32_t slice = RP_PWM_SLICE(pin);
    RP_REG(RP_PWM_CONTROL(slice)) = control; /* before the pin is handed over: it makes a B pin an input */
    RP_REG(RP_PWM_DIVIDER(slice)) = RP_PWM_UNDIVIDED;
    RP_REG(RP_PWM_COUNTER(slice)) = 0;
    RP_REG(RP_PWM_COMPARE(slice)) = top / 2;
    RP_REG(RP_PWM_TOP(slice)) = top;
    rp_pin_mux(pin, RP_MUX_PWM, RP_PAD_PULL_UP);
    RP_REG(RP_PWM_CONTROL(slice)) = control | RP_PWM_ENABLE;
}

void rp_spi_open(const rp_sampler *sampler, uint32_t mode) {
    const uint32_t divider = (sampler->setup.peri_hz - 1) / (2 * SPI_MAX_HZ);
    rp_reset(RP_BLOCK_SPI0);
    RP_REG(SPI_PRESCALE) = 2;
    RP_REG(SPI_FORMAT) = divider << 8 | mode | SPI_16_BITS;
    RP_REG(SPI_DMA) = SPI_DMA_BOTH_WAYS;
    RP_REG(SPI_CONTROL) = SPI_ENABLE;
    rp_pin_mux(RP_PIN_SPI_RX, RP_MUX_SPI, RP_PAD_PULL_UP);
    rp_pin_mux(RP_PIN_SPI_CS, RP_MUX_SPI, RP_PAD_PULL_UP);
    rp_pin_mux(RP_PIN_SPI_SCK, RP_MUX_SPI, RP_PAD_PULL_DOWN);
    rp_pin_mux(RP_PIN_SPI_TX, RP_MUX_SPI, RP_PAD_PULL_DOWN);
}

static void prepare_writer(const rp_sampler *sampler, uint32_t mode, const volatile uint16_t *words) {
    rp_dma_prepare(sampler->setup.dma[RP_WRITER], mode | RP_DMA_HALF_WORDS | RP_DMA_PACE(REQUEST_SPI_TX),
                   (uintptr_t)words, SPI_DATA, sampler->frame_words);
}

uint16_t rp_spi_exchange(const rp_sampler *sampler, const volatile uint16_t *words) {
    /* By DMA, because the select line would rise if an interrupt let the FIFO run dry. */
    const uint32_t writer = sampler->setup.dma[RP_WRITER];
    prepare_writer(sampler, RP_DMA_STEP_FROM | RP_DMA_CHAIN(writer), words);
    rp_dma_start(writer);
    while (rp_dma_is_busy(writer) || (RP_REG(SPI_STATUS) & SPI_BUSY)) {
    }
    const uint16_t first = (uint16_t)RP_REG(SPI_DATA);
    while (RP_REG(SPI_STATUS) & SPI_HAS_DATA) {
        (void)RP_REG(SPI_DATA);
    }
    RP_REG(SPI_CLEAR_EVENTS) = SPI_OVERFLOW; /* a frame may be longer than the FIFO */
    return first;
}

void rp_spi_stream(rp_sampler *sampler) {
    const uint32_t *dma = sampler->setup.dma;
    prepare_writer(sampler, RP_DMA_CHAIN(dma[RP_PACER]), &sampler->idle);
    sampler->trigger = 1u << dma[RP_WRITER];
    const uint32_t request = RP_PWM_REQUEST(RP_PWM_SLICE(RP_PIN_READY));
    rp_dma_prepare(dma[RP_PACER], RP_DMA_WORDS | RP_DMA_PACE(request) | RP_DMA_CHAIN(dma[RP_PACER]),
                   (uintptr_t)&sampler->trigger, RP_DMA_TRIGGERS, 1);
    rp_stream_to_ring(sampler, REQUEST_SPI_RX, SPI_DATA);
    rp_dma_start(dma[RP_PACER]);
    rp_stream_pwm(RP_PIN_READY, PWM_COUNT_FALLS, 0);
}

bool rp_spi_overflowed(void) {
    return (RP_REG(SPI_EVENTS) & SPI_OVERFLOW) != 0;
}
