/** Where an array came from. It is stored with the array, and shown on each job that takes the array as an input. */
import { type Static, Type } from 'typebox';
import { maxNameLength } from './fields.js';

export const Origin = Type.Object({
  name: Type.Optional(Type.String({ maxLength: maxNameLength, description: 'The name of the file that it came from' })),
});
export type Origin = Static<typeof Origin>;

/** No file is refused for its name, which is made one line of bounded length instead. */
export function originOfFile(fileName: string | undefined): Origin {
  if (!fileName) return {};
  const characters = Array.from(fileName.replace(/[\p{Cc}\p{Cs}]/gu, '\uFFFD'));
  if (characters.length > maxNameLength) characters.splice(maxNameLength - 1, characters.length, '…');
  return { name: characters.join('') };
}
