/* All of an RP2040 that both shells use alike: the converter, the machine's pins and the RS-485 port.
 * A shell adds the console and storage. Nothing here is global, and nothing needs an interrupt. */
#ifndef RP_IO_H
#define RP_IO_H

#include "rc_board.h"
#include "rp_sampler.h"
#include "rp_uart.h"

typedef struct {
    rp_sampler_setup sampler;
    uint32_t aux_dma[RP_UART_DMA_CHANNELS];
    uint32_t rs485_dma[RP_RS485_DMA_CHANNELS];
} rp_io_setup;

/* DMA works on this, so it must stay where it is from start to stop. */
typedef struct {
    rp_sampler sampler;
    rp_uart aux;
    rp_rs485 rs485;
} rp_io;

/* Fills in the front end's name, rate, channels and scale, for rc_board_init. */
void rp_io_describe(const rp_io_setup *setup, rc_shell *shell);

void rp_io_start(rp_io *io, const rp_io_setup *setup, const rc_board *board);

/* Call it every few milliseconds. The ring may be left for longer, but a Modbus reply waits for the call. */
void rp_io_serve(rp_io *io, rc_board *board);

/* Stops all DMA, and clears the outputs. */
void rp_io_stop(rp_io *io);

#endif
