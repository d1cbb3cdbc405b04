import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';

export interface Row {
  /** Keeps a row, and the focus within it, when others come or go. */
  key: string | number;
  cells: ComponentChildren[];
  isChosen?: boolean;
}

interface TableProps {
  name: string;
  heads: string[];
  rows: Row[];
  /** On a narrow screen, each row becomes a block, where it would otherwise scroll sideways. */
  stacks?: boolean;
}

export function Table({ name, heads, rows, stacks }: TableProps): VNode {
  return (
    <div class="scroller">
      <table aria-label={name} class={stacks ? 'stacks' : undefined}>
        <thead>
          <tr>
            {heads.map((head, column) => (
              <th key={column}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key, cells, isChosen }) => (
            <tr key={key} aria-current={isChosen}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface Pages {
  cursor: string | undefined;
  /** The buttons under a page whose successor has the cursor `next`. */
  turner: (next: string | null | undefined) => VNode | null;
  rewind: () => void;
}

export function usePages(): Pages {
  const [cursors, setCursors] = useState<string[]>([]);
  const turner = (next: string | null | undefined): VNode | null =>
    cursors.length > 0 || next ? (
      <div class="row">
        <button type="button" aria-disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
          Previous page
        </button>
        <span class="quiet">Page {cursors.length + 1}</span>
        <button
          type="button"
          aria-disabled={!next}
          onClick={() => next && next !== cursors.at(-1) && setCursors([...cursors, next])}
        >
          Next page
        </button>
      </div>
    ) : null;
  return { cursor: cursors.at(-1), turner, rewind: () => setCursors([]) };
}
