// Preloaded into test processes. Writes succeed and every sync fails, as on a disk that is dying.
import { open } from 'node:fs/promises';

const handle = await open(new URL(import.meta.url));
Object.getPrototypeOf(handle).sync = () => Promise.reject(Object.assign(new Error('injected'), { code: 'EIO' }));
await handle.close();
