/* The loop: wake, serve the converter, the ports and the flash, sleep. */
#include "pico.h"
#include "rp_io.h"

#define RING_WORDS 16384u /* about 0.2 s of either converter at its usual rate */
#define FASTEST_BAUD 3000000u

/* `roughcast generate` writes these into the UF2. */
__attribute__((section(".config"))) static const volatile uint32_t config[2];

static volatile uint16_t ring[RING_WORDS];
static rc_board board;
static rp_io io;
static rp_uart console;

static void start(void) {
    static const uint32_t console_dma[RP_UART_DMA_CHANNELS] = {8, 9};
    const rp_io_setup setup = {
        .sampler = {.frontend = config[0],
                    .rate = config[1],
                    .sys_hz = PICO_HZ,
                    .peri_hz = PICO_HZ,
                    .dma = {0, 1, 2, 3},
                    .ring_words = RING_WORDS,
                    .ring = ring},
        .aux_dma = {4, 5},
        .rs485_dma = {6, 7},
    };
    pico_start_timers();
    rc_shell shell = {
        .board = "pico",
        .boot_id = pico_boot_id(),
        .fastest_baud = FASTEST_BAUD,
        .storage = (const uint8_t *)(PICO_FLASH_ADDRESS + PICO_STORAGE_OFFSET),
    };
    rp_io_describe(&setup, &shell);
    rc_board_init(&board, &shell);
    rp_uart_open(&console, &board, RC_PORT_CONSOLE, PICO_HZ, console_dma, NULL);
    rp_io_start(&io, &setup, &board);
}

void pico_main(void) {
    start();
    for (;;) {
        pico_feed_watchdog();
        rp_io_serve(&io, &board);
        rp_uart_serve(&console, &board);
        /* One request a turn, so that the ports are served between them. */
        const rc_storage_request *request = rc_board_storage(&board);
        if (request) {
            pico_store(request);
            rc_board_stored(&board);
        } else {
            pico_sleep();
        }
    }
}
