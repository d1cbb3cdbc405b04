/** Markdown tables. Rows are printed one by one as they are measured, so the columns have fixed widths. */
export interface TableStyle {
  /** Adds what each side chose, and our steps' times. */
  detail: boolean;
}

export const digits = (value: number | undefined): string =>
  value === undefined ? '' : value >= 100 ? value.toFixed(0) : value.toPrecision(3);
export const times = (value: number | undefined): string => (value === undefined ? '' : `${value.toFixed(2)}×`);
export const error = (value: number | undefined): string => value?.toExponential(1) ?? '';

export type Column<Row> = [heading: string, cell: (timing: Row) => string, width?: number];

export function lineOf<Row>(shown: Column<Row>[], textOf: (column: Column<Row>) => string, fill = ' '): string {
  const cells = shown.map((column) => textOf(column).padEnd(column[2] ?? column[0].length, fill));
  return `| ${cells.join(' | ')} |`;
}

export function headingOf<Row>(title: string, shown: Column<Row>[]): string {
  return [`\n${title}\n`, lineOf(shown, ([heading]) => heading), lineOf(shown, () => '', '-')].join('\n');
}
