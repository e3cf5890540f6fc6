import { statfs } from 'node:fs/promises';
import { jitteredBackOffMs } from '../../../util/back-off.ts';
import { COLD, isHeld, recovered, withFailure } from '../sprite-state.ts';
import type { Slot } from './slot.ts';
import type { Slots, SlotsParts } from './slots.ts';

const VANISHED = "Its workspace or mirror vanished from the worker's disk.";

/** Looks at what a worker's Sprites really hold, records that, and lets go of what should not be held. */
export class Reconciler {
  readonly #slots: Slots;
  readonly #parts: SlotsParts;

  constructor(slots: Slots, parts: SlotsParts) {
    this.#slots = slots;
    this.#parts = parts;
  }

  /** A Sprite whose last look failed is left alone until its back-off is over, unless an operator asks. */
  async reconcile({ isAsked = false } = {}): Promise<void> {
    const slots = this.#slots;
    const { workerRegistry, workerId, now } = this.#parts;
    const recorded = (await workerRegistry.sprites()).filter(
      (sprite) => sprite.worker === workerId && isHeld(sprite),
    );
    for (const name of new Set([...slots.all, ...recorded].map((sprite) => sprite.name))) {
      if (isAsked || (slots.find(name)?.nextLookAt ?? 0) <= now().getTime()) await this.lookAt(name);
    }
    await slots.inTurn(() => this.#freeDisk());
  }

  lookAt(name: string): Promise<void> {
    const { workerRegistry, workerId, now } = this.#parts;
    return this.#slots.inTurn(async () => {
      const slot = this.#slots.find(name);
      if (slot) return this.#inspect(slot).catch((fault: Error) => this.#backOff(slot, fault));
      await workerRegistry.update(name, now(), (sprite) =>
        sprite?.worker === workerId ? { ...sprite, holding: COLD, observedAt: now().toISOString() } : sprite,
      );
    });
  }

  async isDiskShort(): Promise<boolean> {
    const { bavail, bsize } = await statfs(this.#parts.folder);
    return bavail * bsize < this.#parts.limits.minFreeBytes;
  }

  async #inspect(slot: Slot): Promise<void> {
    const slots = this.#slots;
    const { limits, now } = this.#parts;
    const isIdle = !slot.activity && !slot.isChanging;
    if (isIdle && now().getTime() - slot.usedAt >= limits.idleMs) return slots.close(slot);
    if (isIdle && !(await slot.isIntact())) return slots.close(slot, { error: VANISHED });
    const isOurs = await slots.publish(slot, slot.failedLooks > 0 ? recovered : undefined);
    Object.assign(slot, { failedLooks: 0, nextLookAt: 0 });
    if (isIdle && !isOurs) await slots.close(slot);
  }

  async #backOff(slot: Slot, { message }: Error): Promise<void> {
    slot.nextLookAt = this.#parts.now().getTime() + jitteredBackOffMs(++slot.failedLooks, Math.random());
    await this.#slots.publish(slot, (sprite) => withFailure(sprite, `It could not be looked at: ${message}`));
  }

  /** Spare Sprites go first, oldest first; then the mirrors and cached setups that nothing is using. */
  async #freeDisk(): Promise<void> {
    const slots = this.#slots;
    const { mirrors, dependencyManager } = this.#parts;
    for (const slot of slots.spare) {
      if (!(await this.isDiskShort())) return;
      await slots.close(slot, { dropsMirror: true });
    }
    if (!(await this.isDiskShort())) return;
    for (const id of await mirrors.onDisk()) if (!slots.holds(id)) await mirrors.drop(id);
    await dependencyManager.emptyCache();
  }
}
