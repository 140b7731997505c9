#include "rc_registers.h"

#include "rc_config.h"
#include "rc_float.h"
#include "rc_job_parser.h"
#include "rc_supervisor.h"

#define NONE 0xffffu
#define PART_WORDS (RC_MAX_PART_BYTES / 2u)
enum { GATE_AUTOMATIC, GATE_OPEN, GATE_CLOSED };

/* The registers that a request is about. Values outside it are neither worked out nor stored. */
typedef struct {
    uint32_t first, count;
} window;

static bool covers(window span, uint32_t address) {
    return address - span.first < span.count;
}

static bool touches(window span, uint32_t address, uint32_t words) {
    return address < span.first + span.count && address + words > span.first;
}

typedef struct {
    window span;
    uint8_t *bytes;
} output;

static void put(const output *out, uint32_t address, uint32_t word) {
    if (covers(out->span, address)) {
        out->bytes[2 * (address - out->span.first)] = (uint8_t)(word >> 8);
        out->bytes[2 * (address - out->span.first) + 1] = (uint8_t)word;
    }
}

static void put_long(const output *out, uint32_t address, uint32_t value) {
    put(out, address, value >> 16);
    put(out, address + 1, value);
}

static void put_float(const output *out, uint32_t address, bool known, int32_t value, int32_t decimals) {
    if (touches(out->span, address, 2)) {
        put_long(out, address, known ? rc_float_from_fixed(value, decimals) : RC_FLOAT_NAN);
    }
}

static void put_ra(const output *out, uint32_t address, int32_t ra) {
    put_float(out, address, ra != RC_NO_RA, ra, RC_RA_DECIMALS);
}

static uint32_t at_most_none(uint64_t value) {
    return value < NONE ? (uint32_t)value : NONE;
}

static uint32_t nanometres(int32_t ra) {
    return ra < 0 ? NONE : ra < 100 ? 1 : at_most_none(((uint32_t)ra + 50) / 100);
}

/* `job` may be NULL. Returns how many parameters the model has. */
static uint32_t put_job(const output *out, const rc_image *image, const rc_job *job, uint32_t part,
                        uint32_t parameter) {
    rc_text text = rc_text_of(job ? job->part : "");
    for (uint32_t i = 0; i < PART_WORDS; i++) {
        uint32_t high = text.at < text.end ? (uint8_t)*text.at++ : 0;
        put(out, part + i, high << 8 | (text.at < text.end ? (uint8_t)*text.at++ : 0));
    }
    uint32_t count = 0;
    for (uint32_t i = 0; image && i < image->inputs; i++) {
        const rc_input *input = rc_image_input(image, i);
        if (rc_job_parser_is_settable(input)) {
            bool known = job && (job->known >> i & 1u), level = input->levels > 0;
            put_float(out, parameter + 2 * count++, known, known ? job->value[i] + level : 0,
                      level ? 0 : input->decimals);
        }
    }
    for (uint32_t i = count; i < RC_MAX_INPUTS; i++) {
        put_long(out, parameter + 2 * i, RC_FLOAT_NAN);
    }
    return count;
}

static void put_estimate(const output *out, const rc_reading *current) {
    static const uint8_t decimals[RC_FEATURE_COUNT] = RC_FEATURE_DECIMALS;
    rc_estimate estimate = current ? current->estimate : (rc_estimate){RC_NO_RA, RC_NO_RA, RC_NO_RA, 0};
    put(out, RC_IN_VALID, estimate.ra != RC_NO_RA);
    put(out, RC_IN_RA_NM, nanometres(estimate.ra));
    put(out, RC_IN_LOW_NM, nanometres(estimate.low));
    put(out, RC_IN_HIGH_NM, nanometres(estimate.high));
    put(out, RC_IN_VERDICT, current ? current->verdict : RC_VERDICT_NONE);
    put_ra(out, RC_IN_RA_UM, estimate.ra);
    put_ra(out, RC_IN_LOW_UM, estimate.low);
    put_ra(out, RC_IN_HIGH_UM, estimate.high);
    for (uint32_t i = 0; i < RC_FEATURE_COUNT; i++) {
        bool known = current && (current->pass.measured >> i & 1u);
        put_float(out, RC_IN_FEATURE + 2 * i, known, known ? current->pass.feature[i] : 0, decimals[i]);
    }
}

static void put_inputs(const output *out, const rc_board *board) {
    const rc_record *last = rc_supervisor_record(board, board->gauge.passes);
    put_estimate(out, rc_supervisor_current(board));
    put(out, RC_IN_STATE, rc_supervisor_state(board));
    put(out, RC_IN_HEARTBEAT, (uint32_t)(board->now_us / 100000u));
    put(out, RC_IN_AGE_S, last ? at_most_none((board->now_us - board->reading_us) / 1000000u) : NONE);
    put_long(out, RC_IN_PASS, board->gauge.passes);
    put_long(out, RC_IN_FLAGS, board->faults | (last ? last->reading.estimate.flags : 0));
    put_long(out, RC_IN_SINCE_DRESSING, last ? last->reading.since_dressing : 0);
    put_long(out, RC_IN_MODEL, board->image ? board->image->id : 0);
    put_long(out, RC_IN_CALIBRATION, rc_config_calibration_id(&board->settings.calibration));
    put_long(out, RC_IN_BOOT, board->shell.boot_id);
    put(out, RC_IN_MAP_VERSION, RC_MAP_VERSION);
    put(out, RC_IN_PARAMETER_COUNT,
        put_job(out, board->image, last ? &last->reading.job : NULL, RC_IN_PART, RC_IN_PARAMETER));
}

static void put_holdings(const output *out, const rc_board *board) {
    put(out, RC_HOLD_DRESSED, 0);
    put(out, RC_HOLD_TARE, 0);
    put(out, RC_HOLD_INHIBIT, board->inhibit_command);
    put(out, RC_HOLD_GATE,
        board->gate == RC_CONTROL_GATE_OPEN    ? GATE_OPEN
        : board->gate == RC_CONTROL_GATE_CLOSE ? GATE_CLOSED
                                               : GATE_AUTOMATIC);
    put(out, RC_HOLD_SINCE_DRESSING, at_most_none(board->gauge.since_dressing));
    put(out, RC_HOLD_RECIPE, board->recipe);
    put_ra(out, RC_HOLD_RA_MIN, board->gauge.job.ra_min);
    put_ra(out, RC_HOLD_RA_MAX, board->gauge.job.ra_max);
    put_job(out, board->image, &board->gauge.job, RC_HOLD_PART, RC_HOLD_PARAMETER);
}

rc_modbus_exception rc_registers_read(const rc_board *board, bool holding, uint32_t first, uint32_t count,
                                      uint8_t *bytes) {
    output out = {{first, count}, bytes};
    if (first + count > (holding ? RC_HOLD_COUNT : RC_IN_COUNT)) {
        return RC_MODBUS_ILLEGAL_ADDRESS;
    }
    if (holding) {
        put_holdings(&out, board);
    } else {
        put_inputs(&out, board);
    }
    return RC_MODBUS_DONE;
}

typedef struct {
    window span;
    const uint8_t *bytes;
} input;

/* 0 for a register that is not being written. */
static uint32_t get(const input *in, uint32_t address) {
    return covers(in->span, address) ? rc_registers_word(in->bytes + 2 * (address - in->span.first)) : 0;
}

static uint32_t get_long(const input *in, uint32_t address) {
    return get(in, address) << 16 | get(in, address + 1);
}

static bool take_limit(const input *in, uint32_t address, int32_t *limit) {
    uint32_t bits = get_long(in, address);
    if (!covers(in->span, address)) {
        return true;
    }
    *limit = RC_NO_RA;
    return bits == 0 || rc_float_is_nan(bits) ||
           (rc_float_to_fixed(bits, RC_RA_DECIMALS, limit) && *limit > 0);
}

/* The text ends where the write does. */
static bool take_part(const input *in, char *part) {
    bool ended = false;
    for (uint32_t i = 0; i < RC_MAX_PART_BYTES && covers(in->span, RC_HOLD_PART); i++) {
        uint8_t byte = (uint8_t)(get(in, RC_HOLD_PART + i / 2) >> (i % 2 ? 0 : 8));
        ended |= byte == 0;
        part[i] = ended ? '\0' : (char)byte;
    }
    part[rc_text_trim(rc_text_of(part)).end - part] = '\0'; /* PLCs pad with spaces */
    return rc_text_is_printable(part);
}

static bool take_parameter(const rc_image *image, rc_job *job, uint32_t nth, uint32_t bits) {
    int32_t index = rc_job_parser_parameter(image, nth);
    if (index < 0) { /* a PLC may write a longer block than the model needs */
        return bits == 0 || rc_float_is_nan(bits);
    }
    const rc_input *parameter = rc_image_input(image, (uint32_t)index);
    int32_t *value = &job->value[index];
    job->known &= ~(1u << index);
    if (rc_float_is_nan(bits)) {
        return true;
    }
    job->known |= 1u << index;
    if (parameter->levels == 0) {
        return rc_float_to_fixed(bits, parameter->decimals, value);
    }
    return rc_float_to_fixed(bits, 0, value) && rc_float_from_fixed(*value, 0) == bits && (*value)-- > 0;
}

static bool take_job(rc_board *board, const input *in) {
    rc_job_draft order = {
        board->gauge.job, covers(in->span, RC_HOLD_RECIPE) ? 0 : board->recipe, {NULL, NULL}};
    uint32_t recipe = get(in, RC_HOLD_RECIPE);
    bool good = board->image && take_part(in, order.job.part) &&
                take_limit(in, RC_HOLD_RA_MIN, &order.job.ra_min) &&
                take_limit(in, RC_HOLD_RA_MAX, &order.job.ra_max);
    for (uint32_t i = 0; good && recipe == 0 && i < RC_MAX_INPUTS; i++) {
        uint32_t address = RC_HOLD_PARAMETER + 2 * i;
        good = !covers(in->span, address) ||
               take_parameter(board->image, &order.job, i + 1, get_long(in, address));
    }
    if (!good || (recipe != 0 && rc_job_parser_choose_recipe(board, &order, recipe)) ||
        rc_job_parser_check(board, &order)) {
        return false;
    }
    board->gauge.job = order.job;
    board->recipe = order.recipe;
    return true;
}

static void take_signals(rc_board *board, const input *in) {
    uint32_t gate = get(in, RC_HOLD_GATE);
    if (get(in, RC_HOLD_DRESSED) || covers(in->span, RC_HOLD_SINCE_DRESSING)) {
        rc_supervisor_dressed(board, get(in, RC_HOLD_DRESSED) ? 0 : get(in, RC_HOLD_SINCE_DRESSING));
    }
    if (get(in, RC_HOLD_TARE)) {
        rc_supervisor_control(board, RC_CONTROL_TARE);
    }
    if (covers(in->span, RC_HOLD_INHIBIT)) {
        board->inhibit_command = get(in, RC_HOLD_INHIBIT);
        rc_supervisor_follow_inhibit(board);
    }
    if (covers(in->span, RC_HOLD_GATE)) {
        rc_supervisor_gate(board, gate == GATE_OPEN     ? RC_CONTROL_GATE_OPEN
                                  : gate == GATE_CLOSED ? RC_CONTROL_GATE_CLOSE
                                                        : RC_CONTROL_AUTOMATIC);
    }
}

static bool splits_a_float(uint32_t edge) {
    return edge > RC_HOLD_RA_MIN && (edge - RC_HOLD_RA_MIN) % 2 != 0;
}

rc_modbus_exception rc_registers_write(rc_board *board, uint32_t first, uint32_t count,
                                       const uint8_t *bytes) {
    input in = {{first, count}, bytes};
    bool splits_the_part = first > RC_HOLD_PART && first < RC_HOLD_PART + PART_WORDS;
    if (first + count > RC_HOLD_COUNT || splits_a_float(first) || splits_a_float(first + count) ||
        splits_the_part) {
        return RC_MODBUS_ILLEGAL_ADDRESS;
    }
    if ((get(&in, RC_HOLD_DRESSED) | get(&in, RC_HOLD_TARE) | get(&in, RC_HOLD_INHIBIT)) > 1 ||
        get(&in, RC_HOLD_GATE) > GATE_CLOSED || (first + count > RC_HOLD_RECIPE && !take_job(board, &in))) {
        return RC_MODBUS_ILLEGAL_VALUE;
    }
    take_signals(board, &in);
    return RC_MODBUS_DONE;
}
