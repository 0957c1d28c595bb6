"""Hands out a board's pins, each to one use."""

from ..errors import ConfigError
from ..plan.boards import Board


class Pins:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._users: dict[int | str, str] = {}

    def _claim(self, pin: int | str, key: str) -> None:
        if self._users.setdefault(pin, key) != key:
            raise ConfigError(key, f"pin {pin} is already used by {self._users[pin]}; pick another")

    def digital(self, pin: int | str, key: str) -> int:
        board = self._board
        if not isinstance(pin, int) or pin not in board.pins:
            led = '; for the LED write pin = "LED"' if pin == board.led_pin else ""
            raise ConfigError(
                key, f"pin {pin} is reserved or absent on a {board.title}; use 0-22 or 26-28{led}"
            )
        self._claim(pin, key)
        return pin

    def led(self, key: str) -> int:
        if self._board.led_pin is None:
            raise ConfigError(
                key, f"the LED of a {self._board.title} is wired to its radio; use a GPIO pin"
            )
        self._claim(self._board.led_pin, key)
        return self._board.led_pin

    def channel(self, pin: int | str, key: str) -> int:
        channels = self._board.adc_channels
        if str(pin) not in channels:
            choices = ", ".join(name if name.isdigit() else f'"{name}"' for name in channels)
            raise ConfigError(
                key, f'pin {pin} has no ADC; use one of {choices}, or add kind = "digital"'
            )
        self._claim(pin, key)
        return channels[str(pin)]
