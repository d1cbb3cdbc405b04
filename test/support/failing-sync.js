// Preloaded into test processes. Writes succeed and every sync fails, as on a disk that is dying.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

fs.fsync = (_descriptor, done) => done(Object.assign(new Error('injected'), { code: 'EIO' }));
syncBuiltinESMExports();
