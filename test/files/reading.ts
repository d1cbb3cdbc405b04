import { decodeNpy } from '../../src/arrays/values.js';
import { readCurve, readInputs } from '../../src/files/inputs.js';
import { curveInputs } from '../../src/files/names.js';
import { parsePicks } from '../../src/files/picks.js';
import { Table } from '../../src/files/table.js';

/** The inputs that a table gives with this pick. Without one, it is a light curve. */
export async function inputsOf(text: string, pick = '') {
  const table = await Table.receive([Buffer.from(text)], Number.POSITIVE_INFINITY);
  const { curves, ...picks } = parsePicks(pick);
  const options = { checkGroups: !curves };
  const isPicked = Object.keys(picks).length > 0;
  const files = await (isPicked ? readInputs(table, picks, options) : readCurve(table, [...curveInputs], options));
  return Object.fromEntries(
    Object.entries(files).map(([name, pieces]) => {
      const { shape, real, imag } = decodeNpy(Buffer.concat([...pieces]));
      return [name, { shape, real: [...real], imag: imag && [...imag] }];
    }),
  );
}
