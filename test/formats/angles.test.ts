import { expect, test } from 'vitest';
import { degree, parseAngle, parseSkyPosition } from '../../src/formats/angles.js';

test.each([
  ['1.5arcsec', 1.5 / 3600],
  ['1.5 asec', 1.5 / 3600],
  ["-30'", -0.5],
  ['2e3mas', 2 / 3600],
  ['.5deg', 0.5],
  ['0', 0],
  ['1e-5', 1e-5 / degree],
])('%s is %d degrees', (text, degrees) => {
  expect(parseAngle(text) / degree).toBeCloseTo(degrees, 13);
});

test.each(['', 'arcsec', '1.5 seconds', '1constructor'])('"%s" is no angle', (text) => {
  expect(parseAngle(text)).toBeUndefined();
});

test.each([
  ['13h25m27.6s,-43d01m09s', 201.365, -43.0191667],
  ['13:25:27.6 -43:01:09', 201.365, -43.0191667],
  ['13 25 27.6, −43 01 09', 201.365, -43.0191667],
  ['13:25:27.6,-043.01.09.0', 201.365, -43.0191667],
  ['201d21m54s,+2°30\'00"', 201.365, 2.5],
  ['00:00:00,-00:30:00', 0, -0.5],
  ['201.365,-43.02', 201.365, -43.02],
  ['-1rad,90deg', 360 - 1 / degree, 90],
])('%s is at %d°, %d°', (text, ...degrees) => {
  expect(Object.values(parseSkyPosition(text)).map((angle) => angle / degree)).toEqual(
    degrees.map((each) => expect.closeTo(each, 6)),
  );
});

test.each(['10', '10,91', '25:00:00,0', '10:61:00,0', '1,2,3', 'M87,0'])('"%s" is no position', (text) => {
  expect(parseSkyPosition(text)).toBeUndefined();
});
