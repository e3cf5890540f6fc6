const REGIONS = '[role=log], details, .card, .page-head, main';

/**
 * A button often disappears once it has done its work, and the browser then drops the focus to the body.
 * This gives it to the nearest region that is left. Returns a function that stops that.
 */
export function keepFocusIn(root: HTMLElement): () => void {
  let around: HTMLElement[] = [];
  function remember(event: FocusEvent): void {
    around = event.composedPath().filter((node) => node instanceof HTMLElement);
  }
  const removals = new MutationObserver(() => {
    if (around[0]?.isConnected !== false || document.activeElement !== document.body) return;
    const region = around.find((element) => element.isConnected && element.matches(REGIONS));
    if (region && !region.hasAttribute('tabindex')) region.tabIndex = -1;
    region?.focus({ preventScroll: true });
  });
  root.addEventListener('focusin', remember);
  removals.observe(root, { childList: true, subtree: true });
  return () => {
    root.removeEventListener('focusin', remember);
    removals.disconnect();
  };
}
