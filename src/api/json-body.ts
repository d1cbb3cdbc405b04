/**
 * Parsing JSON of many megabytes without holding the event loop.
 *
 * JSON.parse cannot pause, and takes seconds over millions of values. But only the lists of numbers in a request have
 * reason to be large. So one pass over the bytes refuses too much of anything else, parses each list of numbers in
 * slices, and overwrites it with a marker and spaces. What is left is quick to parse, and has its errors where they were.
 */
import { randomBytes } from 'node:crypto';
import { pacer } from '../runtime/pace.js';
import { messageOf, ServiceError } from '../spec/errors.js';
import { defaultLimits, type Limits } from '../spec/limits.js';

/** No text of this size takes long, whatever it holds. */
const sliceBytes = 2 ** 17;
/** Each limit is above what any valid request has. */
const maxDepth = 32;
const maxFields = 1000;
const maxStringBytes = 4096;
const maxValuesPerJob = 80;
/** Room for a marker. */
const leastListBytes = 24;

const [quoteMark, backslash, comma, openList, closeList, openObject, closeObject] = Buffer.from('"\\,[]{}');

function parseText(text: string, place = ''): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ServiceError('invalid_json', `expected JSON${place}: ${messageOf(error)}`);
  }
}

function tooMany(limit: number, what: string): ServiceError {
  return new ServiceError('too_large', `expected JSON with at most ${limit} ${what}`);
}

/** The bytes from a list's `[` up to and including its `]`. */
interface Span {
  start: number;
  end: number;
}

/** Checks the limits, and finds the lists that hold no list, object or string. Syntax is left to JSON.parse. */
class Scanner {
  readonly flatLists: Span[] = [];
  readonly #bytes: Buffer;
  readonly #maxValues: number;
  readonly #open: { start: number; commas: number }[] = [];
  #at = 0;
  #values = 0;
  /** Whether the innermost open value is a list that has been flat so far. */
  #flat = false;
  /** Since the last bracket or string. */
  #commas = 0;

  constructor(bytes: Buffer, maxValues: number) {
    this.#bytes = bytes;
    this.#maxValues = maxValues;
  }

  /** Reads one slice, and returns whether there is more. */
  advance(): boolean {
    const bytes = this.#bytes;
    const end = Math.min(this.#at + sliceBytes, bytes.length);
    let at = this.#at;
    for (; at < end; at++) {
      const byte = bytes[at];
      if (byte === comma) this.#commas++;
      else if (byte === quoteMark) at = this.#skipString(at);
      else if (byte === openList || byte === openObject) this.#enter(at);
      else if (byte === closeList || byte === closeObject) this.#leave(at);
    }
    this.#at = at;
    return at < bytes.length;
  }

  /** Counts the values that have been passed, now that they are known not to be those of a flat list. */
  #count(): void {
    const inner = this.#open.at(-1);
    if (inner) inner.commas += this.#commas;
    this.#values += this.#commas;
    this.#commas = 0;
    this.#flat = false;
    if (inner && inner.commas >= maxFields && this.#bytes[inner.start] === openObject) {
      throw tooMany(maxFields, 'fields in an object');
    }
    if (this.#values > this.#maxValues) {
      throw tooMany(
        this.#maxValues,
        `values outside its lists of numbers (${maxValuesPerJob} times NFFT_MAX_BATCH_JOBS)`,
      );
    }
  }

  #skipString(start: number): number {
    this.#count();
    const bytes = this.#bytes;
    let at = start + 1;
    while (at < bytes.length && bytes[at] !== quoteMark) {
      at += bytes[at] === backslash ? 2 : 1;
      if (at - start - 1 > maxStringBytes) throw tooMany(maxStringBytes, 'bytes in a string');
    }
    return at;
  }

  #enter(start: number): void {
    this.#values++;
    this.#count();
    if (this.#open.push({ start, commas: 0 }) > maxDepth) throw tooMany(maxDepth, 'levels of nesting');
    this.#flat = this.#bytes[start] === openList;
  }

  #leave(at: number): void {
    const start = this.#open.at(-1)?.start ?? at;
    if (this.#flat && this.#bytes[at] === closeList) {
      this.#commas = 0;
      if (at + 1 - start >= leastListBytes) this.flatLists.push({ start, end: at + 1 });
    }
    this.#count();
    this.#open.pop();
  }
}

async function parseFlatList(bytes: Buffer, { start, end }: Span, pace: () => Promise<void>): Promise<unknown[]> {
  const items = bytes.subarray(start + 1, end - 1);
  const slices: unknown[][] = [];
  for (let from = 0; from <= items.length; ) {
    const cut = items.indexOf(comma, from + sliceBytes);
    const to = cut === -1 ? items.length : cut;
    // A zero stands for the items on the other side of each cut, so that a stray comma is still an error.
    const [before, after] = [from > 0, cut !== -1];
    const text = `[${before ? '0,' : ''}${items.toString('utf8', from, to)}${after ? ',0' : ''}]`;
    const slice = parseText(text, ` in the list from byte ${start + from}`) as unknown[];
    slices.push(slice.slice(before ? 1 : 0, after ? -1 : undefined));
    from = to + 1;
    await pace();
  }
  return slices.length === 1 ? slices[0] : ([] as unknown[]).concat(...slices);
}

/** Puts each list in the place of its marker. */
function restore(value: unknown, lists: Map<unknown, unknown[]>): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return lists.get(value[0]) ?? value.map((item) => restore(item, lists));
  const fields = value as Record<string, unknown>;
  for (const name of Object.keys(fields)) fields[name] = restore(fields[name], lists);
  return fields;
}

/** As JSON.parse, within the limits. It overwrites `bytes`. */
export async function parseJson(bytes: Buffer, { maxBatchJobs }: Pick<Limits, 'maxBatchJobs'>): Promise<unknown> {
  const parseBytes = (): unknown => parseText(new TextDecoder().decode(bytes));
  if (bytes.length <= sliceBytes) return parseBytes();

  const pace = pacer();
  // A low limit on batches is better explained by the batch's own check.
  const scanner = new Scanner(bytes, maxValuesPerJob * Math.max(maxBatchJobs, defaultLimits.maxBatchJobs));
  while (scanner.advance()) await pace();

  const lists = new Map<unknown, unknown[]>();
  const unguessable = randomBytes(9).toString('base64url');
  for (const span of scanner.flatLists) {
    const marker = unguessable + lists.size.toString(36);
    lists.set(marker, await parseFlatList(bytes, span, pace));
    bytes.fill(' ', span.start + 1, span.end - 1).write(`"${marker}"`, span.start + 1);
  }
  const outline = parseBytes();
  await pace();
  return restore(outline, lists);
}
