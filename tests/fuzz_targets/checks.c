/* Stored checks: the input is a slot's content under a sound header, for the board's own model. */
#include <string.h>

#include "shell.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rc_checks checks = {0};
    memcpy(&checks, data, size < sizeof checks ? size : sizeof checks);
    shell_restore();
    shell_boot(FIXTURE_RATE);
    checks.model = board.image->id;
    shell_fill_slot(RC_CHECKS_OFFSET, &checks, sizeof checks);
    shell_boot(FIXTURE_RATE);
    shell_pass();
    shell_type("measured last 1.1\nmeasured 1 9\nmeasured 1 none\nnewtool\n");
    shell_wait(1000, 0);
    shell_check_alive();
    return 0;
}
