/** What `POST /v1/files/inspect` says of a file. */
import { type Static, Type } from 'typebox';
import { dtypeNames } from '../spec/dtype.js';
import { OneOf, Shape } from '../spec/fields.js';

const Names = Type.Array(Type.String());

export const Sample = Type.Object(
  {
    min: Type.Number(),
    max: Type.Number(),
    values: Type.Array(Type.Union([Type.Number(), Type.Null()]), {
      description: 'Of thinned rows, the same in every column; null where a cell has no number',
    }),
  },
  { title: 'Sample', description: 'The range of a column of numbers, and some of them for a plot' },
);
export type Sample = Static<typeof Sample>;

const ArraySummary = Type.Object({
  name: Type.String({ description: 'Empty for a .npy file' }),
  shape: Shape,
  dtype: OneOf(dtypeNames),
  sample: Type.Optional(Type.Array(Sample, { description: 'Of a real vector, or of each index of a short last axis' })),
});

const TableSummary = Type.Object({
  rows: Type.Integer(),
  columns: Type.Array(
    Type.Object({
      name: Type.String({ description: 'Its name, or else its number from 1' }),
      unit: Type.Optional(Type.String()),
      sample: Type.Optional(Sample),
    }),
  ),
  firstRows: Type.Array(Names),
});

const CurveSummary = Type.Object(
  {
    pick: Type.String(),
    layout: Type.Optional(Type.String()),
    unit: Type.Optional(Type.String({ description: 'Of the times' })),
    columns: Type.Object({
      times: Names,
      values: Names,
      errors: Type.Optional(Names),
      ids: Type.Optional(Names),
      bands: Type.Optional(Names),
    }),
  },
  { description: "What a periodogram would use, judged from the table's first rows" },
);

export const FileSummary = Type.Object(
  {
    format: OneOf(['npy', 'npz', 'text', 'fits', 'parquet', 'records']),
    arrays: Type.Optional(Type.Array(ArraySummary)),
    table: Type.Optional(TableSummary),
    curve: Type.Optional(CurveSummary),
    refusal: Type.Optional(
      Type.Object(
        { detail: Type.String(), pick: Type.Optional(Type.String({ description: 'The first that it offers' })) },
        { description: 'Why a periodogram would refuse the table' },
      ),
    ),
  },
  { title: 'FileSummary' },
);
export type FileSummary = Static<typeof FileSummary>;
