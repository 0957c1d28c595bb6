// A Raspberry Pi Pico 2 (Arm cores): the chip, its flash and pads, and the host's end of USB.
// It runs only when told to. Its cycle counts are approximate, so it measures no speed.
import { drivenLevel, Pads } from './pads.mjs';
import { patches } from './patches.mjs';
import { RP2350, USBCDC } from './rp2350js.mjs';

const CLOCK_HZ = 150e6; // the emulator assumes 125 MHz
const CYCLE_NS = 1e9 / CLOCK_HZ;
const USB_PACKET_US = 50; // full-speed USB carries at most 19 packets a millisecond
const USB_PACKET_BYTES = 64;

export class Pico2 {
  codes = [0, 0, 0, 0, 0]; // what each ADC channel reads
  pads = new Pads();
  edges = []; // [chip time in us, pin, level]
  received = []; // USB packets
  connected = false;
  flashMs = { erase: 0, page: 0 };
  onConversion = null;
  onFlashWrite = null;
  i2c = [() => false]; // what answers on I2C0: connect, write and read
  spi = () => 0xff; // and on SPI0
  #earlierNs = 0; // each reset makes a new chip, whose clock starts at zero
  #timers = new Map();
  #toSend = Buffer.alloc(0);
  #waitingEndpoint = null;
  #pios = []; // those in use
  #resetDue = false;
  #stopOnData = false;
  #paused = false;

  constructor(uf2) {
    this.#newChip();
    this.chip.loadFirmware(uf2);
  }

  get nowNs() {
    return this.#earlierNs + this.chip.clock.nanos;
  }

  #newChip() {
    const chip = (this.chip = new RP2350({ coreArch: 'arm' }));
    const log = (name, text) => process.env.PICO2_LOG && console.error(name, text);
    chip.logger = { debug() {}, info() {}, warn: log, error: log };
    chip.clkSys = CLOCK_HZ;
    for (const patch of Object.values(patches)) patch(chip, this);
    chip.watchdog.onWatchdogTrigger = () => (this.#resetDue = this.#paused = true);
    this.#wireAdc(chip);
    this.#wirePins(chip);
    this.#wireUsb(chip);
    this.#wireBuses(chip);
    for (const timer of this.#timers.values()) this.#arm(timer);
  }

  #wireAdc({ adc }) {
    const convert = adc.onADCRead;
    adc.channelValues = this.codes;
    adc.onADCRead = (channel) => {
      this.onConversion?.(channel);
      convert(channel);
    };
  }

  #wireBuses({ i2c: [i2c], spi: [spi] }) {
    i2c.onConnect = (address, mode) => i2c.completeConnect(this.i2c[0](address, Boolean(mode)));
    i2c.onWriteByte = (byte) => (this.i2c[1](byte), i2c.completeWrite(true));
    i2c.onReadByte = () => i2c.completeRead(this.i2c[2]());
    spi.onTransmit = (byte) => spi.completeTransmit(this.spi(byte));
  }

  #wirePins(chip) {
    this.pads.attach(chip);
    for (const pin of chip.gpio) {
      let last = null;
      pin.addListener(() => {
        const level = drivenLevel(pin);
        if (level !== last) this.edges.push([this.nowNs / 1000, pin.index, (last = level)]);
      });
    }
    this.#pios = [];
    for (const pio of chip.pio) {
      const write = pio.writeUint32.bind(pio);
      pio.writeUint32 = (offset, value) => {
        write(offset, value);
        if (offset === 0) this.#pios = chip.pio.filter((p) => p.machines.some((m) => m.enabled));
      };
    }
  }

  #wireUsb({ usbCtrl }) {
    const cdc = new USBCDC(usbCtrl);
    this.connected = false;
    this.#toSend = Buffer.alloc(0);
    this.#waitingEndpoint = null;
    cdc.onDeviceConnected = () => (this.connected = true);
    cdc.onSerialData = (data) => {
      this.received.push(data);
      if (this.#stopOnData && data.length < USB_PACKET_BYTES) this.#paused = true;
    };
    usbCtrl.onEndpointRead = (endpoint, size) => {
      if (endpoint === 0) return;
      this.#waitingEndpoint = [endpoint, size];
      this.#deliver();
    };
  }

  send(data) {
    this.#toSend = Buffer.concat([this.#toSend, data]);
    this.#deliver();
  }

  #deliver() {
    if (!this.#waitingEndpoint || !this.#toSend.length) return;
    const [endpoint, size] = this.#waitingEndpoint;
    this.#waitingEndpoint = null;
    this.chip.usbCtrl.endpointReadDone(endpoint, this.#toSend.subarray(0, size), USB_PACKET_US);
    this.#toSend = this.#toSend.subarray(size);
  }

  flashWritten(operation) {
    this.onFlashWrite?.();
    // The processor only polls meanwhile, so let the time pass without it.
    if (this.flashMs[operation]) this.chip.clock.tick(1e6 * this.flashMs[operation]);
  }

  every(id, periodUs, action) {
    const timer = { periodNs: 1000 * periodUs, dueNs: this.nowNs + 1000 * periodUs, action };
    this.#timers.set(id, timer);
    this.#arm(timer);
  }

  cancel(id) {
    this.#timers.get(id)?.alarm.cancel();
    this.#timers.delete(id);
  }

  #arm(timer) {
    const schedule = () => timer.alarm.schedule(Math.max(0, timer.dueNs - this.nowNs));
    timer.alarm = this.chip.clock.createAlarm(() => {
      timer.dueNs += timer.periodNs;
      schedule();
      timer.action();
    });
    schedule();
  }

  // The emulator's own reset leaves every peripheral running and clears REASON, so make a new chip.
  reset(powerCycle) {
    const old = this.chip;
    for (const pin of old.gpio) {
      if (drivenLevel(pin) !== null) this.edges.push([this.nowNs / 1000, pin.index, null]);
    }
    this.#earlierNs = this.nowNs;
    this.#resetDue = false;
    this.#newChip();
    this.chip.flash.set(old.flash);
    if (!powerCycle) {
      this.chip.watchdog.scratchData.set(old.watchdog.scratchData);
      this.chip.watchdog.reason = old.watchdog.reason;
    }
  }

  // With `stopOnData`, it ends early once the chip has sent a short packet.
  run(durationMs, stopOnData) {
    const endNs = this.nowNs + 1e6 * durationMs;
    this.#stopOnData = stopOnData;
    for (;;) {
      const alarm = this.chip.clock.createAlarm(() => (this.#paused = true));
      alarm.schedule(Math.max(0, endNs - this.nowNs));
      this.#paused = this.#resetDue;
      this.#runUntilPaused();
      alarm.cancel();
      if (!this.#resetDue) return;
      this.reset(false);
    }
  }

  // As RP2350.step(), but it skips sleep, and steps PIO only when it is in use.
  #runUntilPaused() {
    const { chip } = this;
    const { clock } = chip;
    const [first, second] = chip.core;
    const working = (pio) => pio.machines.some((machine) => machine.enabled && !machine.waiting);
    while (!this.#paused) {
      const pios = this.#pios;
      if (first.waiting && second.waiting && !pios.some(working)) {
        clock.tick(clock.nanosToNextAlarm);
        continue;
      }
      chip.currentCore = 0;
      const cycles = first.executeInstruction();
      if (second.waiting) second.cycles = first.cycles;
      else for (chip.currentCore = 1; second.cycles < first.cycles; ) second.executeInstruction();
      for (let i = 0; i < pios.length; i++) for (let n = 0; n < cycles; n++) pios[i].step();
      clock.tick(cycles * CYCLE_NS);
    }
  }
}
