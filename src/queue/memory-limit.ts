/**
 * At `maxmemory`, Redis and Valkey refuse a script whose first write could take memory, and let any other run to its
 * end. Work that was accepted must go on there, or nothing would ever end and make room. The `allow-oom` flag says the
 * same more plainly, but Redis 6 does not know it.
 */
import type { Redis } from 'ioredis';

/** Opens a script with a write that changes nothing. */
export function pastMemoryLimit(lua: string): string {
  return `redis.call('DEL', KEYS[1] .. ':nothing')\n${lua}`;
}

/** Does so for the scripts that BullMQ defines on a connection. */
export function letBullPastMemoryLimit(redis: Redis): void {
  const define = redis.defineCommand.bind(redis);
  redis.defineCommand = (name, definition) =>
    define(name, name.startsWith('nfft:') ? definition : { ...definition, lua: pastMemoryLimit(definition.lua) });
}
