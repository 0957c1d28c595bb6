// The voltage on each pad. rp2350js has no pulls: an input just keeps what it was last given.
import { GPIOPinState } from './rp2350js.mjs';

const PADS_BANK0 = 0x40038;

export const drivenLevel = (pin) =>
  ({ [GPIOPinState.Low]: 0, [GPIOPinState.High]: 1 })[pin.value] ?? null;

export class Pads {
  // Erratum RP2350-E9: while its input buffer is enabled, a pad that is high leaks more current
  // than the internal pull-down can sink, so it stays high.
  erratumE9 = true;
  #outside = new Map(); // the levels that other devices drive, by pin
  #pins = [];

  attach(chip) {
    this.#pins = chip.gpio;
    const bank = chip.peripherals[PADS_BANK0];
    const write = bank.writeUint32.bind(bank);
    bank.writeUint32 = (offset, value) => {
      write(offset, value);
      const pin = this.#pins[offset / 4 - 1];
      if (pin) this.#settle(pin);
    };
    for (const pin of this.#pins) {
      pin.addListener(() => this.#settle(pin));
      this.#settle(pin);
    }
  }

  // A level of null lets go of the pin.
  apply(number, level) {
    this.#outside.set(number, level);
    this.#settle(this.#pins[number]);
  }

  #settle(pin) {
    const high = !!(drivenLevel(pin) ?? this.#outside.get(pin.index) ?? this.#floating(pin));
    if (high !== pin.rawInputValue) pin.setInputValue(high);
  }

  #floating(pin) {
    if (pin.pullupEnabled === pin.pulldownEnabled) return pin.rawInputValue; // it keeps its charge
    return pin.pullupEnabled || (this.erratumE9 && pin.inputEnable && pin.rawInputValue);
  }
}
