// Preloaded into test processes. Every sync takes 300 ms longer, as on a busy disk.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { fsync } = fs;
fs.fsync = (descriptor, done) => setTimeout(fsync, 300, descriptor, done);
syncBuiltinESMExports();
