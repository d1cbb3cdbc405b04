/** A suite's ratios as an SVG: a pair of bars for each timing, from 1× on a logarithmic axis. */
import { type Run, ratio, ratios, type SuiteResult } from './results.js';
import { geometricMean } from './timing.js';

const series = [
  { figure: 'executeMs', label: 'execute', colour: '#1f6fb2' },
  { figure: 'withNodesMs', label: 'with nodes', colour: '#e69f00' },
] as const;

const layout = { width: 900, left: 330, right: 50, top: 84, bottom: 34, row: 24, bar: 9 };

const escapeText = (value: string): string => value.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${escapeText(content)}</text>`;
}

function rectangle(x: number, y: number, width: number, height: number, colour: string): string {
  return `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${height}" fill="${colour}"/>`;
}

function legend({ timings }: SuiteResult): string[] {
  return series.flatMap(({ figure, label, colour }, index) => {
    const all = ratios(timings, figure);
    if (all.length === 0) return [];
    const x = 16 + 290 * index;
    return [
      rectangle(x, 56, 12, 12, colour),
      text(x + 18, 66, `${label}: geometric mean ${geometricMean(all).toFixed(2)}×`),
    ];
  });
}

export function drawChart({ device }: Run, suite: SuiteResult): string {
  const { width, left, right, top, bottom, row, bar } = layout;
  const octaves = series.flatMap(({ figure }) => ratios(suite.timings, figure)).map(Math.log2);
  const [lowest, highest] = [Math.floor(Math.min(0, ...octaves)), Math.ceil(Math.max(1, ...octaves))];
  const xOf = (value: number): number =>
    left + ((Math.log2(value) - lowest) / (highest - lowest)) * (width - left - right);
  const plotHeight = row * suite.timings.length;
  const height = top + plotHeight + bottom;

  const axis = Array.from({ length: highest - lowest + 1 }, (_, step) => 2 ** (lowest + step)).flatMap((tick) => [
    rectangle(xOf(tick) - 0.5, top, 1, plotHeight, tick === 1 ? '#333' : '#ddd'),
    text(xOf(tick), top + plotHeight + 18, `${tick}×`, 'text-anchor="middle"'),
  ]);
  const rows = suite.timings.flatMap((timing, index) => [
    text(left - 10, top + row * index + 16, `${timing.problem.name} ${timing.operation}`, 'text-anchor="end"'),
    ...series.flatMap(({ figure, colour }, place) => {
      const value = ratio(timing, figure);
      if (value === undefined) return [];
      const [from, to] = [xOf(Math.min(1, value)), xOf(Math.max(1, value))];
      const y = top + row * index + 3 + bar * place;
      return [rectangle(from, y, to - from, bar, colour), text(to + 4, y + 8, value.toFixed(2), 'font-size="9"')];
    }),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    rectangle(0, 0, width, height, '#fff'),
    text(16, 24, `Times faster than ${suite.rivalName ?? 'the rival'}`, 'font-size="16" font-weight="bold"'),
    text(16, 43, `${suite.name} on ${device.name}`),
    ...legend(suite),
    ...axis,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
