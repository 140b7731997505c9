#include "rp_uart.h"

#include "rp_chip.h"

#define UART_DATA(port) (0x40034000u + 0x4000 * (port))
#define UART_FLAGS(port) (UART_DATA(port) + 0x18)
#define UART_DIVISOR(port) (UART_DATA(port) + 0x24)
#define UART_FRACTION(port) (UART_DATA(port) + 0x28)
#define UART_FORMAT(port) (UART_DATA(port) + 0x2c)
#define UART_CONTROL(port) (UART_DATA(port) + 0x30)
#define UART_DMA(port) (UART_DATA(port) + 0x48)
#define UART_BUSY (1u << 3)
#define UART_PARITY (1u << 1)
#define UART_EVEN (1u << 2)
#define UART_TWO_STOP_BITS (1u << 3)
#define UART_8_BITS_WITH_FIFO 0x70u
#define UART_ENABLE_BOTH_WAYS 0x301u
#define UART_DMA_BOTH_WAYS 3u

#define REQUEST_TX(port) (20 + 2 * (port))
#define REQUEST_RX(port) (21 + 2 * (port))

#define START_AND_DATA_BITS 9u
#define RING_BYTES (1u << RP_UART_RING_LOG2)

/* The receiver's transfer count runs down from here. The UART's FIFO bridges the wait for its restart. */
#define LAP_BYTES 0x80000000u

static const volatile uint8_t *ring(const rp_uart *uart) {
    return uart->around_ring + (0u - (uintptr_t)uart->around_ring) % RING_BYTES;
}

static void configure(rp_uart *uart, const rc_board *board) {
    const uint32_t port = uart->port;
    uart->baud = rc_board_baud(board, port);
    uart->parity = rc_board_parity(board, port);
    uart->stop_bits = rc_board_stop_bits(board, port);
    const uint32_t sixty_fourths = (8 * uart->peri_hz / uart->baud + 1) / 2;
    const uint32_t bits = START_AND_DATA_BITS + (uart->parity != RC_PARITY_NONE) + uart->stop_bits;
    /* A bit lasts 16 divisors, which is a quarter of `sixty_fourths` cycles. */
    uart->character_nanos = (uint32_t)((uint64_t)bits * sixty_fourths * 250000000u / uart->peri_hz);
    rp_uart_close(uart);
    rp_reset(RP_BLOCK_UART(port));
    RP_REG(UART_DIVISOR(port)) = sixty_fourths / 64;
    RP_REG(UART_FRACTION(port)) = sixty_fourths % 64;
    /* This write also latches the divisor. */
    RP_REG(UART_FORMAT(port)) = UART_8_BITS_WITH_FIFO | (uart->parity == RC_PARITY_NONE ? 0 : UART_PARITY) |
                                (uart->parity == RC_PARITY_EVEN ? UART_EVEN : 0) |
                                (uart->stop_bits == 2 ? UART_TWO_STOP_BITS : 0);
    rp_pin_mux(port == RC_PORT_AUX ? RP_PIN_MODBUS_TX : RP_PIN_HOST_TX, RP_MUX_UART, RP_PAD_PULL_UP);
    rp_pin_mux(port == RC_PORT_AUX ? RP_PIN_MODBUS_RX : RP_PIN_HOST_RX, RP_MUX_UART, RP_PAD_PULL_UP);
    RP_REG(UART_CONTROL(port)) = UART_ENABLE_BOTH_WAYS;
    RP_REG(UART_DMA(port)) = UART_DMA_BOTH_WAYS;
    uart->taken = 0;
    rp_dma_prepare(uart->receiver,
                   RP_DMA_RING_TO(RP_UART_RING_LOG2) | RP_DMA_PACE(REQUEST_RX(port)) |
                       RP_DMA_CHAIN(uart->receiver),
                   UART_DATA(port), (uintptr_t)ring(uart), LAP_BYTES);
    rp_dma_start(uart->receiver);
}

void rp_uart_open(rp_uart *uart, const rc_board *board, rc_port port, uint32_t peri_hz, const uint32_t *dma,
                  rp_rs485 *driver) {
    uart->driver = driver;
    uart->port = port;
    uart->peri_hz = peri_hz;
    uart->receiver = dma[0];
    uart->sender = dma[1];
    rp_release(RP_BLOCK_IO | RP_BLOCK_PADS | RP_BLOCK_DMA);
    configure(uart, board);
}

void rp_uart_close(const rp_uart *uart) {
    rp_dma_stop(uart->receiver);
    rp_dma_stop(uart->sender);
}

static void receive(rp_uart *uart, rc_board *board) {
    const uint32_t remaining = rp_dma_remaining(uart->receiver);
    uint32_t waiting = (LAP_BYTES - remaining - uart->taken) % LAP_BYTES;
    if (remaining == 0) {
        rp_dma_start(uart->receiver);
    }
    uint8_t bytes[64];
    if (waiting > RING_BYTES - RING_BYTES / 4) {
        /* Overwritten, or about to be. A byte that no command holds spoils the line that lost its middle. */
        bytes[0] = 0;
        rc_board_receive(board, uart->port, bytes, 1);
        uart->taken += waiting;
        return;
    }
    const volatile uint8_t *landed = ring(uart);
    while (waiting) {
        uint32_t count = 0;
        for (; count < sizeof bytes && waiting; waiting--) {
            bytes[count++] = landed[uart->taken++ % RING_BYTES];
        }
        rc_board_receive(board, uart->port, bytes, count);
    }
}

static void send(rp_uart *uart, rc_board *board) {
    const uint32_t port = uart->port;
    const uint32_t count = rc_board_transmit(board, port, uart->out, sizeof uart->out);
    if (count == 0) {
        return;
    }
    rp_dma_prepare(uart->sender,
                   RP_DMA_STEP_FROM | RP_DMA_PACE(REQUEST_TX(port)) | RP_DMA_CHAIN(uart->sender),
                   (uintptr_t)uart->out, UART_DATA(port), count);
    if (uart->driver) {
        rp_rs485_send(uart->driver, uart->sender, count, uart->character_nanos);
    } else {
        rp_dma_start(uart->sender);
    }
}

void rp_uart_serve(rp_uart *uart, rc_board *board) {
    receive(uart, board);
    if (rp_dma_is_busy(uart->sender) || (uart->driver && rp_rs485_is_driving())) {
        return;
    }
    if (uart->baud == rc_board_baud(board, uart->port) &&
        uart->parity == rc_board_parity(board, uart->port) &&
        uart->stop_bits == rc_board_stop_bits(board, uart->port)) {
        send(uart, board);
    } else if (!(RP_REG(UART_FLAGS(uart->port)) & UART_BUSY)) {
        configure(uart, board);
    }
}
