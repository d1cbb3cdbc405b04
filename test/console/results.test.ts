/** Plots and downloads. */
import { expect, test } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';
import { inEachBrowser, phone } from './browser.js';
import { drawn, expectPeriod, planeWaves, starRows, starTable, useService } from './visits.js';

const newUser = useService();

function csvOf(file: Buffer) {
  const [header, ...rows] = file.toString().trim().split('\n');
  return { header, rows: rows.map((row) => row.split(',').map(Number)) };
}

inEachBrowser((open) => {
  test('a long spectrum keeps its peak, zooms to every point, and is saved', async () => {
    const user = newUser(open);
    const frequencies = { start: 0.25, step: 1e-5, count: 300_000 };
    const spec = { operation: 'periodogram', frequencies, power: true };
    const job = await user.caller.run(spec, { data: Buffer.from(starTable(0.8)) });
    const [frequency, power] = (await user.caller.output(job)).real;
    const tab = await user.visit(`jobs/${job.id}`);
    const whole = await drawn(tab, 'Spectrum');
    expect(whole.points).toBeLessThan(4000);
    expect(whole.top.x).toBeCloseTo(frequency, 4);
    expect(whole.top.y).toBeCloseTo(power, 7);

    await tab.tabTo('Spectrum: save as SVG');
    await tab.page.keyboard.press('Tab');
    for (let zoom = 1; zoom <= 7; zoom++) {
      await tab.page.keyboard.press('+');
      await drawn(tab, 'Spectrum', ({ range }) => range[1] - range[0] < 3.5 / 2 ** zoom);
    }
    const { x } = await drawn(tab, 'Spectrum');
    expect((x.at(-1)! - x[0]) / (x.length - 1)).toBeCloseTo(frequencies.step, 9);

    await tab.click('Spectrum: save as SVG');
    expect((await tab.downloaded(/spectrum\.svg$/)).toString()).toContain('frequency (');
    await tab.click('Folded curve: save as PNG');
    expect((await tab.downloaded(/folded\.png$/)).toString('latin1', 1, 4)).toBe('PNG');
    await tab.click('Against the period');
    const byPeriod = await drawn(tab, 'Spectrum', ({ top }) => Math.abs(top.x - 1 / frequency) < 1e-3);
    await tab.click('Spectrum: zoom in');
    const middle = ([from, to]: number[]) => (from + to) / 2;
    const closer = await drawn(tab, 'Spectrum', ({ range }) => range[1] < byPeriod.range[1]);
    expect(middle(closer.range)).toBeCloseTo(middle(byPeriod.range));
    await tab.click('Save the spectrum as CSV');
    const spectrum = csvOf(await tab.downloaded(/spectrum\.csv$/));
    expect([spectrum.header, spectrum.rows.length]).toEqual(['frequency,power', frequencies.count]);
    const peakRow = [frequency, power].map((value) => expect.closeTo(value, 9));
    expect(spectrum.rows[Math.round((frequency - frequencies.start) / frequencies.step)]).toEqual(peakRow);
    await tab.click('Save peaks as .csv');
    const peaks = csvOf(await tab.downloaded(/peaks\.csv$/));
    expect([peaks.header, peaks.rows[0]]).toEqual([
      'curve,frequency,period,power',
      [0, frequency, 1 / frequency, power],
    ]);
  });

  test("a survey's table gives a table of periods, and each object's spectrum and folded curve", async () => {
    const tab = await newUser(open).visit();
    const band = '<a href=x id=injected>g</a>';
    const rowsOf = (id: string, period: number) => starRows(period).map((row, at) => [id, ...row, at % 2 ? band : 'r']);
    const rows = [...rowsOf('RR Lyr', 0.57), ...rowsOf('<b id=injected>', 1.3)];
    await tab.drop({ 'survey.csv': `object,mjd,mag,magerr,band\n${rows.join('\n')}\n` });
    await tab.sees('240 rows of 5 columns');
    await tab.fill('highest frequency', '3');
    await tab.click('Run');
    await tab.sees(/RR Lyr\s+0\.5[67]/, '[aria-label=Periods]');
    await tab.click('Show <b id=injected>');
    await expectPeriod(tab, 1.3);
    await drawn(tab, 'Spectrum', ({ top }) => Math.abs(top.x - 1 / 1.3) < 0.01);
    const isOneWave = ({ x, y }: { x: number[]; y: number[] }) => {
      const inPhase = x.map((phase, at) => [phase, y[at]]).toSorted(([a], [b]) => a - b);
      return inPhase.slice(1).every(([, value], at) => Math.abs(value - inPhase[at][1]) < 0.7);
    };
    await tab.sees('phase at a period of 1.', 'figure');
    await drawn(tab, 'Folded curve', isOneWave);
    await tab.click('Double the period');
    await tab.sees('phase at a period of 2.', 'figure');
    expect(await tab.texts('.legendtext')).toContain(band);
    expect(await tab.page.$('#injected, .plot a')).toBeNull();
    await tab.click('Save periods as .csv');
    expect((await tab.downloaded(/periods\.csv$/)).toString()).toMatch(
      /^id,period,power,false_alarm,points\r?\nRR Lyr,0\.5/,
    );
  });

  test('a volume has items and slices across each axis, whatever its order of modes', async () => {
    const user = newUser(open);
    const spec = { operation: 'adjoint', modes: [9, 12, 16], modeOrder: 'fft' };
    const modes = [
      [0, 2, -3],
      [-2, -4, 5],
    ];
    const job = await user.caller.run(spec, planeWaves(modes));
    const tab = await user.visit(`jobs/${job.id}`, phone);
    const isBrightAt = (x: number, y: number) =>
      drawn(tab, 'Coefficients', ({ top }) => top.x === x && top.y === y && Math.abs(top.z! - 400) < 0.01);
    await isBrightAt(-3, 2);
    await tab.hasInView('.colorbar');
    await tab.fill('Item', '1');
    await tab.fill('Slice', '2');
    await isBrightAt(5, -4);
    await tab.select('Slice across', '2');
    await tab.fill('Slice', '13');
    await isBrightAt(-4, -2);
  });

  test('a large image keeps a point in view, and zooms to its pixels', async () => {
    const user = newUser(open);
    const job = await user.caller.run({ operation: 'adjoint', modes: [700, 700] }, planeWaves([[21, -33]]));
    const tab = await user.visit(`jobs/${job.id}`);
    const whole = await drawn(tab, 'Coefficients');
    expect([whole.points, whole.top.z]).toEqual([350 * 350, expect.closeTo(400, 2)]);
    const { x, y, width, height } = (await (await tab.page.$('.nsewdrag'))!.boundingBox())!;
    await tab.page.mouse.move(x + 0.4 * width, y + 0.4 * height);
    await tab.page.mouse.down();
    await tab.page.mouse.move(x + 0.6 * width, y + 0.6 * height, { steps: 3 });
    await tab.page.mouse.up();
    await drawn(tab, 'Coefficients', ({ top }) => top.x === -33 && top.y === 21);
    await tab.click('Coefficients: reset the zoom');
    await drawn(tab, 'Coefficients', ({ range }) => range[1] - range[0] >= 700);
  });

  test("an output is the next job's input", async () => {
    const user = newUser(open);
    const job = await user.caller.run({ operation: 'adjoint', modes: [16, 16], label: 'first' }, planeWaves([[3, -5]]));
    const tab = await user.visit(`jobs/${job.id}`);
    await tab.click('Run again with changes');
    await tab.control('Run');
    await tab.click('first');
    await tab.click('Use coefficients in a new job');
    await tab.select('Operation', 'forward');
    await tab.click('Run');
    await drawn(tab, 'Samples', ({ points }) => points === 400);
    const inputs = { nodes: job.spec.inputs.nodes, coefficients: { id: job.outputs.coefficients.id } };
    expect((await user.jobs())[0].spec.inputs).toEqual(inputs);
  });

  test('the examples give what they were made from', async () => {
    const tab = await newUser(open).visit();
    const runExample = async (name: string) => {
      await tab.click('New job');
      await tab.click('Clear the form');
      await tab.click(name);
    };
    await runExample('A radial MRI scan');
    await tab.click('Save coefficients as .npy');
    expect(decodeNpy(await tab.downloaded(/coefficients\.npy$/)).real[(64 + 22) * 128 + 64]).toBeCloseTo(0.7, 1);
    await runExample('A variable star');
    await expectPeriod(tab, 0.5671);
    await runExample('A radio field');
    expect((await drawn(tab, 'Image')).top).toMatchObject({ x: expect.closeTo(0), y: expect.closeTo(0) });
  });
});
