import { fieldError, quote } from '../spec/errors.js';
import { inputNames } from '../spec/spec.js';

/** For an input, the columns of a table or the array of a .npz file that it comes from. */
export type Picks = Record<string, string[] | undefined>;

/** Among the picks, this one says that a table's rows are one curve, whatever its other columns hold. */
export const oneCurve = 'curves=1';

export const pickHelp =
  'Where a table or a .npz file has each input: `times=mjd,values=mag`, `nodes=x:y,samples=3:4`. ' +
  `With \`${oneCurve}\`, all rows of a table are one curve`;

const mostColumns = 3;

/** An input's name alone picks nothing, and only says what the file is. */
export function parsePicks(text = ''): Picks {
  const picks: Picks = {};
  for (const entry of text.split(',').filter(Boolean)) {
    const [, name, sources] = entry.match(/^([^=]*)(?:=(.*))?$/s) ?? [];
    const input = name.trim();
    const known = inputNames.includes(input) || `${input}=${sources?.trim()}` === oneCurve;
    if (!known || input in picks) {
      const detail = `expected ${oneCurve} or INPUT=NAME, once each, with INPUT among ${inputNames.join(', ')}, got ${quote(entry)}`;
      throw fieldError('bad_request', 'pick', detail);
    }
    picks[input] = sources?.split(':').map((source) => source.trim());
    if ((picks[input]?.length ?? 0) > mostColumns) {
      throw fieldError(
        'bad_request',
        'pick',
        `expected at most ${mostColumns} columns for an input, got ${quote(entry)}`,
      );
    }
  }
  return picks;
}
