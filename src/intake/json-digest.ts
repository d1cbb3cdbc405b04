import { createHash } from 'node:crypto';
import { pacer } from '../runtime/pace.js';

const numbersPerPiece = 2 ** 14;

/** The text of JSON.stringify with every object's keys sorted, in short pieces. */
function* sortedJson(value: unknown): Iterable<string> {
  if (Array.isArray(value)) {
    // A spec's long lists are all of numbers.
    const step = typeof value[0] === 'number' ? numbersPerPiece : 1;
    yield '[';
    for (let at = 0; at < value.length; at += step) {
      if (at > 0) yield ',';
      if (step === 1) yield* sortedJson(value[at]);
      else yield JSON.stringify(value.slice(at, at + step)).slice(1, -1);
    }
    yield ']';
  } else if (typeof value === 'object' && value !== null) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    yield '{';
    for (const [index, [name, field]] of fields.sort(([a], [b]) => (a < b ? -1 : 1)).entries()) {
      yield `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
      yield* sortedJson(field);
    }
    yield '}';
  } else {
    yield JSON.stringify(value) ?? 'null';
  }
}

/** A digest that ignores the order of fields. Millions of inline values take seconds, so it lets other work run. */
export async function digestJson(value: unknown): Promise<string> {
  const [hash, pace] = [createHash('sha256'), pacer()];
  let text = '';
  for (const piece of sortedJson(value)) {
    text += piece;
    if (text.length < numbersPerPiece) continue;
    hash.update(text);
    text = '';
    await pace();
  }
  return hash.update(text).digest('base64url');
}
