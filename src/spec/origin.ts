/** Where an array came from. It is stored with the array, and shown on each job that takes the array as an input. */
import { type Static, Type } from 'typebox';
import { maxNameLength } from './fields.js';
import { FrequencyGrid } from './operations/periodogram.js';

export const maxLabels = 100;

const Count = (description: string): Type.TInteger => Type.Integer({ description });

const TableReading = Type.Object(
  {
    layout: Type.Optional(Type.String({ description: 'The survey whose layout the table has' })),
    where: Type.Optional(Type.String({ description: 'The conditions by which rows were chosen' })),
    rows: Type.Object({
      read: Count('All rows of the table: the sum of the others'),
      used: Count('Those in the inputs'),
      unmeasured: Count('Those left out for lack of a time, a value or an error'),
      unchosen: Count('Those left out by `where`'),
    }),
  },
  { title: 'TableReading', description: 'On the `times` of curves that were read from a table' },
);

export const Origin = Type.Object({
  name: Type.Optional(Type.String({ maxLength: maxNameLength, description: 'The name of the file that it came from' })),
  columns: Type.Optional(
    Type.Array(Type.String(), { description: 'The columns of a table that it came from, by name or else by number' }),
  ),
  unit: Type.Optional(Type.String({ description: 'The unit of times, where a table tells it; `d` for days' })),
  labels: Type.Optional(Type.Array(Type.String(), { description: `The names of the first ${maxLabels} bands` })),
  table: Type.Optional(TableReading),
  periodogram: Type.Optional(
    Type.Object(
      { output: Type.String(), frequencies: FrequencyGrid },
      { description: "On a periodogram's outputs: which one it is, and the grid" },
    ),
  ),
});
export type Origin = Static<typeof Origin>;

/** No file is refused for its name, which is made one line of bounded length instead. */
export function originOfFile(fileName: string | undefined): Origin {
  // A browser gives this name to a part that has none.
  if (!fileName || fileName === 'blob') return {};
  const characters = Array.from(fileName.replace(/[\p{Cc}\p{Cs}]/gu, '\uFFFD'));
  if (characters.length > maxNameLength) characters.splice(maxNameLength - 1, characters.length, '…');
  return { name: characters.join('') };
}
