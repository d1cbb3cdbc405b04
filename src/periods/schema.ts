import { type Static, Type } from 'typebox';

const OrNull = (description: string): Type.TUnion<[Type.TNumber, Type.TNull]> =>
  Type.Union([Type.Number(), Type.Null()], { description: `${description}; null for a curve that failed` });

export const PeriodRow = Type.Object(
  {
    curve: Type.Integer({ description: "Its index in the job's outputs" }),
    id: Type.String({ description: "The object's id, exactly as the table has it, or else the curve's index" }),
    period: OrNull('Refined, in the unit of the times'),
    power: OrNull("In the job's normalization"),
    falseAlarm: OrNull('The probability that noise alone gives so high a peak'),
    points: Type.Integer({ description: 'How many were used' }),
  },
  { title: 'PeriodRow' },
);
export type PeriodRow = Static<typeof PeriodRow>;

export const PeriodPage = Type.Object(
  { total: Type.Integer({ description: "All the job's curves" }), periods: Type.Array(PeriodRow) },
  { title: 'PeriodPage' },
);
export type PeriodPage = Static<typeof PeriodPage>;
