// The worker's end of a `Channel`.

import { reasonOf } from "../text";

export type ToWorker = { job: string; question: unknown } | "cancel";
export type FromWorker = { ready: true } | { progress: number } | { answer: unknown } | { failure: string };

export interface Context {
  /** Aborted when the page wants the job to end early. */
  readonly signal: AbortSignal;
  /** Tells the page how far the job is, which also shows that the worker is alive. */
  readonly report: (progress: number) => void;
}

export type Jobs = Record<string, (question: never, context: Context) => unknown>;

const post = (message: FromWorker): void => postMessage(message);

/** Does one job at a time, as the page asks. */
export function serve(jobs: Jobs): void {
  let controller = new AbortController();
  async function work(job: string, question: unknown): Promise<void> {
    controller = new AbortController();
    try {
      post({
        answer: await jobs[job]?.(question as never, { signal: controller.signal, report: (progress) => post({ progress }) }),
      });
    } catch (error) {
      post({ failure: reasonOf(error) });
    }
  }
  addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
    if (data === "cancel") controller.abort();
    else void work(data.job, data.question);
  });
  post({ ready: true });
}
