#include "rc_config.h"

#include "rc_crc.h"

typedef char
    rc_config_fit_their_slot[sizeof(rc_stored_config) <= RC_SETTINGS_SLOT_BYTES - RC_PAGE_BYTES ? 1 : -1];

static bool calibration_is_sound(const rc_calibration *calibration, uint32_t channels) {
    bool sound = calibration->channels == (int32_t)channels;
    for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
        sound &= calibration->channel[axis] >= -1 && calibration->channel[axis] < calibration->channels &&
                 calibration->scale[axis] != INT32_MIN;
    }
    return sound;
}

static bool aux_is_sound(uint32_t protocol, uint32_t baud, uint32_t parity, uint32_t unit) {
    return protocol <= RC_AUX_DPRNT && baud >= RC_SLOWEST_AUX_BAUD && baud <= RC_FASTEST_AUX_BAUD &&
           parity <= RC_PARITY_ODD && unit >= 1 && unit <= RC_LAST_MODBUS_UNIT;
}

static bool is_sound(const rc_stored_config *stored) {
    return stored->version == RC_SETTINGS_VERSION && stored->frontend[sizeof stored->frontend - 1] == '\0' &&
           stored->ra_min >= RC_NO_RA && stored->ra_max >= RC_NO_RA &&
           aux_is_sound(stored->aux_protocol, stored->aux_baud, stored->aux_parity, stored->modbus_unit) &&
           stored->recipes[RC_RECIPE_BYTES - 2] == '\0' && stored->recipes[RC_RECIPE_BYTES - 1] == '\0';
}

void rc_config_load(rc_stored_config *settings, const rc_store *store, const rc_shell *shell) {
    const rc_slot_header *slot = rc_store_newest(store, RC_SETTINGS_OFFSET, RC_SETTINGS_SLOT_BYTES);
    if (slot && slot->size == sizeof *settings && is_sound(rc_store_content(slot))) {
        *settings = *(const rc_stored_config *)rc_store_content(slot);
    } else {
        settings->version = RC_SETTINGS_VERSION;
        settings->ra_min = settings->ra_max = RC_NO_RA;
        settings->aux_protocol = RC_AUX_MODBUS;
        settings->aux_baud = 19200; /* with even parity, the default of the Modbus serial line standard */
        settings->aux_parity = RC_PARITY_EVEN;
        settings->modbus_unit = 1;
    }
    if (!calibration_is_sound(&settings->calibration, shell->channels) ||
        !rc_text_equals(rc_text_of(settings->frontend), shell->frontend) ||
        settings->picovolts_per_count != shell->picovolts_per_count) {
        settings->calibration.channels = (int32_t)shell->channels;
        for (int32_t axis = 0; axis < RC_AXIS_COUNT; axis++) {
            settings->calibration.channel[axis] = axis < settings->calibration.channels ? axis : -1;
            settings->calibration.scale[axis] = 0;
        }
    }
    for (uint32_t i = 0; i < sizeof settings->frontend; i++) {
        settings->frontend[i] = shell->frontend[i];
    }
    settings->picovolts_per_count = shell->picovolts_per_count;
}

bool rc_config_parse_calibration(rc_text text, uint32_t channels, rc_calibration *calibration) {
    *calibration = (rc_calibration){(int32_t)channels, {-1, -1, -1}, {0, 0, 0}};
    do {
        rc_text name, value;
        uint32_t channel;
        int32_t axis = rc_text_pair(&text, &name, &value) ? rc_text_find(name, RC_AXIS_WORDS) : -1;
        if (axis < 0 || calibration->channel[axis] >= 0 ||
            !rc_text_count(rc_text_until(&value, ':'), 1, channels, &channel) ||
            !rc_text_number(&value, RC_SCALE_DECIMALS, &calibration->scale[axis]) ||
            rc_text_size(value) > 0) {
            return false;
        }
        calibration->channel[axis] = (int32_t)channel - 1;
    } while (rc_text_size(text) > 0);
    return true;
}

uint32_t rc_config_calibration_id(const rc_calibration *calibration) {
    const int32_t *scale = calibration->scale;
    uint32_t crc = rc_crc32(0, calibration, sizeof *calibration);
    return scale[0] || scale[1] || scale[2] ? crc + (crc == 0) : 0;
}

bool rc_config_parse_aux(rc_stored_config *settings, rc_text text) {
    uint32_t protocol = (uint32_t)rc_text_find(rc_text_word(&text), RC_AUX_WORDS), baud, unit = 1;
    bool read = rc_text_count(rc_text_word(&text), 0, UINT32_MAX, &baud);
    uint32_t parity = (uint32_t)rc_text_find(rc_text_word(&text), RC_PARITY_WORDS);
    read &= rc_text_size(text) == 0 || rc_text_count(text, 0, UINT32_MAX, &unit);
    if (!read || !aux_is_sound(protocol, baud, parity, unit)) {
        return false;
    }
    settings->aux_protocol = protocol;
    settings->aux_baud = baud;
    settings->aux_parity = parity;
    settings->modbus_unit = unit;
    return true;
}

/* Takes the number off the front of a recipe. */
static uint32_t take_number(rc_text *recipe) {
    uint32_t number;
    return rc_text_count(rc_text_word(recipe), 1, RC_LAST_RECIPE, &number) ? number : 0;
}

uint32_t rc_config_find_recipe(const rc_stored_config *settings, uint32_t least, rc_text *pairs) {
    uint32_t found = 0;
    for (const char *next = settings->recipes; *next != '\0';) {
        rc_text recipe = rc_text_of(next);
        next = recipe.end + 1;
        uint32_t number = take_number(&recipe);
        if (number > 0 && number >= least && (found == 0 || number < found)) {
            found = number;
            *pairs = recipe;
        }
    }
    return found;
}

/* Packs the recipes other than `number` at the front if asked to, and returns how many bytes they take. */
static uint32_t pack_others(rc_stored_config *settings, uint32_t number, bool move) {
    uint32_t used = 0;
    for (const char *next = settings->recipes; *next != '\0';) {
        rc_text recipe = rc_text_of(next), rest = recipe;
        next = recipe.end + 1;
        for (bool kept = take_number(&rest) != number; kept && recipe.at < next; recipe.at++, used++) {
            settings->recipes[used] = move ? *recipe.at : settings->recipes[used];
        }
    }
    return used;
}

bool rc_config_put_recipe(rc_stored_config *settings, uint32_t number, rc_text text) {
    rc_text pairs = text;
    rc_text_word(&pairs);
    text.end = rc_text_size(pairs) > 0 ? text.end : text.at;
    if (rc_text_size(text) > 0 &&
        pack_others(settings, number, false) + rc_text_size(text) > RC_RECIPE_BYTES - 2) {
        return false;
    }
    for (uint32_t i = pack_others(settings, number, true); i < RC_RECIPE_BYTES; i++) {
        settings->recipes[i] = text.at < text.end ? *text.at++ : '\0';
    }
    return true;
}
