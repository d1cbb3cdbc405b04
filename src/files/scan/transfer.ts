/** The memory of the typed arrays in a value, whose lists may hold records of them. Another thread can take it over. */
export function buffersIn(value: unknown): ArrayBufferLike[] {
  if (ArrayBuffer.isView(value)) return [value.buffer];
  const isFlat = typeof value !== 'object' || !value || (Array.isArray(value) && typeof value[0] !== 'object');
  return isFlat ? [] : Object.values(value).flatMap(buffersIn);
}
