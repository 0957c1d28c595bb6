// The npm package, from the folder that install.py put it in.
import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(path.resolve(process.env.RP2350JS_FOLDER, 'package.json'));

export const { GPIOPinState, RP2350, USBCDC } = require('rp2350js');
