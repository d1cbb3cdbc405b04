import { type Logger, pino } from 'pino';
import type { Config } from '../config/settings.js';
import { LogOutput } from './log-output.js';

/** JSON lines on standard output. */
export function createLog({ logLevel }: Pick<Config, 'logLevel'>, role: string): Logger {
  const output = new LogOutput((droppedLines) =>
    log.error({ droppedLines }, `${droppedLines} lines were dropped while the log could not be written`),
  );
  const log: Logger = pino({ level: logLevel }, output).child({ role });
  process.on('exit', () => output.flushSync());
  return log;
}
