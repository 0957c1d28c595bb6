// Lets tests/emulators/pico2.py drive a Pico 2 through standard input and output.
//
//   RP2350JS_FOLDER=... node serve.mjs RPI_PICO2.uf2
//
// A request is one JSON line: [command, arguments, ADC codes]. The answer is one JSON line, with
// the command's `value` and the board's state. An answer with an `event` comes in the middle of a
// command: the chip stands still, and takes further requests, until one of them is "resume", which
// brings the event's result.
import fs from 'node:fs';
import { Pico2 } from './board.mjs';

const pico = new Pico2(process.argv[2]);
const encode = (bytes) => Buffer.from(bytes).toString('base64');
const decode = (text) => Buffer.from(text, 'base64');
let heldPackets = [];

const commands = {
  run: (durationMs, stopOnData) => pico.run(durationMs, stopOnData),
  skip: (durationMs) => pico.chip.clock.tick(1e6 * durationMs),
  send: (data) => pico.send(decode(data)),
  apply: (pin, level) => pico.pads.apply(pin, level),
  erratum_e9: (present) => void (pico.pads.erratumE9 = present),
  power_cycle: () => pico.reset(true),
  read_flash: (start, end) => encode(pico.chip.flash.subarray(start, end)),
  write_flash: (start, data) => pico.chip.flash.set(decode(data), start),
  slow_flash: (erase, page) => void (pico.flashMs = { erase, page }),
  read_word: (address) => pico.chip.readUint32(address) >>> 0,
  write_word: (address, value) => pico.chip.writeUint32(address, value),
  dma_busy: () => pico.chip.dma.channels.some((channel) => channel.active),
  disable_interrupts: () => void pico.chip.core[0].ppb().nvicEnabled.fill(0),

  every: (id, periodUs) => pico.every(id, periodUs, () => raise(id)),
  cancel: (id) => pico.cancel(id),
  on_conversion: (id) => void (pico.onConversion = id && ((channel) => raise(id, channel))),
  on_flash_write: (id) => void (pico.onFlashWrite = id && (() => raise(id))),
  wire_i2c: (...ids) => void (pico.i2c = ids.map((id) => (...values) => raise(id, ...values))),
  wire_spi: (id) => void (pico.spi = (byte) => raise(id, byte)),

  // These two hide a method of the emulator's class, and uncover it again.
  stall_dma(stalled) {
    const { adc, dma } = pico.chip;
    if (stalled) return void (dma.setDREQ = () => {});
    delete dma.setDREQ;
    adc.updateDMA();
  },
  stall_usb(stalled) {
    const usb = pico.chip.usbCtrl;
    delete usb.indicateBufferReady;
    const ready = usb.indicateBufferReady.bind(usb);
    const held = heldPackets;
    heldPackets = [];
    for (const endpoint of held) ready(endpoint, false);
    if (stalled) {
      usb.indicateBufferReady = (endpoint, out) =>
        out ? ready(endpoint, out) : heldPackets.push(endpoint);
    }
    return held.length;
  },
};

// Blocking reads and writes, since an event has to wait in the middle of an instruction.
const chunk = Buffer.alloc(1 << 16);

function readRequest() {
  let line = '';
  for (;;) {
    const size = fs.readSync(0, chunk);
    if (!size) process.exit(); // the test has gone
    line += chunk.toString('latin1', 0, size);
    if (chunk[size - 1] === 10) return JSON.parse(line);
  }
}

function answer(fields) {
  const state = {
    now_us: pico.nowNs / 1000,
    asleep: pico.chip.core[0].waiting,
    connected: pico.connected,
    edges: pico.edges.splice(0),
    received: encode(Buffer.concat(pico.received.splice(0))),
  };
  const line = Buffer.from(JSON.stringify({ ...fields, ...state }) + '\n');
  for (let at = 0; at < line.length; ) at += fs.writeSync(1, line, at);
}

function serve() {
  for (;;) {
    const [name, values, codes] = readRequest();
    Object.assign(pico.codes, codes);
    if (name === 'resume') return values[0];
    answer({ value: commands[name](...values) });
  }
}

function raise(...event) {
  answer({ event });
  return serve();
}

serve();
