/* The enable pin of an RS-485 driver. A master may answer 3.5 characters after a reply, so hardware lets go
 * of the line, whatever the processor is doing:
 *
 *   PWM slice wraps once a character -> counter DMA runs down -> releaser DMA writes the pin's control
 */
#ifndef RP_RS485_H
#define RP_RS485_H

#include <stdbool.h>
#include <stdint.h>

#define RP_RS485_DMA_CHANNELS 2

/* DMA works on this, so it must stay where it is from open to close. */
typedef struct {
    uint32_t sys_hz;
    uint32_t counter, releaser; /* DMA channels */
    uint32_t released;          /* the pin's control word for a driver that is off */
    uint32_t scratch;           /* what the counter copies onto itself */
} rp_rs485;

/* Takes a PWM slice, and leaves the driver off. */
void rp_rs485_open(rp_rs485 *driver, uint32_t sys_hz, const uint32_t *dma);

/* Turns the driver on and starts `sender`, a DMA channel that is ready to feed an idle UART. The driver goes
 * off a third of a character after the last stop bit. */
void rp_rs485_send(rp_rs485 *driver, uint32_t sender, uint32_t characters, uint32_t character_nanos);

bool rp_rs485_is_driving(void);

void rp_rs485_close(const rp_rs485 *driver);

#endif
