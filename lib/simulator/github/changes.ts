/** Tells whoever is watching that some state has changed. */
export class Changes {
  readonly #listeners = new Set<() => void>();

  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  notify(): void {
    for (const listener of [...this.#listeners]) listener();
  }

  /** The first truthy value of `look`, or undefined once `signal` has aborted. */
  async first<T>(look: () => T | Promise<T>, signal: AbortSignal): Promise<T | undefined> {
    let wake = (): void => {};
    const onChange = (): void => wake();
    const stopListening = this.listen(onChange);
    signal.addEventListener('abort', onChange);
    try {
      for (;;) {
        // Armed before looking, so that a change during a slow look is not missed.
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const value = await look();
        if (value) return value;
        if (signal.aborted) return undefined;
        await changed;
      }
    } finally {
      stopListening();
      signal.removeEventListener('abort', onChange);
    }
  }
}
