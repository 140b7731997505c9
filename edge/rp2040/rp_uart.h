/* One of the board's ports on a UART. DMA serves both directions, so no byte is lost while the processor is
 * away. The console is UART0; the auxiliary port is UART1, and steers an RS-485 driver. */
#ifndef RP_UART_H
#define RP_UART_H

#include "rc_board.h"
#include "rp_rs485.h"

#define RP_UART_DMA_CHANNELS 2
#define RP_UART_RING_LOG2 11 /* holds the longest command: the host waits for an answer before the next */

/* DMA works on this, so it must stay where it is from open to close. */
typedef struct {
    uint32_t port; /* rc_port */
    uint32_t peri_hz;
    uint32_t receiver, sender; /* DMA channels */
    uint32_t baud, parity, stop_bits;
    uint32_t taken; /* bytes that have left the ring */
    uint32_t character_nanos;
    rp_rs485 *driver;  /* or NULL */
    uint8_t out[2048]; /* enough that the pauses between writes cost a capture next to nothing */
    volatile uint8_t around_ring[2u << RP_UART_RING_LOG2]; /* the ring is the aligned half of it */
} rp_uart;

/* `driver` is open already, or NULL for a port that has none. */
void rp_uart_open(rp_uart *uart, const rc_board *board, rc_port port, uint32_t peri_hz, const uint32_t *dma,
                  rp_rs485 *driver);

/* Moves bytes both ways, and follows the board's changes of speed. Never waits. */
void rp_uart_serve(rp_uart *uart, rc_board *board);

void rp_uart_close(const rp_uart *uart);

#endif
