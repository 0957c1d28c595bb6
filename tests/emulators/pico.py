"""The product's emulated Pico, with the instruments that reach into rp2040py."""

from rp2040py.peripherals import ssi

from receptron.devices.simulated.emulator import EmulatedPico
from receptron.image.uf2 import FLASH_ADDRESS

from .instruments import Instruments

_WRITES = (ssi.CMD_SECTOR_ERASE, ssi.CMD_BLOCK_ERASE, ssi.CMD_PAGE_PROGRAM)


class InstrumentedPico(EmulatedPico, Instruments):
    def __init__(self, files=None, image=None, disk=b""):
        super().__init__(files, image, disk)
        self._convert = self.mcu.adc.on_adc_read
        self._after_flash_write = None
        chip, apply_command = self.mcu.ssi, self.mcu.ssi._apply_command

        def apply_and_tell():
            writes = chip._tx_buffer and chip._tx_buffer[0] in _WRITES
            apply_command()
            if writes and self._after_flash_write:
                self._after_flash_write()

        chip._apply_command = apply_and_tell

    def read_word(self, address):
        return self.mcu.read_uint32(address) & 0xFFFFFFFF

    def write_word(self, address, value):
        self.mcu.write_uint32(address, value)

    def on_conversion(self, action):
        self.mcu.adc.on_adc_read = lambda channel: (action(channel), self._convert(channel))
        return lambda: setattr(self.mcu.adc, "on_adc_read", self._convert)

    def on_flash_write(self, action):
        self._after_flash_write = action
        return lambda: setattr(self, "_after_flash_write", None)

    def slow_flash(self, erase_ms=45, page_ms=0.7):
        chip, waits_ms = self.mcu.ssi, []
        apply_command, shift_byte = chip._apply_command, chip._shift_byte
        durations_ms = {ssi.CMD_SECTOR_ERASE: erase_ms, ssi.CMD_PAGE_PROGRAM: page_ms}

        def apply_slowly():
            waits_ms.append(durations_ms.get(chip._tx_buffer[0], 0) if chip._tx_buffer else 0)
            apply_command()

        def shift_slowly(byte):
            # The processor only polls meanwhile, so let the time pass without it.
            while waits_ms:
                self.skip(waits_ms.pop())
            return shift_byte(byte)

        chip._apply_command, chip._shift_byte = apply_slowly, shift_slowly

    def _wire_i2c(self, connect, write, read):
        bus = self.mcu.i2c[0]
        bus.on_connect = lambda address, mode: bus.complete_connect(connect(address, bool(mode)))
        bus.on_write_byte = lambda byte: (write(byte), bus.complete_write(True))
        bus.on_read_byte = lambda _: bus.complete_read(read())

    def _wire_spi(self, exchange):
        bus = self.mcu.spi[0]
        bus.on_transmit = lambda byte: bus.complete_transmit(exchange(byte))

    def dma_busy(self):
        return any(channel.active for channel in self.mcu.dma.channels)

    def stall_dma(self, duration_ms):
        dma = self.mcu.dma
        dma.set_dreq, set_dreq = (lambda _: None), dma.set_dreq
        self.run(duration_ms)
        dma.set_dreq = set_dreq
        set_dreq(self.mcu.adc.dreq)

    def stop_reading(self):
        usb, held = self.mcu.usb_ctrl, []
        ready = usb._indicate_buffer_ready
        usb._indicate_buffer_ready = lambda end, out: ready(end, out) if out else held.append(end)

        def resume():
            usb._indicate_buffer_ready = ready
            for endpoint in held:
                ready(endpoint, False)
            return len(held)

        return resume

    def skip(self, duration_ms):
        self.mcu.clock.tick(1e6 * duration_ms)

    def _disable_interrupts(self):
        self.mcu.core.enabled_interrupts = 0

    def _write_disk(self, disk):
        start = self.board.filesystem["address"] - FLASH_ADDRESS
        self.mcu.flash[start : start + len(disk)] = disk
