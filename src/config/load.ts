import { readFileSync } from 'node:fs';
import { messageOf, quote } from '../spec/errors.js';
import { allSettings, type Config, type Setting } from './settings.js';

function wordsOf(name: string): string {
  return name.replace(/([a-z\d])([A-Z])/g, '$1_$2');
}

export function variableOf(name: string): string {
  return `NFFT_${wordsOf(name).toUpperCase()}`;
}

export function flagOf(name: string): string {
  return `--${wordsOf(name).toLowerCase().replaceAll('_', '-')}`;
}

function secretText(variable: string, environment: NodeJS.ProcessEnv): string | undefined {
  const file = environment[`${variable}_FILE`];
  if (!file) return environment[variable] || undefined;
  if (environment[variable]) throw new Error(`expected either it or ${variable}_FILE, got both`);
  return readFileSync(file, 'utf8').trim();
}

function read(
  name: string,
  setting: Setting<unknown>,
  flag: string | undefined,
  environment: NodeJS.ProcessEnv,
): unknown {
  const variable = variableOf(name);
  let text: string | undefined;
  try {
    // An empty variable counts as unset, which is what Compose makes of a missing one.
    text = setting.secret ? secretText(variable, environment) : (flag ?? (environment[variable] || undefined));
    return text === undefined ? setting.fallback : setting.parse(text);
  } catch (error) {
    const mayHoldSecret = setting.secret || name === 'redisUrl';
    throw new Error(
      `${flag === undefined ? variable : flagOf(name)}: ${messageOf(error)}${mayHoldSecret ? '' : `, got ${quote(text)}`}`,
    );
  }
}

/** A flag, given under its setting's name, wins over the environment. */
export function loadConfig(flags: Record<string, string | undefined> = {}, environment = process.env): Config {
  const entries = Object.entries(allSettings).map(([name, setting]) => [
    name,
    read(name, setting, flags[name], environment),
  ]);
  if (flags.redisUrl && /\/\/[^/]*:[^/]*@|[?&]password=/.test(flags.redisUrl)) {
    throw new Error('--redis-url: other users can read a command line; put the password in NFFT_REDIS_PASSWORD');
  }
  return Object.fromEntries(entries);
}

/** For the roles that have no Redis of their own. */
export type ConnectedConfig = Config & { redisUrl: string };

export function requireRedis(config: Config): ConnectedConfig {
  const { redisUrl } = config;
  if (redisUrl === undefined)
    throw new Error('Set NFFT_REDIS_URL to the shared Redis, or run `nfft serve`, which starts its own.');
  return { ...config, redisUrl };
}
