import { Refusal } from '../../../domain/intent/refusal.ts';
import type { PreparedCheckout } from '../../../task/pipeline/prepare/prepared.ts';
import { chooseCold, chooseWarm, type Want } from '../placement.ts';
import {
  firstFreeName,
  recovered,
  refersTo,
  replaced,
  type SpriteRef,
  withFailure,
} from '../sprite-state.ts';
import type { Slot } from './slot.ts';
import type { Slots, SlotsParts } from './slots.ts';

const BUSY_WITH = { task: 'is running a task', exec: 'is running a command', wake: 'is waking' };

/** Lends a worker's Sprites to tasks and operations, one at a time each. */
export class Sprites {
  readonly #slots: Slots;
  readonly #parts: SlotsParts;

  constructor(slots: Slots, parts: SlotsParts) {
    this.#slots = slots;
    this.#parts = parts;
  }

  get hasRoom(): boolean {
    return this.#slots.hasRoom;
  }

  /** Undefined while every slot is busy. The run calls `readyFor`, which may take long, before it uses the slot. */
  claimForTask(want: Want): Promise<Slot | undefined> {
    const slots = this.#slots;
    const { workerRegistry, workerId } = this.#parts;
    const fill = (slot: Slot): void => {
      slot.activity = 'task';
      this.tie(slot, want.repository);
    };
    return slots.inTurn(async () => {
      if (!slots.hasRoom) return undefined;
      const warm = chooseWarm(want, await workerRegistry.sprites(), workerId);
      const slot = slots.spare.find(({ name }) => name === warm?.name);
      // A new Sprite beside it has the same mirror and cache, and spares the other request's checkout.
      const isSpared =
        slot?.subject && slot.subject !== want.subject && !refersTo(want.sprite, slot) && !slots.isFull;
      if (slot && !isSpared) return this.#occupy(slot, fill);
      await slots.makeRoom();
      return this.#openFor(want, fill);
    });
  }

  /** For what its claimant has changed. */
  async announce(slot: Slot): Promise<void> {
    await this.#slots.inTurn(() => this.#slots.publish(slot));
  }

  /** For a wake or a command. Undefined for a wake that has nothing to do, since the Sprite is running. */
  claim(ref: SpriteRef, activity: 'wake' | 'exec'): Promise<Slot | undefined> {
    const { name } = ref;
    const slots = this.#slots;
    const fill = (slot: Slot): void => void Object.assign(slot, { activity, isFresh: !slots.find(name) });
    return slots.inTurn(async () => {
      const slot = await this.#slotOf(ref);
      if (slot?.activity && activity === 'wake') return undefined;
      if (slot?.activity) throw new Refusal('INVALID_STATE', `${name} ${BUSY_WITH[slot.activity]}.`);
      if (!this.#hasRoomFor(slot))
        throw new Refusal('UNAVAILABLE', `Every slot on the worker of ${name} is busy.`);
      if (!slot || slot.isReserved) await slots.makeRoom();
      if (slot) {
        await slot.settle();
        if (!(await slot.isIntact())) await slot.empty();
        return this.#occupy(slot, fill);
      }
      const opened = await slots.open(ref, fill);
      if (!opened) throw new Refusal('INVALID_STATE', `${name} has been deleted, or taken by a task.`);
      return opened;
    });
  }

  /** From now on the repository's mirror stays. */
  tie(slot: Slot, repository: Want['repository'] | undefined): void {
    slot.repository = repository && { ...repository, mirrorPath: this.#parts.mirrors.pathOf(repository.id) };
  }

  /** Ends a claim. The Sprite stays warm if it holds anything; after a task, that is the mirror and the cache. */
  async release(slot: Slot, error?: string): Promise<void> {
    const slots = this.#slots;
    const isTask = slot.activity === 'task';
    // A lease that is not returned only keeps a cached setup longer.
    await this.#parts.dependencyManager.releaseLease(slot.workspace.sandbox).catch(() => undefined);
    const problem = isTask ? await slot.empty().catch((fault: Error) => fault.message) : error;
    await slots.inTurn(async () => {
      const isWorthKeeping = slot.isReserved || ((isTask || slot.populated) && !problem);
      const isWarm = isWorthKeeping && (await slot.isIntact().catch(() => slot.isReserved));
      if (!isWarm) return slots.close(slot, { error: problem ?? undefined });
      Object.assign(slot, { activity: undefined, runId: undefined, usedAt: this.#parts.now().getTime() });
      await slots.publish(slot, (sprite) => (problem ? withFailure(sprite, problem) : recovered(sprite)));
    });
  }

  /** Readies a checkout for a run that may follow, unless that would cost something better. */
  async prepare(want: Want, preparedCheckout: PreparedCheckout): Promise<void> {
    const slots = this.#slots;
    const fill = (slot: Slot): void => {
      Object.assign(slot, { subject: want.subject, preparedCheckout, usedAt: this.#parts.now().getTime() });
      this.tie(slot, want.repository);
    };
    const { done } = await slots.inTurn(async (): Promise<{ done?: Promise<void> }> => {
      const slot = await this.#spareFor(want, fill);
      // Not awaited here: a large checkout must not hold up the other Sprites.
      return { done: slot?.checkOut(preparedCheckout.prepared.checkout) };
    });
    await done;
  }

  /** Frees all that it holds. Harmless on a cold Sprite. */
  sleep(ref: SpriteRef, andThen?: () => Promise<unknown>): Promise<void> {
    return this.#slots.inTurn(async () => {
      const slot = await this.#slotOf(ref);
      if (slot?.activity)
        throw new Refusal('INVALID_STATE_TRANSITION', `${ref.name} ${BUSY_WITH[slot.activity]}.`);
      if (slot) await this.#slots.close(slot, { dropsMirror: true });
      await andThen?.();
    });
  }

  /** An operation may have waited behind its Sprite's deletion, and a slot may have outlived one. */
  async #slotOf(ref: SpriteRef): Promise<Slot | undefined> {
    const { sprite } = await this.#parts.workerRegistry.read(ref.name);
    if (sprite && !refersTo(ref, sprite)) throw replaced(ref.name);
    const slot = this.#slots.find(ref.name);
    if (!slot || slot.activity || refersTo(ref, slot)) return slot;
    await this.#slots.close(slot);
    return undefined;
  }

  /** Tasks may have filled the slots since a person's last command, and must not lock that person out. */
  #hasRoomFor(slot: Slot | undefined): boolean {
    if (!slot?.isReserved) return slot !== undefined || this.#slots.hasRoom;
    return this.#slots.all.filter(({ activity }) => activity === 'exec').length < this.#parts.concurrency;
  }

  /** A claimant that is thrown a fault has nothing to release. */
  async #occupy(slot: Slot, fill: (slot: Slot) => void): Promise<Slot> {
    fill(slot);
    await this.#slots.publish(slot).catch((fault: Error) => {
      slot.activity = undefined;
      throw fault;
    });
    return slot;
  }

  async #spareFor(want: Want, fill: (slot: Slot) => void): Promise<Slot | undefined> {
    const slots = this.#slots;
    const ofRepository = slots.spare.filter(({ repository }) => repository?.id === want.repository.id);
    // The run will take a woken Sprite, whose files must stay until then.
    if (ofRepository.some(({ populated }) => populated)) return undefined;
    const slot =
      ofRepository.find(({ subject }) => subject === want.subject) ??
      ofRepository.find(({ subject }) => !subject);
    if (slot) {
      fill(slot);
      await slots.publish(slot);
      return slot;
    }
    const expendable = slots.spare.find(({ isKept, populated }) => !isKept && !populated);
    if (slots.isFull && expendable) await slots.close(expendable);
    return slots.isFull ? undefined : this.#openFor(want, fill);
  }

  async #openFor(want: Want, fill: (slot: Slot) => void): Promise<Slot> {
    const slots = this.#slots;
    const { workerRegistry, workerId } = this.#parts;
    for (;;) {
      const sprites = await workerRegistry.sprites();
      const unopened = sprites.filter(({ name }) => !slots.find(name));
      const cold = chooseCold(want, unopened, workerId);
      const name = firstFreeName([...sprites, ...slots.all].map((taken) => taken.name));
      const slot = await slots.open(cold ?? { name }, fill, { isNew: !cold });
      if (slot) return slot;
    }
  }
}
