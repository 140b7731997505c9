#include "rc_modbus.h"

#include "rc_register_writes.h"

enum { READ_HOLDING = 3, READ_INPUT = 4, WRITE_ONE = 6, WRITE_COILS = 15, WRITE_MANY = 16, EXCEPTION = 0x80 };

#define BROADCAST 0
#define CHARACTER_BITS 11u
#define MIN_FRAME 4u
#define MAX_READ 125u
#define MAX_STRAY_BYTES 2u
#define FORGET_US 500000u    /* no adapter pauses this long within a frame */
#define ECHO_DELAY_US 25000u /* nor takes this long to hand an echo on */

static uint32_t crc16(const uint8_t *bytes, uint32_t count) {
    static const uint16_t nibble[16] = {0x0000, 0xcc01, 0xd801, 0x1400, 0xf001, 0x3c00, 0x2800, 0xe401,
                                        0xa001, 0x6c00, 0x7800, 0xb401, 0x5000, 0x9c01, 0x8801, 0x4400};
    uint32_t crc = 0xffff;
    for (uint32_t i = 0; i < count; i++) {
        crc ^= bytes[i];
        crc = (crc >> 4) ^ nibble[crc & 15u];
        crc = (crc >> 4) ^ nibble[crc & 15u];
    }
    return crc;
}

static uint32_t character_us(const rc_board *board) {
    return CHARACTER_BITS * 1000000u / board->config.aux_baud;
}

void rc_modbus_receive(rc_board *board, const uint8_t *bytes, uint32_t count) {
    rc_modbus *bus = &board->modbus;
    if (count == 0) {
        return;
    }
    bus->length = board->now_us - bus->received_us > FORGET_US ? 0 : bus->length;
    bus->burst_start = bus->unexamined && bus->length > 0 ? bus->burst_start : bus->length;
    bus->received_us = board->now_us;
    bus->unexamined = true;
    for (uint32_t i = 0; i < count; i++) {
        if (bus->length == sizeof bus->received) { /* a request is at most the newer half */
            for (bus->length = 0; bus->length < RC_MODBUS_BYTES; bus->length++) {
                bus->received[bus->length] = bus->received[bus->length + RC_MODBUS_BYTES];
            }
            bus->burst_start = bus->burst_start > RC_MODBUS_BYTES ? bus->burst_start - RC_MODBUS_BYTES : 0;
        }
        bus->received[bus->length++] = bytes[i];
    }
}

/* Whether the bytes received from `start` to just before `end` are a request to this unit. */
static bool is_request(const rc_board *board, uint32_t start, uint32_t end) {
    const rc_modbus *bus = &board->modbus;
    const uint8_t *frame = bus->received + start;
    uint32_t length = end - start, function = frame[1];
    if (frame[0] != board->config.modbus_unit && frame[0] != BROADCAST) {
        return false;
    }
    /* Where the function does not give the length, only a silence shows where the frame starts. */
    bool fits = function >= 1 && function <= WRITE_ONE ? length == 8
                : function == WRITE_COILS || function == WRITE_MANY
                    ? length > 8 && length == 9u + frame[6]
                    : function < EXCEPTION && (start == 0 || start == bus->burst_start);
    return fits && crc16(frame, length) == 0;
}

/* Fills in the reply after its unit and function, and gives its length so far. */
static rc_modbus_exception serve(rc_board *board, const uint8_t *request, uint8_t *reply, uint32_t *length) {
    uint32_t function = request[1];
    if (function != READ_HOLDING && function != READ_INPUT && function != WRITE_ONE &&
        function != WRITE_MANY) {
        return RC_MODBUS_ILLEGAL_FUNCTION;
    }
    uint32_t count = function == WRITE_ONE ? 1 : rc_registers_word(request + 4);
    if (count == 0 || count > MAX_READ || (function == WRITE_MANY && request[6] != 2 * count)) {
        return RC_MODBUS_ILLEGAL_VALUE;
    }
    const rc_register_range range = {rc_registers_word(request + 2), count};
    if (function <= READ_INPUT) {
        reply[2] = (uint8_t)(2 * count);
        *length = 3 + 2 * count;
        return rc_registers_read(board, function == READ_HOLDING, range, reply + 3);
    }
    for (*length = 2; *length < 6; ++*length) {
        reply[*length] = request[*length];
    }
    return rc_register_writes_do(board, range, request + (function == WRITE_ONE ? 4 : 7));
}

static void answer(rc_board *board, const uint8_t *request) {
    rc_modbus *bus = &board->modbus;
    uint32_t length = 0;
    rc_modbus_exception exception = serve(board, request, bus->reply, &length);
    bus->reply[0] = request[0];
    bus->reply[1] = (uint8_t)(request[1] | (exception ? EXCEPTION : 0));
    if (exception) {
        bus->reply[2] = (uint8_t)exception;
        length = 3;
    }
    uint32_t crc = crc16(bus->reply, length);
    bus->reply[length] = (uint8_t)crc;
    bus->reply[length + 1] = (uint8_t)(crc >> 8);
    bus->echo_due = request[0] != BROADCAST;
    bus->reply_length = bus->echo_due ? length + 2 : 0;
    bus->reply_taken = 0;
    bus->replied_us = board->now_us;
}

/* Drops the board's own reply from the front of what was received. The reply to
 * WRITE_ONE equals the request, so there only the timing, and how the link treated other replies, can tell.
 */
static void drop_echo(rc_board *board) {
    rc_modbus *bus = &board->modbus;
    uint32_t size = bus->reply_length;
    bool same = bus->echo_due && bus->length >= size;
    for (uint32_t i = 0; same && i < size; i++) {
        same = bus->received[i] == bus->reply[i];
    }
    if (same && bus->reply[1] == WRITE_ONE) {
        bool prompt = bus->received_us - bus->replied_us <= size * character_us(board) + ECHO_DELAY_US;
        same = bus->length >= size + MIN_FRAME || (prompt && !bus->never_echoes);
    }
    if (same) {
        bus->echo_due = bus->never_echoes = false;
        bus->length -= size;
        bus->burst_start = 0;
        for (uint32_t i = 0; i < bus->length; i++) {
            bus->received[i] = bus->received[i + size];
        }
    }
}

/* Where the request starts that ends what was received, or NULL. A driver that lets go of an unbiased line
 * may add a 00 or an FF after it. */
static const uint8_t *find_request(const rc_board *board) {
    const rc_modbus *bus = &board->modbus;
    for (uint32_t end = bus->length; end >= MIN_FRAME && bus->length - end <= MAX_STRAY_BYTES; end--) {
        for (uint32_t start = 0; start + MIN_FRAME <= end; start++) {
            if (is_request(board, start, end)) {
                return bus->received + start;
            }
        }
        if (bus->received[end - 1] != 0x00 && bus->received[end - 1] != 0xff) {
            break;
        }
    }
    return NULL;
}

/* 3.5 characters, or above 19,200 baud a fixed time, as the serial line standard says. */
static uint32_t silence_us(const rc_board *board) {
    return board->config.aux_baud > 19200 ? 1750 : character_us(board) * 7 / 2;
}

void rc_modbus_tick(rc_board *board) {
    rc_modbus *bus = &board->modbus;
    if (!bus->unexamined || board->now_us - bus->received_us < silence_us(board)) {
        return;
    }
    bus->unexamined = false;
    drop_echo(board);
    const uint8_t *request = find_request(board);
    if (request) {
        bus->never_echoes |= bus->echo_due;
        answer(board, request);
        bus->length = 0;
    }
}

uint32_t rc_modbus_transmit(rc_board *board, uint8_t *bytes, uint32_t room) {
    rc_modbus *bus = &board->modbus;
    uint32_t count = 0;
    while (count < room && bus->reply_taken < bus->reply_length) {
        bytes[count++] = bus->reply[bus->reply_taken++];
    }
    return count;
}
