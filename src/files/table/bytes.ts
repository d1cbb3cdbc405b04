export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

/** Compares four at a time. */
export function areSameBytes(
  left: DataView,
  leftStart: number,
  right: DataView,
  rightStart: number,
  length: number,
): boolean {
  let same = 0;
  while (same + 4 <= length && left.getInt32(leftStart + same, true) === right.getInt32(rightStart + same, true))
    same += 4;
  while (same < length && left.getUint8(leftStart + same) === right.getUint8(rightStart + same)) same++;
  return same === length;
}
