/** The two ways in for files: a chooser, and a drop. */
import type { ComponentChildren, VNode } from 'preact';

interface ChooserProps {
  label: string;
  onFiles: (files: File[]) => void;
  isFaulty?: boolean;
  children: ComponentChildren;
}

/** Looks like a button. It holds no file itself, so that the same one can be chosen again after it was edited. */
export function Chooser({ label, onFiles, isFaulty, children }: ChooserProps): VNode {
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) onFiles(files);
  };
  return (
    <label class="chooser">
      {children}
      <input type="file" multiple aria-label={label} aria-invalid={isFaulty} onChange={onChange} />
    </label>
  );
}

/** Handlers that take dropped files, unless an element within has taken them. */
export function dropTarget(
  onFiles: (files: File[]) => void,
): Record<'onDragOver' | 'onDrop', (event: DragEvent) => void> {
  return {
    onDragOver(event) {
      if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
    },
    onDrop(event) {
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length === 0 || event.defaultPrevented) return;
      event.preventDefault();
      onFiles(files);
    },
  };
}
