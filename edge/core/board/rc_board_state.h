/* What a shell tells the board about itself, and the board's state, which the shell only allocates. */
#ifndef RC_BOARD_STATE_H
#define RC_BOARD_STATE_H

#include "rc_gauge.h"
#include "rc_store.h"

#define RC_PIN_GATE 1u    /* input: marks a pass; once it has been active, contact detection is off */
#define RC_PIN_INHIBIT 2u /* input: look for no passes */
#define RC_PIN_DRESSED 4u /* input: on becoming active, the wheel was dressed or the tool changed */
#define RC_INPUT_PINS 3u
#define RC_PIN_OK 1u    /* output: the current reading's verdict is ok */
#define RC_PIN_VALID 2u /* output: there is a current reading with an Ra */

#define RC_LINE_WRITER_BYTES 8192u /* a power of two */
#define RC_MODBUS_BYTES 256u

typedef enum { RC_PORT_CONSOLE, RC_PORT_AUX } rc_port;
typedef enum { RC_PARITY_NONE, RC_PARITY_EVEN, RC_PARITY_ODD } rc_parity;
typedef enum { RC_AUX_MODBUS, RC_AUX_DPRNT } rc_aux_protocol;

typedef struct {
    char board[16], frontend[16]; /* names, NUL-terminated */
    uint32_t rate, channels;
    uint32_t picovolts_per_count; /* nominal, at the converter's input */
    uint32_t boot_id;             /* different after every boot */
    uint32_t fastest_baud;        /* of the console; 0 where it has no baud rate, as on USB */
    const uint8_t *storage;       /* RC_STORAGE_BYTES, word-aligned and memory-mapped; erased is 0xff */
} rc_shell;

/* What `save` stores. This is its layout in storage. */
typedef struct {
    uint32_t version;
    char frontend[16]; /* a calibration holds only for the converter, and the gain, that it was made with */
    uint32_t picovolts_per_count;
    rc_calibration calibration;
    int32_t ra_min, ra_max;
    uint32_t aux_protocol, aux_baud, aux_parity, modbus_unit;
    char recipes[RC_RECIPE_BYTES]; /* each is "N NAME=VALUE..." and a NUL; an empty one ends them */
} rc_stored_config;

/* Lines on their way out. One that does not fit is dropped whole, which leaves a gap in the sequence. */
typedef struct {
    uint32_t taken, whole, end; /* running counts: handed to the shell, in whole lines, and written */
    uint32_t sequence;
    bool overflowed;
    uint8_t bytes[RC_LINE_WRITER_BYTES];
} rc_line_writer;

typedef struct {
    uint32_t length;
    bool damaged; /* it is too long, or had a control character */
    char text[RC_LINE_BYTES + 1];
} rc_line;

typedef struct {
    rc_line line;
    uint64_t heard_us;           /* when the last command with a CRC came */
    uint32_t done_crc;           /* of the last action done, so that a repeat of it is only answered */
    uint32_t owed_tag, owed_crc; /* of the command whose answer waits for storage */
    uint32_t baud, next_baud;    /* the next takes over when the outbox is empty */
} rc_console;

typedef struct {
    uint8_t heard[2 * RC_MODBUS_BYTES], reply[RC_MODBUS_BYTES];
    uint32_t length, burst; /* bytes heard, and where those after the last silence start */
    uint32_t reply_length, reply_taken;
    uint64_t heard_us, replied_us;
    bool fresh;    /* bytes have come since the last look for a frame */
    bool echo_due; /* no frame has come since the reply */
    bool never_echoes;
} rc_modbus;

typedef struct {
    bool on;
    uint32_t flags; /* faults since the last block */
    uint32_t count; /* samples in the block */
    uint64_t frame; /* the block's first */
    int16_t block[RC_BLOCK_BYTES / 2];
} rc_capture;

typedef struct {
    rc_reading reading;
    uint32_t calibration_id;
} rc_record;

typedef enum { RC_TASK_MEASURE, RC_TASK_SAVE, RC_TASK_UPLOAD } rc_task;

typedef struct {
    rc_shell shell;
    rc_task task;
    const rc_image *image; /* or NULL */
    rc_error refusal;      /* why the stored model is not in use */
    uint32_t recipe;       /* the last one chosen, or 0 */

    uint64_t frames, gauge_origin; /* since boot, lost ones too; and at the gauge's last restart */
    uint64_t last_good_frame;
    uint32_t settling_us; /* for this long, a fault is put down to storage having stalled the stream */
    uint32_t faults, good_frames;
    bool cut_short; /* a fault ended the last pass, and its cut may be going on */
    bool inhibit_command, inhibited;
    rc_control gate; /* RC_CONTROL_AUTOMATIC, _GATE_OPEN or _GATE_CLOSE */
    uint32_t pins, unsteady_pins, pin_changed_us[RC_INPUT_PINS];

    bool ticking;
    uint32_t clock_us; /* the shell's */
    uint64_t now_us, announced_us, reading_us;
    uint32_t announced;       /* what the last status line said */
    bool current;             /* the last final reading still describes the part */
    uint32_t played_channels; /* 0 while no recording plays */

    rc_gauge gauge;
    rc_gauge player; /* for recordings, which thus cannot touch the sensor's job, calibration or readings */
    rc_stored_config settings;
    rc_store store;
    rc_record history[RC_HISTORY]; /* final readings, by pass number */
    rc_line_writer outbox;
    rc_console console;
    rc_capture capture;
    rc_line dprnt;
    rc_modbus modbus;
} rc_board;

#endif
