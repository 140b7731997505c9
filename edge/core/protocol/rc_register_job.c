#include "rc_register_job.h"

#include "rc_float.h"
#include "rc_names.h"

uint32_t rc_register_write_word(const rc_register_write *write, uint32_t address) {
    bool written = rc_registers_covers(write->range, address);
    return written ? rc_registers_word(write->bytes + 2 * (address - write->range.first)) : 0;
}

uint32_t rc_register_write_long(const rc_register_write *write, uint32_t address) {
    uint32_t first = rc_register_write_word(write, address),
             second = rc_register_write_word(write, address + 1);
    return write->word_order == RC_LOW_WORD_FIRST ? second << 16 | first : first << 16 | second;
}

bool rc_register_job_text(const rc_register_write *write, uint32_t address, char *text) {
    bool ended = false;
    for (uint32_t i = 0; i < RC_MAX_PART_BYTES; i++) {
        uint8_t byte = (uint8_t)(rc_register_write_word(write, address + i / 2) >> (i % 2 ? 0 : 8));
        ended |= byte == 0;
        text[i] = ended ? '\0' : (char)byte;
    }
    text[rc_text_trim(rc_text_of(text)).end - text] = '\0'; /* PLCs pad with spaces */
    return rc_text_is_printable(text);
}

/* Only a limit that changes counts as named, since a PLC may write the same one on every scan. */
static void set_limit(rc_job_draft *draft, rc_name name, int32_t ra) {
    int32_t *limit = name == RC_NAME_RA_MIN ? &draft->job.ra_min : &draft->job.ra_max;
    if (ra != *limit) {
        *limit = ra;
        draft->named |= 1u << name;
        draft->microinches = false;
    }
}

static bool is_blank(uint32_t bits) {
    return bits == 0 || rc_float_is_nan(bits);
}

static bool take_float_limit(const rc_register_write *write, uint32_t address, rc_name name,
                             rc_job_draft *draft) {
    if (!rc_registers_covers(write->range, address)) {
        return true;
    }
    uint32_t bits = rc_register_write_long(write, address);
    int32_t ra = RC_NO_RA;
    bool good = is_blank(bits) || (rc_float_to_fixed(bits, RC_RA_DECIMALS, &ra) && ra > 0);
    set_limit(draft, name, ra);
    return good;
}

static bool take_float_parameter(const rc_image *image, rc_job *job, uint32_t nth, uint32_t bits) {
    int32_t index = rc_names_nth_parameter(image, nth);
    if (index < 0) { /* a PLC may write a longer block than the model needs */
        return is_blank(bits);
    }
    const rc_input *input = rc_image_input(image, (uint32_t)index);
    int32_t *value = &job->value[index];
    job->known &= ~(1u << index);
    if (rc_float_is_nan(bits)) {
        return true;
    }
    job->known |= 1u << index;
    if (input->levels > 0) { /* a whole number, from 1 */
        return rc_float_to_fixed(bits, 0, value) && rc_float_from_fixed(*value, 0) == bits && (*value)-- > 0;
    }
    /* With its words swapped, a round number is all but zero, which nobody means. */
    bool is_zero = bits << 1 == 0;
    return rc_float_to_fixed(bits, input->decimals, value) && (*value != 0 || is_zero);
}

bool rc_register_job_floats(const rc_board *board, const rc_register_write *write, rc_job_draft *draft) {
    bool good = take_float_limit(write, RC_HOLD_RA_MIN, RC_NAME_RA_MIN, draft) &&
                take_float_limit(write, RC_HOLD_RA_MAX, RC_NAME_RA_MAX, draft);
    for (uint32_t i = 0; good && i < RC_MAX_INPUTS; i++) {
        uint32_t address = RC_HOLD_PARAMETER + 2 * i;
        good = !rc_registers_covers(write->range, address) ||
               take_float_parameter(board->image, &draft->job, i + 1, rc_register_write_long(write, address));
    }
    return good;
}

/* `offset` counts registers from the start of the first bank. */
static bool take_scaled_parameter(const rc_image *image, rc_job *job, uint32_t offset, uint32_t word) {
    int32_t index = rc_names_nth_parameter(image, offset % RC_MAX_INPUTS + 1);
    if (index < 0) {
        return word == 0 || word == RC_SCALED_UNSET;
    }
    const rc_input *input = rc_image_input(image, (uint32_t)index);
    if (word == RC_SCALED_UNSET) {
        job->known &= ~(1u << index);
        return true;
    }
    if (input->levels > 0) { /* the number of a level is the same in every bank */
        return word > 0 && rc_job_set(job, image, (uint32_t)index, (int32_t)word - 1, 0);
    }
    int32_t digits = rc_registers_is_signed(input) ? (int16_t)word : (int32_t)word;
    return rc_job_set(job, image, (uint32_t)index, digits, (int32_t)(offset / RC_MAX_INPUTS));
}

bool rc_register_job_scaled(const rc_board *board, const rc_register_write *write, rc_job_draft *draft) {
    bool good = true;
    for (uint32_t address = write->range.first; good && rc_registers_covers(write->range, address);
         address++) {
        uint32_t word = rc_register_write_word(write, address);
        /* The banks show each value rounded in several ways. Writing them all back must not round the job. */
        bool unchanged = word == rc_registers_read_scaled(board, address);
        if (unchanged && (write->range.count > RC_MAX_INPUTS || address < RC_SCALED_PARAMETER_X1)) {
            continue;
        }
        if (address >= RC_SCALED_PARAMETER_X1) {
            good = take_scaled_parameter(board->image, &draft->job, address - RC_SCALED_PARAMETER_X1, word);
        } else if (address != RC_SCALED_CHECK_NM) {
            rc_name name = address == RC_SCALED_RA_MIN_NM ? RC_NAME_RA_MIN : RC_NAME_RA_MAX;
            set_limit(draft, name, word > 0 ? (int32_t)word * RC_RA_PER_NANOMETRE : RC_NO_RA);
        }
    }
    return good;
}
