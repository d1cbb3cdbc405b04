/** Which rows of a table of curves are used, and to which curve each goes. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDecimal } from '../../src/files/text/decimal.js';
import { TextRows } from '../../src/files/text/rows.js';
import { curveOf, read } from './reading.js';

const count = (length: number) => Array.from({ length }, (_, at) => at);
const withRow = (row: string) => `mjd,mag,magerr,note\n1.5,15,0.1,a\n${row}\n3.5,17,0.1,b\n4.5,18,0.1,8"\n`;

test.each([
  '2.5,,0.1',
  '2.5,NaN,0.1',
  ',16,0.1',
  '2.5,16',
  '2.5,>16.5,0.1',
  '2.5,99.99,0.1',
  '2.5,16,-99',
  '2.5,--,--',
  '2.5,-1,1',
])('the row %s is left out and counted', async (row) => {
  const { times } = await read(withRow(row), 'missing=-1');
  expect(times.values.real).toEqual([1.5, 3.5, 4.5]);
  expect(times.origin.table.rows).toEqual({ read: 4, used: 3, unmeasured: 1, unchosen: 0 });
});

test.each([
  '2.5,1 6,0.1',
  '2.5,16x,0.1',
  'Total',
  '2.5,,oops',
  '2.5,1e999,0.1',
  '2.5,1+2j,0.1',
  '2,5,16,0.1,ok',
  '2.5,"16,0.1',
])('the row %s is refused with its line', async (row) => {
  await expect(read(withRow(row))).rejects.toThrow(/^line 3: /);
});

test.each(['"thin cloud', '5" seeing', '"a" or "b"', 'cloud, wind, rain', '"two\nlines, 2"', 'bad # 5', '\xff'])(
  'the remark %j does no harm',
  async (note) => {
    expect((await curveOf(Buffer.from(withRow(`2.5,16,0.1,${note}`), 'latin1'))).values).toEqual([15, 16, 17, 18]);
  },
);

describe('ids', () => {
  const ids = ['9007199254740993', '9007199254740992', '007', 'RR "Lyr", α'];
  const cell = (id: string) => `"${id.replaceAll('"', '""')}"`;
  const text = `object,time,flux\n${count(20)
    .map((at) => `${cell(ids[at % 4])},${at},${at}.5\n`)
    .join('')}`;

  test('are kept exactly, and gather their rows', async () => {
    expect(await curveOf(`${text}never,1,\nTotal\n`)).toMatchObject({
      ids: [...ids, 'never'],
      offsets: [0, 5, 10, 15, 20, 20],
      times: count(20).map((at) => 4 * (at % 5) + Math.floor(at / 5)),
    });
  });

  test('are the same with quotes or padding', async () => {
    const cells = ['a b', '"a b"', ' a b ', '" a b"', 'a b\u00a0', '"x""y"', 'x"y', 'a b'];
    const rows = cells.map((id, at) => `${id},${at},1\n`).join('');
    expect(await curveOf(`object,time,flux\n${rows}`)).toMatchObject({ ids: ['a b', 'x"y'], offsets: [0, 6, 8] });
  });

  test('may be the bands as well', async () => {
    const curve = await curveOf('k,time,flux\nb,1,\na,2,1\nb,3,1\na,4,1\n', 'ids=k,bands=k');
    expect(curve).toMatchObject({ ids: ['b', 'a'], times: [3, 2, 4], bands: ['b', 'a', 'a'] });
  });

  test('choose rows by all their digits', async () => {
    expect((await curveOf(text, '', `object=${ids[0]}`)).ids).toEqual([ids[0]]);
  });

  test.each([
    [`${text},1,2\n`, 'line 22: expected an id in column "object"'],
    [`${text}${'x'.repeat(201)},1,2\n`, 'line 22: expected an id of at most 200'],
    [Buffer.from('object,time,flux\n\xc5,1,2\n', 'latin1'), 'line 2: the id'],
    [
      `id,time,flux\n${count(20)
        .map((at) => `${at >> 1},${at},1\n`)
        .join('')}`,
      'no id in column "id" has the 4 rows',
    ],
    ['object,target,time,flux\na,b,1,2\n', 'may each tell the curves apart; say which with a pick, such as ids=object'],
  ])('are refused: %#', async (file, message) => {
    await expect(read(file)).rejects.toThrow(message);
  });
});

describe('where', () => {
  const text =
    'time,flux,quality,camera,valid\n1,1,0,a,True\n2,1,0.0,b,False\n3,oops,128,c,False\n4,1,,a,True\n5,1,4,b,True\n';

  test.each([
    ['quality=0', [1, 2]],
    ['quality!=128', [1, 2, 4, 5]],
    ['quality<=4,time>1', [2, 5]],
    ['quality<4', [1, 2]],
    ['camera=a|b,time>=4', [4, 5]],
    ['quality=', [4]],
    ['valid=true', [1, 4, 5]],
  ])('%s', async (where, expected) => {
    const { times } = await read(text, '', where);
    expect(times.values.real).toEqual(expected);
    expect(times.origin.table).toMatchObject({ where, rows: { read: 5, unchosen: 5 - expected.length } });
  });

  test.each([
    ['quality', 'expected COLUMN=VALUE'],
    ['quality<low', 'expected a number'],
    ['grade=0', 'expected one column "grade"'],
    ['camera<1', 'line 2: expected a finite number in column "camera"'],
    ['camera=z', '5 that `where` does not choose'],
  ])('%s is refused', async (where, message) => {
    await expect(read(text, '', where)).rejects.toThrow(message);
  });
});

test('threads keep the rows, the quoted cells and the lines of a long table', async () => {
  const note = `"${'a, b\r\n'.repeat(9)}c"`;
  const text = `star,time,flux,note\r\n${count(70_000)
    .map((at) => `s${at % 7},${at},1.5,${note}\r\n`)
    .join('')}`;
  expect(text.length).toBeGreaterThan(5e6);
  const { times, offsets } = await curveOf(text);
  expect(offsets).toEqual(count(8).map((at) => 10_000 * at));
  expect(times).toEqual(count(70_000).map((at) => 7 * (at % 10_000) + Math.floor(at / 10_000)));
  await expect(read(`${text}s0,1,oops\r\n`)).rejects.toThrow('line 700002: ');
});

test('the quick way through a plain row gives the same cells as the other', () => {
  const cellsOf = (text: string, separator: string) => {
    const rows = new TextRows({ bytes: Buffer.from(text), dialect: { separator, width: 3 } });
    const found = [];
    while (rows.next()) found.push(count(rows.count).map((at) => [rows.text(at), rows.number(at, '.')]));
    return found.slice(1);
  };
  const parts = ['12', '-0.5', '1e3', 'a', 'é', ' ', '\t', '"', '"7"', '"a b"', '#', ',', ',', ',', '\n', '\r\n'];
  const text = fc.array(fc.constantFrom(...parts)).map((some) => `${some.join('')}\n`);
  // A row with padding turns the quick way off.
  const check = (rows: string, separator: string) => {
    expect(cellsOf(`1\n${rows}`, separator)).toEqual(cellsOf(` 1\n${rows}`, separator));
  };
  fc.assert(fc.property(text, fc.constantFrom(',', '\t'), check), { seed: 7, numRuns: 5000 });
});

test('a decimal is the double that Number makes of it', () => {
  const parse = (text: string) => parseDecimal(Buffer.from(text), 0, text.length, '.'.charCodeAt(0));
  const decimals = fc.stringMatching(/^[-+]?\d{0,19}\.?\d{0,24}([eE][-+]?\d{0,2})?$/);
  fc.assert(
    fc.property(decimals, (text) => Object.is(parse(text), text === '' ? Number.NaN : Number(text))),
    { seed: 5, numRuns: 5000 },
  );
});
