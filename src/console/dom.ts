/** Building the page. Text goes in only as text nodes, so nothing that a caller wrote can become markup. */

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'innerHTML' | 'outerHTML' | 'style'>> & { style?: string } = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function find<Found extends HTMLElement = HTMLElement>(selector: string): Found {
  return document.querySelector(selector) as Found;
}

export function table(heads: string[], rows: Child[][]): HTMLElement {
  const row = (tag: 'th' | 'td', cells: Child[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element('table', {}, heads.length > 0 && row('th', heads), ...rows.map((cells) => row('td', cells)));
}

export function note(text: string): HTMLElement {
  return element('p', { className: 'quiet' }, text);
}

/** Leaves what has not changed alone, and with it the focus and any selection. */
export function show(target: HTMLElement, content: HTMLElement): void {
  if (!target.firstChild?.isEqualNode(content)) target.replaceChildren(content);
}

export function formatMs(ms: number): string {
  return ms < 1000 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** A handler that puts its failure in `alert`. */
export function guarded(alert: HTMLElement, act: () => Promise<unknown>): (event?: Event) => void {
  return (event) => {
    event?.preventDefault();
    alert.textContent = '';
    act().catch((error: Error) => {
      alert.textContent = error.message;
    });
  };
}
