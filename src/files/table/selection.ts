/** What a caller says about its files: which columns or arrays to use, and which rows. */

/** For an input, its columns or its array. None means to do without it, and undefined only says what the file is. */
export type Picks = Record<string, string[] | undefined>;

export interface Condition {
  column: string;
  operator: '=' | '!=' | '<' | '<=' | '>' | '>=';
  /** Alternatives for = and !=, and one number for the others. */
  values: string[];
}

export interface Selection {
  picks: Picks;
  conditions: Condition[];
  /** Numbers that stand for no measurement. */
  missing: number[];
  /** All rows are one curve, whatever the other columns hold. */
  isOneCurve?: boolean;
}

/** The pick that says so. */
export const oneCurve = 'curves=1';

export function formatConditions(conditions: Condition[]): string {
  return conditions.map(({ column, operator, values }) => column + operator + values.join('|')).join();
}
