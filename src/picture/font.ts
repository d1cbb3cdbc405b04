/** A font with just what the axes' labels need. A glyph is up to nine rows, each a base-32 digit of five pixels. */

export const glyphWidth = 5;
export const glyphHeight = 9;

const glyphs: Record<string, string> = {
  0: 'ehjlphe',
  1: '4c4444e',
  2: 'eh1248v',
  3: 'v2421he',
  4: '26aiv22',
  5: 'vgu11he',
  6: '68guhhe',
  7: 'v124888',
  8: 'ehhehhe',
  9: 'ehhf12c',
  '.': '00000cc',
  '-': '000v000',
  '+': '044v440',
  a: '00e1fhf',
  c: '00egghe',
  d: '11djhhf',
  e: '00ehvge',
  f: '698s888',
  g: '00fhhhf1e',
  h: 'ggmphhh',
  i: '40c444e',
  k: 'ggikoki',
  l: 'c44444e',
  m: '00qllhh',
  n: '00mphhh',
  o: '00ehhhe',
  p: '00uhhhugg',
  q: '00fhhhf11',
  r: '00mpggg',
  s: '00ege1u',
  t: '88s8896',
  u: '00hhhjd',
  w: '00hhlla',
  x: '00ha4ah',
  y: '00hhhhf1e',
};

export function isInked(character: string, column: number, row: number): boolean {
  return ((Number.parseInt(glyphs[character]?.[row] ?? '0', 32) >> (glyphWidth - 1 - column)) & 1) === 1;
}
