import { type Logger, pino } from 'pino';
import type { Config } from '../config/settings.js';

/** JSON lines on standard output. */
export function createLog({ logLevel }: Pick<Config, 'logLevel'>, role: string): Logger {
  const destination = pino.destination({ sync: true, maxLength: 2 ** 20 });
  // A log on a full disk must not take the service down.
  destination.on('error', () => {});
  return pino({ level: logLevel }, destination).child({ role });
}
