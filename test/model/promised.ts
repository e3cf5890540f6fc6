/** What the gate promises, as a plain model of one pull request. It shares no code with Lathe. */
export class Promised {
  /** The requests whose agent has started, and those whose commit was pushed, in order. */
  started = [];
  pushed = [];
  writers = new Set(['ann', 'bob']);
  /** Commits by people. An approval is good only while this stays as it was when the request was shown. */
  theirPushes = 0;
  /** In the order that Lathe heard of them. */
  #requests = new Map();
  #queue = [];
  #latestReviews = new Map();
  #running = undefined;
  #met;

  /** `met` collects the rules that came into play. */
  constructor(met) {
    this.#met = met;
  }

  /** Changes with every commit. */
  get head() {
    return this.theirPushes + this.pushed.length;
  }

  pushesWhenShown(name) {
    return this.#requests.get(name).theirPushes;
  }

  reviewed(review) {
    this.#latestReviews.set(review.by, review);
  }

  hearRequest({ name, by, yes, isRisky }, step) {
    if (!this.#isWriter(by)) return;
    const request = { name, by, isRisky, shownAt: step, theirPushes: this.theirPushes, isWaiting: true };
    this.#requests.set(name, request);
    if (yes) this.#approve(request, { by });
  }

  hearClick({ name, by, button }) {
    const request = this.#requests.get(name);
    if (!this.#isWriter(by) || !request.isWaiting) return;
    if (button === 'approve') this.#approve(request, { by });
    request.isWaiting = false;
  }

  hearReview(review) {
    const { by, step, head } = review;
    if (!this.writers.has(by) || this.#latestReviews.get(by) !== review || review.state !== 'approved')
      return;
    for (const request of [...this.#requests.values()].filter(({ isWaiting }) => isWaiting)) {
      if (step < request.shownAt) this.#met.add('a review from before the request');
      else if (head !== this.head) this.#met.add('a review of another commit');
      else this.#approve(request, { by, isReview: true });
    }
  }

  hearCancel({ name, by }) {
    if (!this.#isWriter(by)) return;
    Object.assign(this.#requests.get(name), { isWaiting: false, isHeld: false });
    this.#queue = this.#queue.filter((request) => request.name !== name);
    if (this.#running?.name !== name) return;
    this.#met.add('a cancel during a run');
    this.#startNext();
  }

  /** A click on the Approve button of a held patch. */
  hearRelease({ name, by }) {
    const request = this.#requests.get(name);
    if (!request.isHeld) return;
    if (by !== 'maintainer') return void this.#met.add("a writer's word for a risky patch");
    Object.assign(request, { isHeld: false, isReleased: true });
    this.#approve(request, request.approval);
  }

  agentEnds() {
    const request = this.#running;
    // A held patch is shown on the head as it is by then.
    if (request?.isRisky) Object.assign(request, { isHeld: true, headWhenHeld: this.theirPushes });
    else if (request) this.#push(request);
    this.#startNext();
  }

  #push(request) {
    if (!this.#isLive(request)) return;
    this.#met.add(request.isRisky ? 'a push of a held patch' : 'a push');
    this.pushed.push(request.name);
  }

  #approve(request, approval) {
    Object.assign(request, { approval, isWaiting: false });
    this.#queue.push(request);
    if (!this.#running) this.#startNext();
  }

  #startNext() {
    this.#running = this.#queue.shift();
    const request = this.#running;
    if (!request) return;
    if ((request.headWhenHeld ?? request.theirPushes) !== this.theirPushes)
      this.#met.add('a push after the request');
    else if (request.isReleased) this.#push(request);
    else if (this.#isLive(request)) return void this.started.push(request.name);
    this.#startNext();
  }

  #isLive({ by, approval }) {
    const lapse =
      (!this.writers.has(by) && 'a requester who lost access') ||
      (!this.writers.has(approval.by) && 'an approver who lost access') ||
      (approval.isReview &&
        this.#latestReviews.get(approval.by).state !== 'approved' &&
        'a withdrawn review');
    if (lapse) this.#met.add(lapse);
    return !lapse;
  }

  #isWriter(login) {
    if (!this.writers.has(login)) this.#met.add('a stranger');
    return this.writers.has(login);
  }
}
