/** The page's elements, and how JSON is shown in them. */

export function find<Found extends Element = HTMLElement>(selector: string): Found {
  const found = document.querySelector<Found>(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

/** These match only between values, since JSON escapes the line breaks in a string. */
const listOfNumbers = /\[\n[-+.,\d\senul]+\]/g;
const innermostObject = /(?<=.)\{\n[^{}]*\n *\}/g;

/** Indented, but with each list of numbers and each innermost object on one line. */
export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2)
    .replace(listOfNumbers, (list) => list.replace(/\s/g, '').replaceAll(',', ', '))
    .replace(innermostObject, (object) => object.replace(/\n */g, ' '));
}

export function saveFile(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  element('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
