/* A Pico's board, for main.py, which adds USB and files. Python can pass three words to each mp_ function. */
#include "rp_chip.h"
#include "rp_io.h"

#define RING_WORDS 8192u /* 0.09 s of an AD7606 at 10 kHz, 0.1 s of an ADS131M04 at 8 kHz */

#define PERIPHERAL_CLOCK 0x40008048u
#define PERIPHERAL_CLOCK_SOURCE (7u << 5) /* 0: the system clock. Otherwise MicroPython has chosen USB's. */
#define USB_HZ 48000000u
#define WATCHDOG_CONTROL 0x40058000u
#define WATCHDOG_ENABLE (1u << 30)

typedef struct {
    uint32_t frontend, rate, sys_hz, boot_id;
    uint32_t dma[RP_SAMPLER_DMA_CHANNELS + RP_UART_DMA_CHANNELS + RP_RS485_DMA_CHANNELS];
} mp_setup;

typedef struct {
    rc_board board;
    rp_io io;
    bool started;
    uint8_t *storage;
    uint16_t ring[RING_WORDS];
} mp_board;

/* The host reads this too, to tell whether a board's heap will do. */
const uint32_t mp_state_bytes = sizeof(mp_board);

uint32_t mp_size(void) {
    return mp_state_bytes;
}

void mp_erase(uint8_t *bytes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        bytes[i] = 0xff;
    }
}

void mp_start(mp_board *state, uint8_t *storage, const mp_setup *given) {
    const uint32_t *dma = given->dma;
    const rp_io_setup setup = {
        .sampler = {.frontend = given->frontend,
                    .rate = given->rate,
                    .sys_hz = given->sys_hz,
                    .peri_hz = (RP_REG(PERIPHERAL_CLOCK) & PERIPHERAL_CLOCK_SOURCE) ? USB_HZ : given->sys_hz,
                    .dma = {dma[0], dma[1], dma[2], dma[3]},
                    .ring_words = RING_WORDS,
                    .ring = state->ring},
        .aux_dma = {dma[4], dma[5]},
        .rs485_dma = {dma[6], dma[7]},
    };
    rc_shell shell = {.board = "micropython", .boot_id = given->boot_id, .storage = storage};
    rp_io_describe(&setup, &shell);
    rc_board_init(&state->board, &shell);
    rp_io_start(&state->io, &setup, &state->board);
    state->storage = storage;
    state->started = true;
}

/* Leaves the chip fit for the REPL: no DMA into the heap, no verdict on the pins, and no watchdog. */
void mp_stop(mp_board *state) {
    if (state->started) {
        rp_io_stop(&state->io);
    }
    state->started = false;
    RP_CLEAR_BITS(WATCHDOG_CONTROL) = WATCHDOG_ENABLE;
}

void mp_serve(mp_board *state) {
    rp_io_serve(&state->io, &state->board);
}

void mp_receive(mp_board *state, const uint8_t *byte) {
    rc_board_receive(&state->board, RC_PORT_CONSOLE, byte, 1);
}

uint32_t mp_transmit(mp_board *state, uint8_t *bytes, uint32_t room) {
    return rc_board_transmit(&state->board, RC_PORT_CONSOLE, bytes, room);
}

/* Works on the copy of storage. True when a slot, at range[0] and of range[1] bytes, is whole: Python then
 * writes it to its file and calls mp_stored, and only after that does the board say that it is saved. */
uint32_t mp_store(mp_board *state, uint32_t *range) {
    for (const rc_storage_request *request; (request = rc_board_storage(&state->board)) != NULL;) {
        uint8_t *place = state->storage + request->offset;
        if (request->action == RC_STORAGE_COMMIT) {
            range[0] = request->offset;
            range[1] = request->size;
            return true;
        }
        for (uint32_t i = 0; i < request->size; i++) {
            place[i] = request->action == RC_STORAGE_ERASE ? 0xff : request->page[i];
        }
        rc_board_stored(&state->board);
    }
    return false;
}

void mp_stored(mp_board *state) {
    rc_board_stored(&state->board);
}
