/** A light curve's table gives the clean file's numbers, or a refusal whose advice gives them. */
import { describe, expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import { curveOf, inputsOf } from './reading.js';

const random = new Random(8);
const points = Array.from({ length: 60 }, (_, at) => {
  const time = Number((58_300 + 7 * at + 5 * random.uniform()).toFixed(5));
  const value = Number((15 + 0.1 * Math.sin((2 * Math.PI * time) / 0.6137)).toFixed(4));
  return { t: time, v: value, e: Number((0.02 + 0.02 * random.uniform()).toFixed(4)), at };
});
type Point = (typeof points)[number];

const rows = (write: (point: Point) => string, from = points) => `${from.map(write).join('\n')}\n`;
const pad = (cell: unknown, width: number) => String(cell).padStart(width);
const twoColumns = { times: points.map(({ t }) => t), values: points.map(({ v }) => v) };
const clean = { ...twoColumns, errors: points.map(({ e }) => e) };
const shuffled = points.map((_, at) => ({ ...points[(at * 37) % 60], at }));

/** The first pick that the refusal offers. */
async function adviceFor(text: string, cause: string) {
  const { message } = await curveOf(text).catch((error) => error);
  expect(message).toContain(cause);
  return message.match(/times=[\w.]+(,\w+=[\w.]+)+/)[0];
}

const ordered = rows(({ t, v, e }) => `${t} ${v} ${e}`);
const reordered = rows(({ t, v, e }) => `${v} ${e} ${t}`);
const withColumn = (name: string, cell: (point: Point) => string | number, offset = 0) =>
  `mjd,mag,magerr,${name}\n${rows((point) => `${point.t},${point.v + offset * (point.at % 2)},${point.e},${cell(point)}`)}`;

describe('reads', () => {
  test.each(
    Object.entries({
      'no header': ordered,
      'unknown names': `Zeit Wert Fehler\n${ordered}`,
      'names in another order': `flux flux_err BJD\n${reordered}`,
      'names in a comment': `# mag sigma mjd\n${reordered}`,
      'prose in a comment': `# Flux against time\n${ordered}`,
      'a title with names in it': `Flux time series of RR Lyr\n${ordered}`,
      'a title with a number above a rule': `2020 season\n--- --- ---\n${ordered}`,
      'a commented title above unknown names': `# Flux time series\n# Zeit Wert Fehler\n${ordered}`,
      'a commented title': `# Flux time series\n${ordered}`,
      'commented units below unknown names': `# Zeit Wert Fehler\n# d mag mag\n${ordered}`,
      'units among names, above wide gaps': `# time (d) mag err (mag)\n${ordered.replaceAll(' ', '  ')}`,
      'an IPAC header that is not aligned': `|mag|magerr|mjd|\n${reordered}`,
      'IPAC with keywords, blanks and spaces in cells': `${'\\key = 1 2 3\n'.repeat(400)}\\ note
|    name|  x|     mag|  magerr|         mjd|
|    char|int|    real|    real|      double|
|        |   |     mag|     mag|           d|
${rows(({ t, v, e, at }) => `   RR Lyr${pad(at % 3 ? at : '', 4)}${pad(v, 9)}${pad(e, 9)}${pad(t, 13)}`)}`,
      'IPAC with dashes': `|--mag--|-magerr-|---mjd---|\n${reordered}`,
      'a comment above a commented rule': `# mag magerr mjd\n# --- ------ ---\n#\n${reordered}`,
      'a comment above one long rule': `# mag magerr mjd\n#----------------\n${reordered}`,
      'a comment above a bare rule': `# mag magerr mjd\n--- ------ ---\n${reordered}`,
      'a comment above units and a remark': `# mag magerr mjd\n# mag mag d\n# made in 2020\n${reordered}`,
      'a header between rules': `=====\nmag magerr mjd\n=== ====== ===\n${reordered}`,
      'bars between cells': `| mag | magerr | mjd |\n|---|---|---|\n${rows(({ t, v, e }) => `| ${v} | ${e} | ${t} |`)}`,
      'empty cells between tabs': `x\tmjd\tz\tmag\terr\n${rows(({ t, v, e, at }) => (at % 2 ? `${at}\t${t}\t\t${v}\t${e}` : `\t${t}\t${at}\t${v}\t${e}`))}`,
      'an empty column between tabs': `# mjd\tx\tmag\terr\n${rows(({ t, v, e }) => `${t}\t\t${v}\t${e}`)}`,
      'spaces in cells between tabs': `star name\tmag\tmag err\tmjd\n${rows(({ t, v, e }) => `HD 12 34\t${v}\t${e}\t${t}`)}`,
      'tabs that line up columns': rows(({ t, v, e }) => `${t.toFixed(5)}\t${v.toFixed(4)}\t\t${e}`),
      'ragged tabs under a header': `t\t\tmag\terr\n${rows(({ t, v, e, at }) => `${t}\t${at % 2 ? '\t' : ''}${v}\t${e}`)}`,
      'empty cells in ECSV': `# %ECSV 1.0\nx mjd mag err z\n${rows(({ t, v, e, at }) => `"" ${t} ${v} ${e} ${at % 4 ? '""' : at}`)}`,
      'one label': withColumn('Aufbau', () => 'A'),
      'a number for each exposure': withColumn('expid', ({ at }) => 5000 + at),
      'quality flags': withColumn('quality', ({ at }) => (at % 5 ? 0 : 128)),
      remarks: withColumn('remarks', ({ at }) => (at % 5 ? '' : 'cloudy')),
      'an air mass': withColumn('X', ({ at }) => `1.${at}5`),
      'remarks under any name': withColumn('Bemerkung', ({ at }) => (at % 5 ? '' : 'Wolken')),
      "a logger's other reading": withColumn('humidity', ({ at }) => 40 + at),
      'an exposure time': withColumn('exptime', ({ at }) => (at % 2 ? 30 : 60)),
    }),
  )('%s', async (_name, text) => {
    expect(await curveOf(text)).toMatchObject(clean);
  });

  test.each([
    ['day mag err\n', 1],
    ['', 58_300],
  ])('whole times under %j, from %i', async (header, first) => {
    const times = points.map(({ at }) => at + first);
    expect(await curveOf(header + rows(({ v, e, at }) => `${at + first} ${v} ${e}`))).toEqual({ ...clean, times });
  });

  test.each([
    ['an air mass in a comment', `# mjd mag airmass\n${ordered}`],
    ['an error of the time', `time time_err flux\n${rows(({ t, v, e }) => `${t} ${e} ${v}`)}`],
    ['an id for each row', `id,time,flux\n${rows(({ t, v, at }) => `${at},${t},${v}`)}`],
  ])('no errors beside %s', async (_name, text) => {
    expect(await curveOf(text)).toEqual(twoColumns);
  });

  test('times that count, beside values that rise', async () => {
    expect((await curveOf(rows(({ t, at }) => `${at} ${t}`))).values).toEqual(clean.times);
  });

  test('times in no order', async () => {
    expect((await curveOf(rows(({ t, v, e }) => `${t} ${v} ${e}`, shuffled))).times).toEqual(
      shuffled.map(({ t }) => t),
    );
  });
});

describe('several curves', () => {
  const stars = (label: (star: number) => string) =>
    Array.from({ length: 20 }, (_, star) => rows(({ t, v, e }) => `${t},${v},${e}${label(star)}`));

  test.each(
    Object.entries({
      labels: withColumn('k', ({ at }) => 'AB'[at % 2]),
      codes: withColumn('k', ({ at }) => at % 2),
      decimals: withColumn('k', ({ at }) => (at % 2 ? 0.55 : 0.65), 1),
      'a label on every other row': withColumn('k', ({ at }) => (at % 2 ? 'B' : '')),
      'numbered stars, one after another': `mjd,mag,err,k\n${stars((star) => `,${star}`).join('')}`,
    }),
  )('under an unknown name are refused until a pick explains them: %s', async (_name, text) => {
    for (const pick of ['', 'times=mjd,values=mag']) {
      await expect(curveOf(text, pick)).rejects.toThrow(
        /several curves, since column "k" has .*ids=k.*bands=k.*curves=1/,
      );
    }
    const lines = text.split('\n').slice(1, -1);
    expect((await curveOf(text, 'curves=1')).times).toEqual(lines.map(Number.parseFloat));
    expect((await curveOf(text, 'bands=k')).bands).toEqual(lines.map((line) => line.split(',')[3]));
  });

  test.each(['\n', '# next star\n'])('between lines of %j are refused', async (gap) => {
    const text = stars(() => '').join(gap);
    await expect(curveOf(text)).rejects.toThrow('line 62: the rows may be several curves');
    expect((await curveOf(text, 'curves=1')).times).toHaveLength(1200);
  });

  test('are not what blank lines between seasons make', async () => {
    expect(await curveOf(rows(({ t, v, e, at }) => `${at % 20 ? '' : '\n'}${t} ${v} ${e}`))).toEqual(clean);
  });
});

describe('the pick that a refusal offers gives the clean curve', () => {
  const counter = 'may count or label the rows';
  const names = 'expected columns of time, value and perhaps error';
  test.each([
    [
      'an air mass with no header',
      rows(({ t, v, at }) => `${t} ${v} 1.${(at * 37) % 60}`),
      'column 3 does not look like the errors',
    ],
    ['a row counter', rows(({ t, v, at }) => `${at + 1} ${t} ${v}`), counter],
    ['a counter with gaps', rows(({ t, v, at }) => `${at * 2 + (at % 2)},${t},${v}`), counter],
    ['a named counter', `Nr;Zeit;Wert\n${rows(({ t, v, at }) => `${at};${t};${v}`)}`, counter],
    ["a star's number", rows(({ t, v }) => `1234 ${t} ${v}`), counter],
    ["pandas' index", `,mjd,mag,X\n${rows(({ t, v, at }) => `${at},${t},${v},1.${at}1`)}`, names],
    [
      "pandas' index, and names with spaces",
      `,my time,V mag,X\n${rows(({ t, v, at }) => `${at},${t},${v},1.${at}1`)}`,
      names,
    ],
    ["a logger's second reading", `time,temperature,humidity\n${ordered.replaceAll(' ', ',')}`, names],
    ['an error of another quantity', `mjd mag flux_err\n${ordered}`, names],
  ])('%s', async (_name, text, cause) => {
    expect(await curveOf(text, await adviceFor(text, cause))).toEqual(twoColumns);
  });

  test('among two times and two kinds of value', async () => {
    const text = `,mjd,hjd,mag,flux,flux_err,mag_err\n${rows(({ t, v, e, at }) => `${at},${t},${t + 1},${v},${1 / v},${e / 2},${e}`)}`;
    expect(await curveOf(text, await adviceFor(text, names))).toEqual(clean);
  });

  test.each([0, 58_000])('a counter beside times in no order, from %i', async (epoch) => {
    const text = rows(({ t, v, at }) => `${at} ${t - epoch} ${v}`, shuffled);
    expect((await curveOf(text, await adviceFor(text, counter))).times).toEqual(shuffled.map(({ t }) => t - epoch));
  });
});

describe('columns in another order are refused, with a pick that works', () => {
  const valuesLast = rows(({ t, v, e }) => `${t} ${e} ${v}`);
  test.each([
    ['times in the last column', reordered, 'column 3 is in order'],
    ['names with spaces', `Julian date  mag error  V mag\n${valuesLast}`, 'column 3 is too large'],
    ['a line for each name', `# 1 MJD\n# 2 MAGERR_AUTO\n# 3 MAG_AUTO\n${valuesLast}`, 'column 3 is too large'],
    ['four columns', rows(({ t, v, e, at }) => `${at} ${t} ${v} ${e}`), 'columns 1, 2, 3, 4'],
    [
      'five columns',
      rows(({ t, v, e, at }) => `${t} ${v} ${e} 4.${(at * 37) % 60} ${500 + ((at * 7) % 60)}`),
      'columns 1, 2, 3, 4, 5',
    ],
    ['two names in prose', `# Flux time plot\n${ordered}`, 'expected columns'],
    ['a name in prose', `# my time plot\n${ordered}`, 'expected columns'],
  ])('%s', async (_name, text, cause) => {
    expect(await curveOf(text, await adviceFor(text, cause))).toEqual(clean);
  });
});

test('an air mass beside fluxes that scatter more is not taken for their errors', async () => {
  const text = rows(({ t, v, at }) => `${t} ${1000 * v} 1.${(at * 37) % 60}`);
  await expect(curveOf(text)).rejects.toThrow('column 3 may be errors, or an air mass');
});

describe('an empty cell keeps its place', () => {
  const bands = (empty: string, gap: string) =>
    rows(({ t, v, at }) => (at % 2 ? [t, v, empty] : [t, empty, v + 1]).join(gap));
  test.each([
    ['between tabs', `t\tg\tr\n${bands('', '\t')}`],
    ['with no header', bands('', '\t')],
    ['in ECSV', `# %ECSV 1.0\nt g r\n${bands('""', ' ')}`],
  ])('%s', async (_name, text) => {
    expect((await curveOf(text, 'times=1,values=2')).values).toEqual(clean.values.filter((_, at) => at % 2));
  });

  test.each(['mjd\tmag\terr\tairmass', '# mjd mag err airmass'])('before an air mass, under %j', async (header) => {
    const text = `${header}\n${rows(({ t, v, at }) => `${t}\t${v}\t\t1.${at}1`)}`;
    await expect(curveOf(text)).rejects.toThrow(
      'column "err" has no error for any value; do without, by the pick errors=',
    );
    expect(await curveOf(text, 'errors=')).toEqual(twoColumns);
  });
});

test.each(
  Object.entries({
    'single spaces, as pandas writes': `mjd mag err\n${rows(({ t, v, at }) => (at % 2 ? `${t} ${v} ` : `${t}  ${v}`))}`,
    'a rule, as astropy writes': `when g r\n---- --- ---\n${rows(({ t, v, at }) => `${t} ${pad(v, at % 2 ? 8 : 16)}`)}`,
    'aligned names': `# mjd        mag     err    X\n${rows(({ t, v }) => `${t}  ${v}         1.25`)}`,
  }),
)('a blank cell in every row between spaces is refused: %s', async (_name, text) => {
  await expect(curveOf(text)).rejects.toMatchObject({ code: 'invalid_array' });
  await expect(curveOf(text, 'times=1,values=2')).rejects.toThrow('write an empty cell as ""');
});

test("a title above times that count from 1 is not taken for R's header", async () => {
  const text = rows(({ v, e, at }) => `${at + 1} ${v} ${e}`);
  await expect(curveOf(`Mein Stern\n${text}`)).rejects.toThrow('the first line may be a title');
  expect(await curveOf(`Zeit Wert\n${rows(({ t, v, at }) => `${at + 1} ${t} ${v}`)}`)).toEqual(twoColumns);
});

describe("pandas' index", () => {
  const indexed = rows(({ t, v, e, at }) => `${at},${t},${v},${e}`);

  test('is not picked by mistake', async () => {
    const text = `,a,b,c\n${indexed}`;
    await expect(curveOf(text, 'times=1,values=2,errors=3')).rejects.toThrow('column 1 holds the row numbers');
    expect(await curveOf(text, 'times=2,values=3,errors=4')).toEqual(clean);
  });

  test('may be the times where nothing else can', async () => {
    const curve = await curveOf(`,mag\n${rows(({ v, at }) => `${at},${v}`)}`, 'times=1,values=2');
    expect(curve).toEqual({ times: points.map(({ at }) => at), values: clean.values });
  });

  test('comes with names that count from 0', async () => {
    const text = `,0,1,2\n${indexed}`;
    await expect(curveOf(text, 'times=1,values=2')).rejects.toThrow("may be a column's name or its number");
    expect(await curveOf(text, 'times=0,values=1,errors=2')).toEqual(clean);
  });
});

test('an air mass does not stand in for the times', async () => {
  await expect(curveOf(`airmass mag magerr\n${ordered}`)).rejects.toThrow(
    /expected columns of time, value.*times=COLUMN/,
  );
});

test('a row counter is no real part', async () => {
  const text = rows(({ v, at }) => `${at} ${v}`);
  await expect(inputsOf(text, 'samples')).rejects.toThrow('may count the rows; pick samples=2 if');
  expect((await inputsOf(text, 'samples=2')).samples.real).toEqual(clean.values);
  expect((await inputsOf(text, 'samples=1:2')).samples.imag).toEqual(clean.values);
});
