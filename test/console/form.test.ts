/** From files to a job. */
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { operations } from '../../src/spec/operations/index.js';
import { npzOf } from '../clients/samples.js';
import { inEachBrowser, phone } from './browser.js';
import { drawn, expectPeriod, npy, onDisk, planeWaves, starRows, starTable, useService } from './visits.js';

const newUser = useService();
const waves = planeWaves([[3, -5]]);

inEachBrowser((open) => {
  test("another star's table replaces single files, and they replace it", async () => {
    const tab = await newUser(open).visit();
    const column = (period: number, index: number) =>
      starRows(period)
        .map((row) => row[index])
        .join('\n');
    await tab.drop({ 'times.txt': column(0.8, 0), 'values.txt': column(0.8, 1), 'errors.txt': column(0.8, 2) });
    await tab.fill('highest frequency', '3');
    await tab.click('Run');
    await expectPeriod(tab, 0.8);

    await tab.drop({ 'other.csv': starTable(1.7) });
    await tab.click('Run');
    await expectPeriod(tab, 1.7);
    await tab.sees('other.csv', 'h1');

    await tab.drop({ 'times.txt': column(0.5, 0) });
    await tab.sees('No longer used: other.csv');
    await tab.click('Run');
    await tab.sees('periodogram needs values', '[role=alert]');
  });

  test('a file that was mended on disk is asked for again, and its text stays text', async () => {
    const tab = await newUser(open).visit('', phone);
    const [path] = onDisk({ '<i id=injected>.csv': `${starTable(0.8)}41,<img src=x id=injected>,0.1\n` });
    await tab.choose('Choose files', path);
    await tab.fill('highest frequency', '3');
    await tab.click('Run');
    await tab.sees(/line 122.*<img src=x id=injected>/, '.run-bar');
    await tab.hasInView('.run-bar [role=alert]');
    expect(await tab.page.$('#injected')).toBeNull();

    writeFileSync(path, `${starTable(0.8)}41,4.00000000000000000000000001,0.1\n`);
    await tab.click('Run');
    await tab.sees('Choose the file again', '.run-bar');
    await tab.choose('Choose <i id=injected>.csv again', path);
    await tab.click('Run');
    await expectPeriod(tab, 0.8);
    await tab.hasInView('.facts');
    expect(await tab.page.$('#injected')).toBeNull();
  });

  test('inputs outlast a change of operation, and a misplaced file can be moved or removed', async () => {
    const user = newUser(open);
    const tab = await user.visit();
    const [nodes, samples] = onDisk({ 'a.npy': waves.nodes, 'b.npy': waves.samples });
    await tab.choose('File for nodes', nodes);
    await tab.choose('File for weights', samples);
    await tab.select('Use b.npy as', 'samples');
    await tab.drop({ 'stray.npy': waves.nodes }, '.inputs li:nth-child(3)');
    await tab.click('Remove stray.npy');
    await tab.click('Run');
    await tab.sees('modes is required', '[role=alert]');
    await tab.fill('modes', '16x16');

    await tab.select('Operation', 'inverse');
    await tab.select('kind', 'tv');
    await tab.fill('weight', '0.01');
    await tab.click('Run', 2);
    expect((await drawn(tab, 'Coefficients')).top).toMatchObject({ x: -5, y: 3 });
    await drawn(tab, 'Objective');
    const jobs = await user.jobs();
    expect(jobs).toMatchObject([{ spec: { operation: 'inverse', penalty: { kind: 'tv', weight: 0.01 } } }]);
    expect(Object.keys(jobs[0].inputs).toSorted()).toEqual(['nodes', 'samples']);
  });

  test('a dropped file shows what it holds, and its units are offered', async () => {
    const user = newUser(open);
    const tab = await user.visit('workers');
    const traj = npy([3, 2], [-16, 8, 0, -8, 15, 2]);
    await tab.drop({ 'scan.npz': npzOf({ traj, ksp: npy([3], [1, 2, 3], [0, 0, 0]) }) });
    await tab.sees(/traj\s+\(3, 2\)\s+float64/);
    expect(await drawn(tab, 'Nodes')).toMatchObject({ x: [-16, 0, 15], y: [8, -8, 2] });
    await tab.click('Use pixels, with 32x16 modes');
    await tab.click('Run');
    await tab.sees('completed', '.byline');
    expect(await user.jobs()).toMatchObject([{ spec: { operation: 'adjoint', units: 'pixels', modes: [32, 16] } }]);
  });

  test('every field and input of every operation is offered', async () => {
    const tab = await newUser(open).visit();
    for (const { name, schema, inputs } of operations) {
      await tab.select('Operation', name);
      const offered = await tab.page.$$eval('.fields [name]', (all) => all.map((each) => each.name.split('.')[0]));
      expect(new Set(['operation', 'inputs', ...offered])).toEqual(new Set(Object.keys(schema.properties)));
      expect(await tab.texts('.inputs b')).toEqual(Object.keys(inputs));
      const required = Object.values(inputs).filter((rule) => !('optional' in rule));
      expect(await tab.texts('.inputs .required')).toHaveLength(required.length);
    }
  });

  test('a job is run again on the same arrays, with changes, by keyboard', async () => {
    const user = newUser(open);
    const spec = { operation: 'adjoint', modes: [16, 16], period: [1, 2], window: { kind: 'gaussian', cutOff: 4 } };
    const first = await user.caller.run(spec, waves);
    const tab = await user.visit(`jobs/${first.id}`);
    await tab.tabTo('Run again with changes');
    await tab.page.keyboard.press('Enter');
    await tab.tabTo('modes');
    await tab.page.keyboard.type('8x12');
    await tab.tabTo('label');
    await tab.page.keyboard.type('smaller\n');
    await tab.sees('smaller', 'h1');
    expect((await user.jobs())[0].spec).toEqual({ ...first.spec, modes: [8, 12], label: 'smaller' });
  });

  test('several files and several values of a setting make a batch', async () => {
    const user = newUser(open);
    const tab = await user.visit();
    await tab.drop({ 'traj.npy': waves.nodes, 'day1.npy': waves.samples, 'day2.npy': waves.samples });
    await tab.sees('day1.npy and 1 more file');
    await tab.click('Run a batch');
    await tab.select('Setting to vary', 'modes');
    await tab.fill('Its values', '8x8, 16x16');
    await tab.click('Run');
    await tab.sees('4 completed');
    expect(await tab.texts('main td a')).toEqual(
      ['day1', 'day2'].flatMap((day) => ['8x8', '16x16'].map((modes) => `${day}.npy, modes ${modes}`)),
    );
    await tab.sees('traj.npy: nodes (400, 2)', 'main');
    await tab.click('Batches');
    await tab.sees(/adjoint by modes\s+4 completed/, 'main');
  });
});
