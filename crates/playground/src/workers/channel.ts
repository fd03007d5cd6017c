// The page's end of a worker.
//
// The worker gets one question at a time. A newer question for a job takes the place of an older one, whose asker gets
// `undefined`, so a stale answer is never seen. A worker that fails, falls silent, or is slow to give up a question that nobody
// wants is ended, and the next question starts another.

import type { FromWorker, Jobs, ToWorker } from "./serve";

/** How long a worker may take to give up a question. */
const GRACE_MS = 1000;
/** How long it may work with no sign of life. */
const SILENCE_MS = 30_000;
/** How long it may take to load, on a slow line. */
const LOADING_MS = 180_000;

interface Question {
  readonly job: string;
  readonly question: unknown;
  readonly resolve: (answer: unknown) => void;
  readonly reject: (error: Error) => void;
  readonly onProgress: ((progress: number) => void) | undefined;
}

/** What an asker gets if its question was stopped before it had an answer. */
export class Stopped extends Error {}

export class Channel<J extends Jobs> {
  readonly #start: () => Worker;
  readonly #waiting = new Map<string, Question>();
  #worker: Worker | undefined;
  #isReady = false;
  #current: Question | undefined;
  #isCancelling = false;
  #watchdog: ReturnType<typeof setTimeout> | undefined;

  constructor(start: () => Worker) {
    this.#start = start;
  }

  ask<K extends keyof J & string>(
    job: K,
    question: Parameters<J[K]>[0],
    onProgress?: (progress: number) => void,
  ): Promise<Awaited<ReturnType<J[K]>> | undefined> {
    this.forget(job);
    return new Promise((resolve, reject) => {
      this.#waiting.set(job, { job, question, resolve: resolve as Question["resolve"], reject, onProgress });
      this.#advance();
    });
  }

  /** Drops the question for a job, if there is one. */
  forget(job: keyof J & string): void {
    this.#waiting.get(job)?.resolve(undefined);
    this.#waiting.delete(job);
    if (this.#current?.job !== job) return;
    this.#current.resolve(undefined);
    this.#cancel();
  }

  /** Ends all work. The job in progress may still answer with what it has. */
  stop(): void {
    this.#refuseWaiting(new Stopped());
    if (this.#current) this.#cancel();
  }

  #cancel(): void {
    if (this.#isCancelling) return;
    this.#isCancelling = true;
    this.#post("cancel");
    this.#watch(GRACE_MS, new Stopped());
  }

  #advance(): void {
    if (this.#current || this.#waiting.size === 0) return;
    if (!this.#worker) this.#launch();
    const [next] = this.#waiting.values();
    if (!this.#isReady || !next) return;
    this.#waiting.delete(next.job);
    this.#current = next;
    this.#post({ job: next.job, question: next.question });
    this.#expectLife();
  }

  #launch(): void {
    const worker = (this.#worker = this.#start());
    const unloaded = new Error("Tollgate could not be loaded. Check the connection, and press Run.");
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.#receive(data);
    worker.onerror = () => this.#replace(this.#isReady ? new Error("The worker failed, and has been replaced.") : unloaded);
    this.#watch(LOADING_MS, unloaded);
  }

  #receive(message: FromWorker): void {
    if ("failure" in message) {
      this.#replace(new Error(message.failure));
    } else if ("progress" in message) {
      if (this.#isCancelling) return;
      this.#current?.onProgress?.(message.progress);
      this.#expectLife();
    } else {
      if ("ready" in message) this.#isReady = true;
      else this.#current?.resolve(message.answer);
      this.#turnToNext();
    }
  }

  #replace(reason: Error): void {
    if (this.#worker) {
      this.#worker.onmessage = this.#worker.onerror = null;
      this.#worker.terminate();
    }
    this.#current?.reject(reason);
    // To try a failed load again at once would never end.
    if (!this.#isReady) this.#refuseWaiting(reason);
    this.#worker = undefined;
    this.#isReady = false;
    this.#turnToNext();
  }

  #turnToNext(): void {
    clearTimeout(this.#watchdog);
    this.#current = undefined;
    this.#isCancelling = false;
    this.#advance();
  }

  #refuseWaiting(reason: Error): void {
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }

  #expectLife(): void {
    this.#watch(SILENCE_MS, new Error(`The worker gave no answer in ${SILENCE_MS / 1000} seconds, and has been replaced.`));
  }

  #watch(milliseconds: number, reason: Error): void {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#replace(reason), milliseconds);
  }

  #post(message: ToWorker): void {
    this.#worker?.postMessage(message);
  }
}
