import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { periodogramCsv } from '../../formats/periodogram-csv.js';
import type { Job } from '../../spec/resources.js';
import type { Range } from '../arrays/reduce.js';
import { collect } from '../arrays/values.js';
import { Action } from '../parts/actions.js';
import { Toggle } from '../parts/controls.js';
import { fileStem, saveCsv } from '../parts/save.js';
import { colours, type Figure, scatter, type Trace, type View } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';
import { type Peak, spectrumOf, unitsOf } from './curves.js';
import { type Line, lineTrace } from './line.js';

interface SpectrumProps {
  job: Job;
  curve: number;
  /** Ends the names of saved files. */
  suffix: string;
  peaks: Peak[];
  onPeriod: (period: number) => void;
}

const powerLine = { color: colours[0], width: 1 };
const windowLine = { color: '#9aa5b4', width: 1 };
const peakMarker = { color: colours[1], size: 9, symbol: 'circle-open', line: { width: 2 } };

async function saveSpectrum({ values, grid, positionOf }: Line, stem: string): Promise<void> {
  const real = await collect({ values, count: grid.count, positionOf });
  saveCsv(`${stem}.csv`, periodogramCsv({ shape: [1, grid.count], real }, { output: 'power', frequencies: grid }));
}

/** A curve's spectrum, with its peaks. A click on it chooses a period. */
export function Spectrum({ job, curve, suffix, peaks, onPeriod }: SpectrumProps): VNode {
  const [byPeriod, setByPeriod] = useState(false);
  const [power, window] = [spectrumOf(job, curve, 'power'), spectrumOf(job, curve, 'windowFunction')];
  const stem = fileStem(job, `spectrum${suffix}`);
  /** From a frequency to its place on the axis, and back. */
  const convert = (x: number): number => (byPeriod ? 1 / x : x);

  const load = async (view: View, signal: AbortSignal): Promise<Figure> => {
    const range = view.x?.map(convert) as Range | undefined;
    const traces: Trace[] = [];
    if (window)
      traces.push({ ...(await lineTrace(window, range, signal, byPeriod)), name: 'window', line: windowLine });
    if (power) traces.push({ ...(await lineTrace(power, range, signal, byPeriod)), name: 'power', line: powerLine });
    const shown = peaks.filter(({ frequency }) => !range || (frequency - range[0]) * (frequency - range[1]) <= 0);
    const [x, y] = [shown.map(({ frequency }) => convert(frequency)), shown.map((peak) => peak.power)];
    traces.push(scatter(x, y, { name: 'peaks', marker: peakMarker, hoverinfo: 'x+y' }));
    const units = unitsOf(job);
    return {
      traces,
      x: { title: byPeriod ? units.period : units.frequency, isLogarithmic: byPeriod },
      y: { title: `power (${String(job.settings?.normalization)})` },
      note: power
        ? undefined
        : 'This grid is too long to work out again. Run the job with the spectra kept to see them.',
    };
  };
  return (
    <>
      <Plot
        key={byPeriod}
        title="Spectrum"
        fileStem={stem}
        inputs={[curve, byPeriod]}
        load={load}
        onPoint={(x) => onPeriod(1 / convert(x))}
      />
      <div class="controls">
        <Toggle label="Against the period" value={byPeriod} onChange={setByPeriod} />
        {power && <Action act={() => saveSpectrum(power, stem)}>Save the spectrum as CSV</Action>}
      </div>
    </>
  );
}
