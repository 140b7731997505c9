/* Stored settings: the input is a slot's content under a sound header, and then a slot as it stands. */
#include <string.h>

#include "shell.h"

static void use(bool grind) {
    shell_boot(FIXTURE_RATE);
    shell_type(
        "job\nrecipes\nrecipes 2\nset recipe=1\nset recipe=2\nrecipe 1\nrecipe 2 depth_um=20\nrecipes 3\n"
        "recipe PN-4711 depth_um=20\nrecipe new depth_um=20\nstart depth_um=20\n");
    if (grind) {
        shell_type("gate open\n");
        shell_frames(1, 4000, 300);
        shell_type("gate close\n");
    }
    shell_check_alive();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rc_stored_config settings = {0};
    memcpy(&settings, data, size < sizeof settings ? size : sizeof settings);
    shell_restore();
    size_t stored = settings.version == 1 ? offsetof(rc_stored_config, word_order) : sizeof settings;
    shell_fill_slot(RC_SETTINGS_OFFSET, &settings, (uint32_t)stored);
    use(true);

    rc_board_new_stream(&board, &board.config.calibration);
    shell_type("save\n");
    settings = board.config;
    shell_boot(FIXTURE_RATE);
    assert(memcmp(&settings, &board.config, sizeof settings) == 0);

    memcpy(storage + RC_SETTINGS_OFFSET, data, size < RC_MODELS_OFFSET ? size : RC_MODELS_OFFSET);
    use(false);
    return 0;
}
