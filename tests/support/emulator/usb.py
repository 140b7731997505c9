"""A USB host on the serial port of a firmware that has one."""

from rp2040py.usb.cdc import USBCDC


def attach_usb(chip, line, now):
    cdc, controller = USBCDC(chip.usb_ctrl), chip.usb_ctrl
    control_read = controller.on_endpoint_read
    waiting = []

    # A real host sends no packet until it has data. rp2040py's sends empty ones without pause.
    def offer():
        if waiting and line.to_board:
            endpoint, size = waiting.pop()
            packet = line.to_board[:size]
            del line.to_board[:size]
            controller.endpoint_read_done(endpoint, packet, 50)

    def read(endpoint, size):
        if endpoint == 0:
            control_read(endpoint, size)
        else:
            waiting[:] = [(endpoint, size)]
            offer()

    def heard(data):
        line.from_board += data
        line.on_bytes(bytes(data), now())

    controller.on_endpoint_read, cdc.on_serial_data, line.on_write = read, heard, offer
    return cdc
