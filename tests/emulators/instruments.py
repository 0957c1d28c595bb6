"""What a test can do to an emulated board of either chip, beyond what a user can."""

from abc import abstractmethod
from pathlib import PurePosixPath

from littlefs import LittleFS

from receptron.devices.simulated.emulator import Emulator
from receptron.image.uf2 import BLOCK_BYTES

FILLER = "filler.bin"


class Instruments(Emulator):
    @abstractmethod
    def read_word(self, address):
        """From the chip's bus."""

    @abstractmethod
    def write_word(self, address, value):
        """To the chip's bus."""

    @abstractmethod
    def on_conversion(self, action):
        """Call `action(channel)` before each ADC conversion, in place of any earlier action.

        Returns what cancels it.
        """

    @abstractmethod
    def on_flash_write(self, action):
        """Call `action()` after each erase or page write, in place of any earlier action.

        Returns what cancels it.
        """

    @abstractmethod
    def slow_flash(self, erase_ms=45, page_ms=0.7):
        """Make the flash chip take as long as a real one, during which interrupts are masked."""

    @abstractmethod
    def _wire_i2c(self, connect, write, read):
        """These are called for each address and byte on I2C0, whose transfers take no time."""

    @abstractmethod
    def _wire_spi(self, exchange):
        """The same for SPI0."""

    def attach_i2c(self, *chips):
        """Chips of sensor_chips.py, on GPIO 4 and 5."""
        chosen = []

        def connect(address, is_read):
            chosen[:] = [chip for chip in chips if chip.address == address]
            return bool(chosen) and chosen[0].connect(is_read)

        self._wire_i2c(connect, lambda byte: chosen[0].write(byte), lambda: chosen[0].read())

    def attach_spi(self, chip, select_pin=17):
        """On GPIO 16, 18 and 19."""
        self._wire_spi(lambda byte: 0xFF if self.level(select_pin) != 0 else chip.exchange(byte))

    @abstractmethod
    def dma_busy(self):
        """Whether any channel is running."""

    @abstractmethod
    def stall_dma(self, duration_ms):
        """Run while the bus is too busy for DMA."""

    @abstractmethod
    def stop_reading(self):
        """The host takes no more packets. Returns what resumes it, and counts those held up."""

    @abstractmethod
    def skip(self, duration_ms):
        """Let chip time pass without the processor."""

    @abstractmethod
    def _disable_interrupts(self): ...

    @abstractmethod
    def _write_disk(self, disk): ...

    def shut_down(self):
        """Free what the emulator holds. It cannot be used again."""

    def hang(self):
        """The processor goes to sleep, and nothing wakes it."""
        assert self.run_until(lambda: self.asleep, 100, 0.01)
        self._disable_interrupts()

    def put_files(self, files):
        """Write files, by path, and remove those whose content is None. It cycles the power."""
        filesystem = self._mount()
        for path, data in files.items():
            if data is None:
                filesystem.remove(path)
                continue
            if "/" in path:
                filesystem.makedirs(str(PurePosixPath(path).parent), exist_ok=True)
            with filesystem.open(path, "wb") as file:
                file.write(data)
        self._restart_with(filesystem)

    def fill_flash(self, spare_blocks=0):
        """Give all free blocks but these to the file FILLER. It cycles the power."""
        filesystem = self._mount()
        filesystem.open(FILLER, "wb").close()
        blocks = filesystem.block_count - filesystem.used_block_count - spare_blocks
        # A file's block n begins with a pointer for each power of two that divides n.
        size = sum(BLOCK_BYTES - 4 * (n & -n).bit_length() for n in range(blocks))
        with filesystem.open(FILLER, "wb") as file:
            file.write(bytes(size))
        assert filesystem.block_count - filesystem.used_block_count == spare_blocks
        self._restart_with(filesystem)

    def _mount(self):
        blocks = self.board.filesystem["blocks"]
        filesystem = LittleFS(
            block_size=BLOCK_BYTES, block_count=blocks, prog_size=256, mount=False
        )
        filesystem.context.buffer[:] = self.disk()
        filesystem.mount()
        return filesystem

    def _restart_with(self, filesystem):
        # A running MicroPython remembers which blocks are free, and would write over ours.
        self._write_disk(bytes(filesystem.context.buffer))
        self.power_cycle()
