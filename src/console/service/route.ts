/** The address's fragment says what is shown, as in #jobs/ID, so that links, reloading and Back all work. */
import { signal } from '@preact/signals';

function parse(): { page: string; id?: string } {
  const [page, id] = location.hash.slice(1).split('/');
  return { page: page || 'new', id: id && encodeURIComponent(id) };
}

export const route = signal(parse());
addEventListener('hashchange', () => {
  route.value = parse();
});

export function go(fragment: string): void {
  location.hash = fragment;
}
