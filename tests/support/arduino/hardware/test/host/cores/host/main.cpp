// Usage: sketch MICROS_A_LOOP TIMER_STRETCH < frames. A stretch above 1 makes the timer run slow.
#include <cstdlib>

#include "Arduino.h"

SerialPort Serial;
static double now, nextTick, period, stretch;
static void (*onTick)();

uint32_t micros() {
    return (uint32_t)now;
}

int analogRead(int) {
    int16_t count;
    if (std::fread(&count, sizeof count, 1, stdin) != 1) {
        std::exit(0);
    }
    return count;
}

void IntervalTimer::begin(void (*handler)(), float micros) {
    onTick = handler;
    period = micros * stretch;
}

int main(int, char **arguments) {
    stretch = std::atof(arguments[2]);
    setup();
    for (;;) {
        for (now += std::atof(arguments[1]); onTick && nextTick <= now; nextTick += period) {
            onTick();
        }
        loop();
    }
}
