/** Entering the key, and signing out. */
import type { Key } from '../spec/resources.js';
import { find } from './page.js';
import { Refusal, send, storedKey, storeKey } from './service.js';

const input = find<HTMLInputElement>('#sign-in input');
const signOut = find('#signed-in button');
const trouble = find('#key-trouble');

/** Undefined when the service needs a key and does not know the stored one. */
async function readKey(): Promise<Key | undefined> {
  try {
    return await (await send({ path: '/v1/key' })).json();
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return undefined;
    throw error;
  }
}

async function showKey(): Promise<void> {
  const key = await readKey();
  trouble.textContent = !key && storedKey() ? 'This key is not known.' : '';
  if (!key?.required) storeKey(null);
  find('#sign-in').hidden = key !== undefined;
  find('#signed-in').hidden = !key?.required;
  find('#signed-in b').textContent = key?.name ?? '';
}

/** `onChange` is told of the key to use, now and after each change. */
export async function offerKey(onChange: (key: string | null) => void): Promise<void> {
  const use = async (key: string | null): Promise<void> => {
    storeKey(key);
    await showKey().catch((error: Error) => {
      trouble.textContent = error.message;
    });
    onChange(storedKey());
  };
  find('#sign-in').addEventListener('submit', (event) => {
    event.preventDefault();
    void use(input.value.trim()).then(() => (storedKey() ? signOut : input).focus());
    input.value = '';
  });
  signOut.addEventListener('click', () => void use(null).then(() => input.focus()));
  await use(storedKey());
}
