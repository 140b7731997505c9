#include "rc_job_parser.h"

#include "rc_config.h"

#define UNSET "?"
#define OWN_NAMES "ra_min ra_max part recipe"
enum { RA_MIN, RA_MAX, PART, RECIPE, MODEL };

int32_t rc_job_parser_parameter(const rc_image *image, uint32_t nth) {
    for (uint32_t i = 0; i < image->inputs && nth > 0; i++) {
        if (rc_job_parser_is_settable(rc_image_input(image, i)) && --nth == 0) {
            return (int32_t)i;
        }
    }
    return -1;
}

static char next_significant(rc_text *text) {
    while (text->at < text->end) {
        char c = rc_text_lower(*text->at++);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (uint8_t)c > 0x7f) {
            return c;
        }
    }
    return '\0';
}

/* A CNC prints capitals and has no underscore, so "WHEEL SPEED RPM" must find wheel_speed_rpm. */
static bool resembles(rc_text text, rc_text name) {
    for (;;) {
        char c = next_significant(&text);
        if (c != next_significant(&name)) {
            return false;
        }
        if (c == '\0') {
            return true;
        }
    }
}

static int32_t find_own_name(rc_text name) {
    for (int32_t own = RA_MIN; own < MODEL; own++) {
        if (resembles(name, rc_text_nth(OWN_NAMES, (uint32_t)own))) {
            return own;
        }
    }
    return rc_text_equals(name, "@model") ? MODEL : -1;
}

static int32_t find_by_number(const rc_image *image, rc_text digits) {
    uint32_t nth;
    return rc_text_count(digits, 1, RC_MAX_INPUTS, &nth) ? rc_job_parser_parameter(image, nth) : -1;
}

/* By "@N"; or by its exact name, the only name that it resembles, or "PN", in that order. */
static int32_t find_parameter(const rc_image *image, rc_text escaped) {
    char buffer[RC_MAX_NAME_BYTES + 1];
    if (rc_text_skip(&escaped, '@')) {
        return find_by_number(image, escaped);
    }
    if (!rc_text_unescape(escaped, buffer, sizeof buffer)) {
        return -1;
    }
    rc_text name = rc_text_of(buffer);
    int32_t found = -1, alike = 0;
    for (uint32_t i = 0; i < image->inputs; i++) {
        const char *known = rc_image_name(image, i);
        if (rc_job_parser_is_settable(rc_image_input(image, i)) && resembles(name, rc_text_of(known))) {
            if (rc_text_equals(name, known)) {
                return (int32_t)i;
            }
            found = ++alike == 1 ? (int32_t)i : -1;
        }
    }
    bool numbered = alike == 0 && (rc_text_skip(&name, 'P') || rc_text_skip(&name, 'p'));
    return numbered ? find_by_number(image, name) : found;
}

/* By "@N"; or by its exact text, or the only one that differs just in case. */
static int32_t find_level(const rc_image *image, uint32_t index, rc_text escaped, rc_text text) {
    uint32_t levels = rc_image_input(image, index)->levels, nth, alike = 0;
    int32_t found = -1;
    if (rc_text_skip(&escaped, '@')) {
        return rc_text_count(escaped, 1, levels, &nth) ? (int32_t)nth - 1 : -1;
    }
    for (uint32_t level = 0; level < levels; level++) {
        const char *known = rc_image_level(image, index, level);
        if (rc_text_equals(text, known)) {
            return (int32_t)level;
        }
        if (rc_text_equals_any_case(text, rc_text_of(known))) {
            found = ++alike == 1 ? (int32_t)level : -1;
        }
    }
    return found;
}

static rc_error read_parameter(const rc_image *image, rc_job *job, rc_text name, rc_text escaped,
                               rc_text text) {
    int32_t found = find_parameter(image, name);
    if (found < 0) {
        return RC_ERROR_UNKNOWN_NAME;
    }
    uint32_t index = (uint32_t)found;
    const rc_input *input = rc_image_input(image, index);
    if (rc_text_equals(escaped, UNSET)) {
        job->known &= ~(1u << index);
        return RC_ERROR_NONE;
    }
    job->known |= 1u << index;
    if (input->levels > 0) {
        job->value[index] = find_level(image, index, escaped, text);
        return job->value[index] < 0 ? RC_ERROR_UNKNOWN_LEVEL : RC_ERROR_NONE;
    }
    bool read = rc_text_number(&text, input->decimals, &job->value[index]);
    bool plain = rc_text_size(text) == 0 || rc_text_equals(rc_text_trim(text), rc_image_unit(image, index));
    return read && plain ? RC_ERROR_NONE : RC_ERROR_BAD_NUMBER;
}

static rc_error read_limit(rc_text text, int32_t *limit) {
    if (rc_text_equals(text, UNSET)) {
        *limit = RC_NO_RA;
        return RC_ERROR_NONE;
    }
    if (!rc_text_number(&text, RC_RA_DECIMALS, limit)) {
        return RC_ERROR_BAD_NUMBER;
    }
    /* With u, the micro sign or the Greek mu. */
    int32_t unit = rc_text_find(rc_text_trim(text), "um \302\265m \316\274m uin \302\265in \316\274in");
    if (*limit < 0 || (unit < 0 && rc_text_size(text) > 0)) {
        return *limit < 0 ? RC_ERROR_LIMIT_IMPLAUSIBLE : RC_ERROR_BAD_NUMBER;
    }
    *limit = unit >= 3 ? (int32_t)(((uint64_t)*limit * 254 + 5000) / 10000) : *limit;
    return RC_ERROR_NONE;
}

static rc_error read_pair(const rc_board *board, rc_job *job, rc_text name, rc_text value) {
    char buffer[RC_MAX_NAME_BYTES + 1];
    int32_t own = find_own_name(name);
    uint32_t id;
    if (own == PART) {
        value.end = rc_text_equals(value, UNSET) ? value.at : value.end;
        return rc_text_unescape(value, job->part, sizeof job->part) ? RC_ERROR_NONE : RC_ERROR_BAD_TEXT;
    }
    if (own == MODEL) {
        return rc_text_hex(value, &id) && id == board->image->id ? RC_ERROR_NONE : RC_ERROR_MODEL_CHANGED;
    }
    if (!rc_text_unescape(value, buffer, sizeof buffer)) {
        return RC_ERROR_BAD_TEXT;
    }
    if (own == RA_MIN || own == RA_MAX) {
        return read_limit(rc_text_of(buffer), own == RA_MIN ? &job->ra_min : &job->ra_max);
    }
    return read_parameter(board->image, job, name, value, rc_text_of(buffer));
}

/* Reads all but a choice of recipe, which only a recipe may not hold. */
static rc_error read_pairs(const rc_board *board, rc_job_draft *order, rc_text pairs, bool of_recipe) {
    rc_error error = RC_ERROR_NONE;
    while (!error && rc_text_size(pairs) > 0) {
        rc_text value;
        if (!rc_text_pair(&pairs, &order->culprit, &value)) {
            return RC_ERROR_BAD_ARGUMENT;
        }
        if (find_own_name(order->culprit) != RECIPE) {
            error = read_pair(board, &order->job, order->culprit, value);
        } else if (of_recipe) {
            error = RC_ERROR_BAD_ARGUMENT;
        }
    }
    return error;
}

static rc_error read_recipe(const rc_board *board, rc_job_draft *order, rc_text pairs) {
    order->job.known = 0;
    order->job.ra_min = order->job.ra_max = RC_NO_RA;
    return read_pairs(board, order, pairs, true);
}

rc_error rc_job_parser_choose_recipe(const rc_board *board, rc_job_draft *order, uint32_t number) {
    rc_text pairs;
    if (number == 0 || rc_config_find_recipe(&board->settings, number, &pairs) != number) {
        return RC_ERROR_UNKNOWN_RECIPE;
    }
    order->recipe = number;
    return read_recipe(board, order, pairs);
}

static rc_error conclude(const rc_board *board, rc_job_draft *order, rc_error error) {
    order->culprit.end = error ? order->culprit.end : order->culprit.at;
    return error ? error : rc_job_parser_check(board, order);
}

rc_error rc_job_parser_try_recipe(const rc_board *board, rc_job_draft *order, rc_text pairs) {
    return conclude(board, order, read_recipe(board, order, pairs));
}

rc_error rc_job_parser_read(const rc_board *board, rc_job_draft *order, rc_text pairs) {
    /* The recipe goes first, wherever it is named, so that the other pairs amend it. */
    rc_error error = RC_ERROR_NONE;
    for (rc_text rest = pairs, value; !error && rc_text_pair(&rest, &order->culprit, &value);) {
        uint32_t number;
        if (find_own_name(order->culprit) == RECIPE) {
            bool read = rc_text_count(value, 1, RC_LAST_RECIPE, &number);
            error = rc_job_parser_choose_recipe(board, order, read ? number : 0);
        }
    }
    return conclude(board, order, error ? error : read_pairs(board, order, pairs, false));
}

rc_error rc_job_parser_check(const rc_board *board, const rc_job_draft *order) {
    rc_status status = rc_job_check(&order->job, board->image);
    return status == RC_OK               ? RC_ERROR_NONE
           : status == RC_LIMITS_CROSSED ? RC_ERROR_LIMITS_CROSSED
           : status == RC_UNKNOWN_LEVEL  ? RC_ERROR_UNKNOWN_LEVEL
                                         : RC_ERROR_LIMIT_IMPLAUSIBLE;
}
