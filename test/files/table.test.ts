import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { csvLines } from '../../src/files/csv.js';
import { inputsOf } from './reading.js';

async function read(text: string, complex = false, pick = '') {
  const name = complex ? 'samples' : 'nodes';
  return (await inputsOf(text, pick ? `${name}=${pick}` : name))[name];
}

describe('gives the clean values', () => {
  test.each(
    Object.entries({
      plain: '0.5,-1.25,3\n2,0.001,4000\n',
      'a header, and no last line end': 'x,y,z\n0.5,-1.25,3\n2,0.001,4000',
      'a BOM and CRLF': '\ufeff0.5,-1.25,3\r\n2,0.001,4000\r\n',
      CR: 'x,y,z\r0.5,-1.25,3\r2,0.001,4000\r',
      tabs: 'x pos\ty pos\tz pos\n0.5\t-1.25\t3\n2\t0.001\t4000\n',
      'aligned spaces': '   0.5  -1.25 \t   3\n   2.   1e-3   4.0D+03  # checked\n',
      'semicolons and decimal commas': 'sep=;\nx;y;z\n0,5;-1,25;3\n2;0,001;4000\n',
      'spaces and decimal commas': '0,5 -1,25 3\n2 0,001 4000\n',
      'quoted decimal commas': '"x","y,\nwrapped","z"\n"0,5", "-1,25",3\n2,"0,001",4000\n',
      'titles, comments and blank rows':
        'Run 7,,\nExported,2024\n\n# a "note\nx,y,z\ns,m,m\n.5,−1.25,+3,\n,,\n% more\n2, 0.001 ,4000\n',
      'a quotation in the title': '"Run" of the "lab\n0.5,-1.25,3\n2,0.001,4000\n',
      'a long comment': `${'# note\n'.repeat(500)}0.5 -1.25 3\n2 0.001 4000\n`,
      "pandas's index": ',0,1,2\n0,0.5,-1.25,3\n1,2,0.001,4000\n',
      "R's row names": '"x" "y" "z"\n"1" 0.5 -1.25 3\n"2" 2 0.001 4000\n',
    }),
  )('%s', async (_name, text) => {
    expect(await read(text)).toEqual({ shape: [2, 3], real: [0.5, -1.25, 3, 2, 0.001, 4000] });
  });

  test.each([
    '1.5,-2\n0,0.25',
    'imag,real\n-2,1.5\n0.25,0',
    're,im,note\n-,-,-\n1.5,-2\n0,0.25,ok',
    '# Source: lab\n1.5 -2\n0 0.25',
    'Source:\tlab\n1.5\t-2\n0\t0.25',
    ' (1.5e+00-2e+00j)\n 0.25j',
    'f\n1.5 - 2i\n0 + 0.25i',
  ])('complex: %j', async (text) => {
    expect(await read(text, true)).toEqual({ shape: [2], real: [1.5, 0], imag: [-2, 0.25] });
  });

  test('one column with decimal commas', async () => {
    expect(await read('value\n1,5\n2,05\n3\n')).toEqual({ shape: [3], real: [1.5, 2.05, 3] });
  });

  test('one column under a title and an empty cell', async () => {
    expect(await read('Run\n""\nvalue\n1.5\n\n2\n')).toEqual({ shape: [2], real: [1.5, 2] });
  });

  test('of whatever we write', async () => {
    const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
    const arrays = fc.tuple(fc.constantFrom([12], [3, 4], [2, 6]), fc.boolean()).chain(([shape, complex]) => {
      const list = fc.array(number, { minLength: 12, maxLength: 12 });
      return fc.record({ shape: fc.constant(shape), real: list, imag: complex ? list : fc.constant(undefined) });
    });
    const survives = fc.asyncProperty(arrays, async (values) => {
      expect(await read([...csvLines(values)].join(''), true)).toEqual(values);
    });
    await fc.assert(survives, { seed: 3 });
  });
});

test.each([
  ['re,im\n1.5,2\n3.5,abc\n', 'line 3: expected a finite number in column "im", got "abc"'],
  ['1.5,oops,3\n3.5,4,5\n6,7,8\n', 'line 1: expected a finite number in column 2'],
  ['(1.5)\n2.5\n', 'line 1: expected a finite number'],
  ['v\nabout 1.5\n2.5\n', 'line 2: expected'],
  ['v\n－１．５\n2.5\n', 'line 2: expected a finite number'],
  ['re,im\n1.5,\n2.5,\n', 'line 2: expected a finite number in column "im"'],
  ['Run 7\n1,5\n2,7\n', 'line 2: "1,5" may be two numbers'],
  ['about 1.5\t2\n2.5\t3\n4\t5\n', 'line 1: expected'],
  ['value\n1.5\n""\n2.5\n', 'line 3: expected a finite number in column "value", got nothing'],
  ['value\n""\n2.5\n', 'line 2: expected a finite number in column "value", got nothing'],
  ['NA\n3.5\n4\n', 'line 1: expected a finite number'],
  ['1.5,2\n#N/A,4\n', 'line 2: expected a finite number in column 1'],
  ['# c\n\n1.5,2\n3.5,nan\n', 'line 4: expected a finite number'],
  ['1.5,2\n3.5,\n4.5,6\n', 'line 2: expected a finite number in column 2, got nothing'],
  ['1.5 2 3\n4 5\n6 7 8\n', 'line 2: expected 3 columns'],
  ['1.5,2\n3,4,5\n6,7\n', 'line 2: expected 2 columns'],
  ['1.5,2\n3,4\nTotal,6\n', 'line 3: expected a finite number'],
  ['1.5,2\n2.5,3\n"3,4\n5,6\n', 'line 3: expected a finite number in column 1, got "\\"3"'],
  ['1,5\n2,25\n', 'line 1: "1,5" may be two numbers'],
  ['1,234\t5\n6\t7\n', 'the comma in "1,234", in column 1, may mark decimals or thousands'],
  ['1.234;5\n6,5;7\n', 'line 2: "6,5" has a comma, but column 1 has decimal points'],
  ['0,1\n0.5,0.25\n', 'line 1: "0,1" may be data'],
  ['mag,phase\n1.5,2\n', 'expected two columns to be the real and imaginary parts'],
  ['x,y\n', 'expected a .npy file, a .npz file or a table of numbers'],
  ['1\x00,\x002\x00', 'UTF-16'],
])('refuses %j', async (text, message) => {
  await expect(read(text, true)).rejects.toThrow(message);
});

test('a long table keeps its rows and line numbers, with cells that span lines', async () => {
  const text = `x,note\n${'1.5,"a\nb"\n\n'.repeat(30_000)}`;
  expect((await read(text, false, 'x')).shape).toEqual([30_000]);
  await expect(read(`${text}oops,c`, false, 'x')).rejects.toThrow('line 90002:');
});

test('lines, characters and complex cells may lie across the blocks that a file is kept in', async () => {
  const { real, imag } = await read(`v\r\n${'−1.5\r\n\r\n'.repeat(40_001)}2+3j\r`, true);
  expect([new Set(real), real.length, imag?.indexOf(3)]).toEqual([new Set([-1.5, 2]), 40_002, 40_001]);
  await expect(read(`${'1.5\r\n'.repeat(40_000)}oops`)).rejects.toThrow('line 40001:');
});

test('any text gives finite values or a refusal', async () => {
  const pieces = fc.constantFrom(...'0 1 2.5 -3e2 1+2j , , ; " # t re NA x:'.split(' '), ' ', '\t', '\n', '\n', '\n');
  const property = fc.asyncProperty(fc.array(pieces, { maxLength: 30, size: 'max' }), async (text) => {
    const outcome = await read(text.join(''), true).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toMatchObject({ code: 'invalid_array' });
    else expect(outcome.real.length > 0 && outcome.real.every(Number.isFinite)).toBe(true);
  });
  await fc.assert(property, { seed: 4, numRuns: 1000 });
});
