/** Settings that the files suggest. A wrong unit gives a wrong result in silence, so none is taken unasked. */
import type { VNode } from 'preact';
import { formatNumber } from '../parts/format.js';
import { changeTexts, type Draft, operationOf, sourceOf, takesCurves } from './draft.js';
import { reachOf, samplesOf } from './samples.js';
import type { Texts } from './schema.js';

interface Offer {
  finding: string;
  /** By the button's caption. */
  choices: Record<string, Texts>;
}

const speedOfLight = 299_792_458;
/** Nodes that end on an edge may pass it by rounding. */
const slack = 1.002;

function unitsOffer(current: Draft): Offer | undefined {
  const samples = samplesOf(current, 'nodes');
  if (samples.length === 0 || !operationOf(current).schema.properties?.period) return undefined;
  const [min, max] = [Math.min(...samples.map((each) => each.min)), Math.max(...samples.map((each) => each.max))];
  const finding = `The nodes run from ${formatNumber(min, 4)} to ${formatNumber(max, 4)}.`;
  const spans = (period: number): boolean => max - min <= period * slack && Math.max(-min, max) <= period * slack;
  const units = spans(1) ? 'cycles' : spans(2 * Math.PI) && 'radians';
  if (units) return { finding, choices: { [`Use ${units}`]: { units, period: '' } } };
  const modes = samples.map((each) => 2 * Math.ceil((each.min < 0 ? reachOf(each) : each.max / 2) - 0.01)).join('x');
  return { finding, choices: { [`Use pixels, with ${modes} modes`]: { units: 'pixels', period: '', modes } } };
}

function frequencyOffer(current: Draft): Offer | undefined {
  const [times] = samplesOf(current, 'times');
  if (!times || times.max === times.min || !takesCurves(operationOf(current))) return undefined;
  const summary = sourceOf(current, 'times')?.attachment.summary;
  const [unit, span] = [summary?.curve?.unit, times.max - times.min];
  const upTo = (max: string): Texts => ({ frequencies: 'FrequencyRange', 'frequencies.max': max });
  const nyquist = formatNumber((summary?.table?.rows ?? summary?.arrays?.[0].shape[0] ?? 0) / (2 * span), 2);
  return {
    finding: `The times span ${formatNumber(span, 4)}${unit ? ` ${unit}` : ''}.`,
    choices: {
      ...((unit ?? 'd') === 'd' && { [`Search down to an hour${unit ? '' : ', if they are days'}`]: upTo('24') }),
      ...(unit !== 'd' &&
        !summary?.curve?.columns.ids && { [`Search up to ${nyquist}, half the mean rate`]: upTo(nyquist) }),
    },
  };
}

function pixelOffer(current: Draft): Offer | undefined {
  const [[u, v], [channels]] = [samplesOf(current, 'uvw'), samplesOf(current, 'channels')];
  if (!v || !channels || !('uvw' in operationOf(current).inputs)) return undefined;
  const longest = (Math.max(reachOf(u), reachOf(v)) * channels.max) / speedOfLight;
  const pixelSize = formatNumber(1 / (4 * longest), 2);
  return {
    finding: `The baselines reach ${formatNumber(longest, 4)} wavelengths.`,
    choices: { [`Use pixels of ${pixelSize} radians, four to a fringe`]: { pixelSize } },
  };
}

export function Offers({ current }: { current: Draft }): VNode {
  const offers = [unitsOffer, frequencyOffer, pixelOffer].flatMap((offer) => offer(current) ?? []);
  const isTaken = (texts: Texts): boolean =>
    Object.entries(texts).every(([path, text]) => current.texts[path] === text);
  return (
    <>
      {offers.map(({ finding, choices }) => (
        <div key={finding} class="note row">
          {finding}
          {Object.entries(choices).map(([caption, texts]) => (
            <button key={caption} type="button" aria-pressed={isTaken(texts)} onClick={() => changeTexts(texts)}>
              {caption}
            </button>
          ))}
        </div>
      ))}
    </>
  );
}
