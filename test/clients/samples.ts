/** Files for the clients' tests. */
import { crc32, deflateRawSync } from 'node:zlib';
import { Random } from '../../bench/random.js';

export const curvePeriod = 0.8;

export function curveTable() {
  const random = new Random(5);
  const rows = Array.from({ length: 150 }, (_, index) => {
    const time = (index + random.uniform()) / 3;
    return [
      time,
      4 + Math.sin((2 * Math.PI * time) / curvePeriod) + 0.1 * random.uniform(),
      0.1 + 0.1 * random.uniform(),
    ].join();
  });
  return `t,mag,magerr\n${rows.join('\n')}\n`;
}

/** As `numpy.savez_compressed` writes. `lie` changes what the zip states about each member. */
export function npzOf(members: Record<string, Buffer>, lie: { size?: number; checksum?: number } = {}) {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const halves = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  let [files, index] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [member, content] of Object.entries(members)) {
    const [name, packed] = [Buffer.from(`${member}.npy`), deflateRawSync(content)];
    const sizes = words(lie.checksum ?? crc32(content), packed.length, lie.size ?? content.length);
    const common = Buffer.concat([halves(20, 0, 8, 0, 33), sizes, halves(name.length, 0)]);
    index = Buffer.concat([
      index,
      words(0x02014b50),
      halves(20),
      common,
      halves(0, 0, 0),
      words(0, files.length),
      name,
    ]);
    files = Buffer.concat([files, words(0x04034b50), common, name, packed]);
  }
  const count = Object.keys(members).length;
  return Buffer.concat([
    files,
    index,
    words(0x06054b50),
    halves(0, 0, count, count),
    words(index.length, files.length),
    halves(0),
  ]);
}
