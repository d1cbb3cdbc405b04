/** The TypeScript client's shared memory, with the CPU addon and without it. */
import { closeSync, cpSync, openSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { inSteps, nativeMemory } from '../../src/client/native-memory.js';
import { Client } from '../../src/index.js';
import { projectRoot } from '../../src/setup/paths.js';
import { loadAddon } from '../../src/workers/addon.js';
import { type Service, scratchFolder, start, until } from '../support/processes.js';
import { userProgram } from './user-program.js';

let service: Service;
beforeAll(async () => {
  service = await start('serve');
});

/** No machine copies this much in one step, and no piece's size divides it. */
const size = 2 ** 27 + 4099;

function mapped(bytes: number, flags = 'r+') {
  const { Mapping, copier } = nativeMemory()!;
  const memory = new (loadAddon('cpu').HostMemory)('test', bytes);
  const file = openSync(`/proc/self/fd/${memory.descriptor}`, flags);
  const mapping = new Mapping(file);
  closeSync(file);
  onTestFinished(() => {
    mapping.close();
    memory.close();
  });
  return { memory, mapping, copier };
}

test('a large copy moves just its bytes, either way, and lets the event loop run', async () => {
  const { memory, mapping, copier } = mapped(size + 128);
  const values = Buffer.alloc(size, 'a period of 23 letters.');
  let turned = false;
  setImmediate(() => (turned = true));
  await inSteps(values, (rest, done) => copier.write(mapping, rest, 64 + done));
  expect(turned).toBe(true);
  const framed = Buffer.concat([Buffer.alloc(64), values, Buffer.alloc(64)]);
  expect(framed.equals(memory.bytes)).toBe(true);

  const around = Buffer.alloc(size + 2, 7);
  const target = around.subarray(1, -1);
  await inSteps(target, (rest) => copier.touch(rest));
  await inSteps(target, (rest, done) => copier.read(mapping, rest, 64 + done));
  expect([around[0], target.equals(values), around.at(-1)]).toEqual([7, true, 7]);
});

test('a copy ends with an error if its array is transferred or its mapping closed', async () => {
  const { mapping, copier } = mapped(size);
  const read = (target: Uint8Array) => inSteps(target, (rest, done) => copier.read(mapping, rest, done));
  const buffer = new ArrayBuffer(size);
  const transferred = read(new Uint8Array(buffer));
  structuredClone(buffer, { transfer: [buffer] });
  await expect(transferred).rejects.toThrow('An array was transferred or resized');
  const closed = read(new Uint8Array(size));
  mapping.close();
  await expect(closed).rejects.toThrow('do not lie within the memory');
});

test('what would end the process is refused', () => {
  const { mapping, copier } = mapped(4096, 'r');
  for (const position of [-1, 4089, 2 ** 53])
    expect(() => copier.read(mapping, new Uint8Array(8), position)).toThrow(RangeError);
  expect(() => copier.write(mapping, new Uint8Array(8), 0)).toThrow(RangeError);
  const file = openSync(import.meta.filename, 'r');
  onTestFinished(() => closeSync(file));
  expect(() => new (nativeMemory()!.Mapping)(file)).toThrow('not sealed against shrinking');
});

test('an abort during a copy leaves no mapping, and the next call works', async () => {
  const mappings = () => readFileSync('/proc/self/maps', 'utf8').match(/memfd:nfft-/g)?.length ?? 0;
  const client = new Client({ url: service.url });
  onTestFinished(() => client.close());
  const plan = client.plan(new Float64Array(2 ** 10), { modes: [2] });
  const samples = { shape: [2 ** 12, 2 ** 10], data: new Float64Array(2 ** 23).fill(1), complex: true };
  const abort = new AbortController();
  const aborted = plan.adjoint(samples, { signal: abort.signal });
  while (mappings() === 0) await new Promise(setImmediate);
  abort.abort();
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
  await until(() => mappings() === 0);
  const { via, data } = await plan.adjoint(samples);
  expect([via, data.at(-1)]).toEqual(['shared', expect.closeTo(2 ** 10, 2)]);
  await plan.close();
  await client.close();
  await until(() => mappings() === 0);
});

function installationWithoutAddon() {
  const root = scratchFolder();
  for (const name of ['dist', 'package.json']) cpSync(join(projectRoot, name), join(root, name), { recursive: true });
  symlinkSync(join(projectRoot, 'node_modules'), join(root, 'node_modules'));
  return root;
}

test.each([
  ['with', () => projectRoot, true],
  ['without', installationWithoutAddon, false],
])('%s the addon, large results are right, can be transferred and do not pile up', async (_name, root, loads) => {
  // With every node at 0, each sample is the sum of its coefficients.
  const script = `
    const { readFileSync } = await import('node:fs');
    const hasAddon = () => readFileSync('/proc/self/maps', 'utf8').includes('nfft_cpu.node');
    await client.plan([0], { modes: [2] }).adjoint([1]);
    const early = hasAddon();
    const [batch, nodes, modes] = [1031, 1009, 600];
    const plan = client.plan(new Float64Array(nodes), { modes: [modes], tolerance: 1e-9 });
    const input = { shape: [batch, modes], data: new Float64Array(2 * batch * modes), complex: true };
    const ways = new Set();
    let [wrong, mostBytes] = [0, 0];
    for (let round = 0; round < 24; round++) {
      for (let row = 0; row < batch; row++) input.data[2 * modes * row] = row + round;
      const { via, data } = await plan.forward(input);
      const moved = round % 8 ? data : structuredClone(data, { transfer: [data.buffer] });
      if (data.length !== (round % 8 ? 2 * batch * nodes : 0)) wrong++;
      for (let at = 0; at < batch * nodes; at++)
        if (!(Math.abs(moved[2 * at] - Math.floor(at / nodes) - round) < 1e-4)) wrong++;
      ways.add(via);
      mostBytes = Math.max(mostBytes, process.memoryUsage().arrayBuffers);
    }
    console.log(JSON.stringify({ early, late: hasAddon(), ways: [...ways], wrong, results: mostBytes / (16 * batch * nodes) }));`;
  const program = userProgram(script, { NFFT_URL: service.url }, process.execPath, root());
  expect(await program.exited, program.output).toBe(0);
  const { results, ...seen } = JSON.parse(program.output);
  expect(seen).toEqual({ early: false, late: loads, ways: ['shared'], wrong: 0 });
  expect(results).toBeLessThan(14);
});
