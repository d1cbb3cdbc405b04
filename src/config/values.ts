/** Parsers for settings. Each throws an error that says what it expected. */

export type Parser<Value> = (text: string) => Value;

export const text: Parser<string> = (value) => value;

function numberParser(expected: string, accepts: (value: number) => boolean): Parser<number> {
  return (value) => {
    if (value.trim() === '' || !accepts(Number(value))) throw new Error(`expected ${expected}`);
    return Number(value);
  };
}

export function integer(least: number, most = Number.MAX_SAFE_INTEGER): Parser<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `from ${least} up` : `from ${least} to ${most}`;
  return numberParser(`an integer ${range}`, (value) => Number.isInteger(value) && value >= least && value <= most);
}

export const positive = numberParser('a number above 0', (value) => Number.isFinite(value) && value > 0);

export function seconds(least: number, most: number): Parser<number> {
  return numberParser(`seconds, from ${least} to ${most}`, (value) => value >= least && value <= most);
}

/** Node's timers hold at most 24 days. */
export const timerSeconds = seconds(0.1, 2_000_000);

export const bytes: Parser<number> = (value) => {
  const match = value.match(/^(\d+(?:\.\d+)?(?:e\d+)?) ?(?:([kmgt])(i?))?b?$/i);
  const [, amount, prefix = ' ', binary] = match ?? [];
  const count = Math.floor(Number(amount) * (binary ? 1024 : 1000) ** ' kmgt'.indexOf(prefix.toLowerCase()));
  if (!Number.isSafeInteger(count)) throw new Error('expected a size, such as 500000, 500MB or 2GiB');
  return count;
};

export const onOff: Parser<boolean> = (value) => {
  if (/^(on|true|yes|1)$/i.test(value)) return true;
  if (/^(off|false|no|0)$/i.test(value)) return false;
  throw new Error('expected on or off');
};

export function choice<const Value extends string>(...choices: Value[]): Parser<Value> {
  return (value) => {
    if (!choices.includes(value as Value)) throw new Error(`expected one of ${choices.join(', ')}`);
    return value as Value;
  };
}

export function listOf<Value>(parse: Parser<Value>): Parser<Value[]> {
  return (value) => value.split(',').map(parse);
}

export const redisUrl: Parser<string> = (value) => {
  if (value.startsWith('unix://')) return value.slice('unix://'.length);
  if (value.startsWith('/') || (/^rediss?:\/\//.test(value) && URL.canParse(value))) return value;
  throw new Error("expected redis://HOST:PORT, rediss://HOST:PORT or a unix socket's path");
};

/** Owns everything when no keys are set. */
export const localOwner = 'local';

export const ownerName: Parser<string> = (value) => {
  if (!/^[\w.@-]{1,64}$/.test(value)) throw new Error('expected a name of 1 to 64 letters, digits and _ . @ -');
  return value;
};

export interface ApiKey {
  name: string;
  secret: string;
}

/** `name:secret` pairs, split by commas or lines. One name may have several secrets, for rotation. */
export const apiKeys: Parser<ApiKey[]> = (value) => {
  const entries = value
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
  const keys = entries.map((entry, index) => {
    const [, name, secret] = entry.match(/^([^:]+):([\x21-\x7e]+)$/) ?? [];
    if (!secret) throw new Error(`expected name:secret, in ASCII with no spaces, as entry ${index + 1}`);
    return { name: ownerName(name), secret };
  });
  if (keys.length === 0) throw new Error('expected at least one name:secret');
  if (new Set(keys.map(({ secret }) => secret)).size < keys.length)
    throw new Error('expected no secret to appear twice');
  return keys;
};
