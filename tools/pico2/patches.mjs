// Fixes for faults of rp2350js 2.0.1. Each takes a new chip, and the board that it is on.
// Register facts are from pico-sdk's src/rp2350/hardware_regs.
export const patches = {
  // QMI's direct mode drops what is sent. Put a serial flash behind it, for the real boot ROM.
  // The ROM also gives up at once if GPIO_QSPI_SD1_CTRL.INOVER is set, and IO_QSPI reads all ones.
  flash(chip, board) {
    chip.peripherals[0x40030].readUint32 = (offset) => (offset === 0x2c ? 0x1f : 0xffffffff);
    const qmi = chip.peripherals[0x400d0];
    const [read, write] = [qmi.readUint32.bind(qmi), qmi.writeUint32.bind(qmi)];
    const ERASE_BYTES = { 0x20: 4096, 0x52: 32768, 0xd8: 65536 };
    let sent = [];
    let replies = 0; // all zero: never busy
    function deselect() {
      const [command, high, middle, low, ...data] = sent;
      const address = (high << 16) | (middle << 8) | low;
      const size = ERASE_BYTES[command];
      const erases = size && sent.length === 4;
      sent = [];
      if (erases) {
        chip.flash.fill(0xff, address & -size, (address & -size) + size);
        board.flashWritten('erase');
      } else if (command === 0x02) {
        data.forEach((byte, i) => (chip.flash[(address & ~0xff) | ((address + i) & 0xff)] &= byte));
        board.flashWritten('page');
      }
    }
    qmi.readUint32 = (offset) => {
      if (offset === 0x08 && replies) replies--;
      if (offset !== 0x00) return read(offset);
      return ((read(0) & ~0x1f0000) | (replies ? Math.min(replies, 4) << 18 : 1 << 16)) >>> 0;
    };
    qmi.writeUint32 = (offset, value) => {
      if (offset === 0x00 && !(value & 4)) deselect(); // ASSERT_CS0N
      if (offset === 0x04) {
        sent.push(value & 0xff);
        if (value & (1 << 18)) sent.push((value >> 8) & 0xff); // DWIDTH
        if (!(value & (1 << 20))) replies++; // NOPUSH
      }
      write(offset, value);
    };
  },

  // The GPIO coprocessor's encodings are not those of hardware/gpio_coproc.h, so machine.Pin does
  // nothing. Hide CP0 from the core, and carry out its instructions when they trap. GPIO 0-31 only.
  gpio(chip) {
    for (const core of chip.core) {
      let cpacr = 0;
      Object.defineProperty(core.ppb(), 'cpacr', { get: () => cpacr & ~3, set: (v) => (cpacr = v) });
      const deliverFault = core.deliverFault.bind(core);
      core.deliverFault = (fault) => {
        const [a, b] = [0, 2].map((i) => chip.readUint16(core.currentInstrAddr + i));
        if ((a & 0xfc00) !== 0xec00 || b & 0xf00) return deliverFault(fault);
        core.ppb().cfsr = 0;
        const { r } = core.regs;
        const [t, t2, pair, bank] = [b >> 12, a & 15, !(a & 0x200), b & 15];
        const register = { 0: 0x10, 4: 0x30, 8: 0x04 }[bank]; // OUT, OE, IN
        if (a & 0x10) {
          r[t] = register ? chip.sio.readUint32(register, 0) : 0;
          if (pair) r[t2] = 0;
          return;
        }
        if (!register) return;
        const [PUT, XOR, SET, CLEAR] = [0x00, 0x18, 0x08, 0x10];
        const apply = (how, mask) => chip.sio.writeUint32(register + how, mask, 0);
        const opcode = pair ? (b >> 4) & 15 : (a >> 5) & 7;
        const how = [PUT, XOR, SET, CLEAR][opcode & 3];
        const bit = r[t] < 32 ? 1 << r[t] : 0;
        if (opcode < 4 || (opcode >= 8 && !r[t2])) apply(how, r[t]);
        else if (opcode === 4) apply(r[t2] & 1 ? SET : CLEAR, bit);
        else if (opcode < 8 && (!pair || r[t2] & 1)) apply(how, bit);
      };
    }
  },

  // PSM has the RP2040's 17 bits and resets nothing, so a soft reset hangs in multicore_reset_core1.
  psm(chip) {
    const PROC1 = 1 << 24;
    const psm = chip.peripherals[0x40018];
    const write = psm.writeUint32.bind(psm);
    const [first, second] = chip.core;
    psm.writeUint32 = (offset, value) => {
      if (offset !== 0x04) return write(offset, value); // FRCE_OFF
      if ((psm.frceOff ^ value) & PROC1) {
        Object.assign(second.ppb(), { vtor: 0, nvicEnabled: [0, 0], nvicPending: [0, 0] });
        second.reset();
        second.cycles = first.cycles;
        second.waiting = !!(value & PROC1);
      }
      psm.frceOff = value;
    };
  },

  // Round robin masks the next channel with AINSEL's shift (12), so channels 1 to 3 become 0.
  adc({ adc }) {
    Object.defineProperty(adc, 'activeChannel', {
      get: () => (adc.cs >> 12) & 7,
      set: (channel) => (adc.cs = (adc.cs & ~(7 << 12)) | (channel << 12)),
    });
  },

  // The NVIC's priorities are at 0xE000E500 in the emulator; M33_NVIC_IPR0_OFFSET is 0xE400.
  nvic({ ppb }) {
    const moved = (offset) => (offset >= 0xe400 && offset < 0xe440 ? offset + 0x100 : offset);
    const [read, write] = [ppb.readUint32ViaCore.bind(ppb), ppb.writeUint32ViaCore.bind(ppb)];
    ppb.readUint32ViaCore = (offset, core) => read(moved(offset), core);
    ppb.writeUint32ViaCore = (offset, value, core) => write(moved(offset), value, core);
  },

  // It counts twice a microsecond, which is the RP2040's erratum E1.
  watchdog(chip) {
    chip.watchdog.timer.frequency = 1e6;
  },
};
