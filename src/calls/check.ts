/** The checks of a call's frame, which the API and the workers both apply. Its spec has those of a job's. */
import { Type } from 'typebox';
import { specChecker } from '../spec/check.js';
import { isNumberDescr } from '../spec/dtype.js';
import { fieldError, quote } from '../spec/errors.js';
import { OneOf, Shape } from '../spec/fields.js';
import { inputNames } from '../spec/spec.js';
import { type CallMessage, maxHeldMemories, maxStreams, vias } from './messages.js';

const NamedArray = Type.Object({
  name: OneOf(inputNames),
  descr: Type.String(),
  shape: Shape,
  fortranOrder: Type.Boolean(),
});

const checkMembers = specChecker(
  Type.Object({
    spec: Type.Unknown(),
    arrays: Type.Array(NamedArray, { maxItems: inputNames.length }),
    via: Type.Optional(OneOf(vias)),
    streams: Type.Optional(Type.Integer({ minimum: 1, maximum: maxStreams })),
    accept: Type.Optional(OneOf(vias)),
    ticket: Type.Optional(Type.String()),
    counterAt: Type.Optional(Type.Integer({ minimum: 0, multipleOf: 8 })),
    holding: Type.Optional(Type.Array(Type.String(), { maxItems: maxHeldMemories })),
  }),
);

export function checkCallMessage(frame: object): CallMessage {
  const message = checkMembers(frame);
  for (const { name, descr } of message.arrays) {
    if (!isNumberDescr(descr))
      throw fieldError('invalid_array', `inputs.${name}`, `expected a number type, got ${quote(descr)}`);
  }
  return message;
}
