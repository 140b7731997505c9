#include "rp_io.h"

#include "rp_chip.h"

#define BATCH_FRAMES 32

void rp_io_describe(const rp_io_setup *setup, rc_shell *shell) {
    static const struct {
        char name[sizeof shell->frontend];
        uint32_t channels, picovolts;
    } facts[RP_FRONTEND_COUNT] = {RP_FRONTEND_FACTS};
    const uint32_t frontend = setup->sampler.frontend;
    for (uint32_t i = 0; i < sizeof shell->frontend; i++) {
        shell->frontend[i] = facts[frontend].name[i];
    }
    shell->rate = setup->sampler.rate;
    shell->channels = facts[frontend].channels;
    shell->picovolts_per_count = facts[frontend].picovolts;
}

static void clear_outputs(void) {
    rp_pin_output(RP_PIN_VERDICT_OK, false);
    rp_pin_output(RP_PIN_READING_VALID, false);
}

void rp_io_start(rp_io *io, const rp_io_setup *setup, const rc_board *board) {
    rp_rs485_open(&io->rs485, setup->sampler.sys_hz, setup->rs485_dma);
    rp_uart_open(&io->aux, board, RC_PORT_AUX, setup->sampler.peri_hz, setup->aux_dma, &io->rs485);
    clear_outputs();
    rp_pin_mux(RP_PIN_GATE, RP_MUX_SIO, RP_PAD_PULL_UP);
    rp_pin_mux(RP_PIN_INHIBIT, RP_MUX_SIO, RP_PAD_PULL_UP);
    rp_pin_mux(RP_PIN_DRESSED, RP_MUX_SIO, RP_PAD_PULL_UP);
    rp_sampler_start(&io->sampler, &setup->sampler);
    rp_wait(20); /* the pull-ups lift the inputs, which were pulled down, that is, active */
}

static void drain(rp_sampler *sampler, rc_board *board) {
    int16_t frames[BATCH_FRAMES * RC_MAX_CHANNELS];
    uint32_t count;
    do {
        rp_gap gap;
        count = rp_sampler_read(sampler, frames, BATCH_FRAMES, &gap);
        if (gap.flags) {
            rc_board_fault(board, gap.flags, gap.lost);
        }
        rc_board_push(board, frames, count);
    } while (count == BATCH_FRAMES);
}

static uint32_t active_inputs(void) {
    const uint32_t low = ~rp_pin_levels();
    return (low >> RP_PIN_GATE & 1) * RC_PIN_GATE | (low >> RP_PIN_INHIBIT & 1) * RC_PIN_INHIBIT |
           (low >> RP_PIN_DRESSED & 1) * RC_PIN_DRESSED;
}

void rp_io_serve(rp_io *io, rc_board *board) {
    drain(&io->sampler, board);
    rc_board_tick(board, rp_micros(), active_inputs());
    const uint32_t outputs = rc_board_pins(board);
    rp_pin_write(RP_PIN_VERDICT_OK, outputs & RC_PIN_OK);
    rp_pin_write(RP_PIN_READING_VALID, outputs & RC_PIN_VALID);
    rp_uart_serve(&io->aux, board);
}

void rp_io_stop(rp_io *io) {
    rp_sampler_stop(&io->sampler);
    rp_uart_close(&io->aux);
    rp_rs485_close(&io->rs485);
    clear_outputs();
}
