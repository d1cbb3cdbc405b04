/** What a column's name says about it. */

const patterns = {
  real: /real|(^|[^a-z])re([^a-z]|$)|^i$/i,
  imag: /imag|(^|[^a-z])im([^a-z]|$)|^q$/i,
  errors: /err|sigma|unc|std|noise|^e(_|$)|_e$|^d_?(y|m|f|mag|flux|rv)$|^s_?(vrad|rv)$|^sig|σ|±/i,
  times: /time|jd|date|epoch|day|^t([^a-z]|$)/i,
  values: /mag|flux|val|vel|vrad|rate|count|^(y|rv)([^a-z]|$)/i,
  counter: /^(row|index|idx|id|n|no|nr|num|number|recno|unnamed)([^a-z]|$)/i,
  /** Tells curves apart. */
  group: /band|filt|obj|name|star(?!t)|source|target|curve|instr|camera|telescope|^[tk]ic|^epic|id$|^id/i,
  /** Is neither a time nor an error, wherever it stands. */
  aside: /air ?_?mass|seeing|fwhm|weight|flag/i,
  /** Describes one measurement, so that rows of one curve may differ in it. */
  condition: /flag|qual|valid|note|remark|comment|^exp|durat|air ?_?mass|seeing|fwhm|weight|night|^n_?(obs|exp)/i,
};

export type Meaning = keyof typeof patterns;

export const curveInputs = ['times', 'values', 'errors'] as const;
export type CurveInput = (typeof curveInputs)[number];

export function means(labels: string[], meaning: Meaning): boolean {
  return labels.some((label) => patterns[meaning].test(label));
}

/** The input of a periodogram that a column is named as. "mag_err" is an error and "count time" a time. */
export function roleOf(labels: string[]): CurveInput | undefined {
  const role = (['errors', 'times', 'values'] as const).find((each) => means(labels, each));
  const isDuration = role === 'times' && labels.some((label) => /exp|durat/i.test(label));
  const isOtherError = role === 'errors' && labels.some((label) => /time|jd|(^|_)(ra|dec|pos)(_|err|$)/i.test(label));
  return isDuration || isOtherError ? undefined : role;
}

/** Whether these words are a phrase, such as "flux against time", and not a list of names. */
export function isProse(words: string[]): boolean {
  return words.some((word) => /^(against|versus|vs\.?|of|over|the|for|from|with|series)$/i.test(word));
}
