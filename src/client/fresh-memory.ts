/**
 * Memory for results. The system hands out a new array's pages at their first use, which one by one takes three times
 * as long as copying the values.
 */
import { inSteps, nativeMemory } from './native-memory.js';

/** Less than this is not worth waking a thread. */
const leastFreshBytes = 2 ** 21;

/** An ordinary array of undefined values, with its pages in place unless it is large and there is no addon. */
export async function freshMemory(size: number, isWanted = (): boolean => true): Promise<Uint8Array> {
  const bytes = Buffer.allocUnsafeSlow(size);
  if (size < leastFreshBytes) return bytes.fill(0);
  const native = nativeMemory();
  if (native) await inSteps(bytes, (rest) => (isWanted() ? native.copier.touch(rest) : rest.length));
  return bytes;
}
