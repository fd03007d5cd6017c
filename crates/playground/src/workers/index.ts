// There are three workers, so that a long run holds up no analysis, and a long analysis no completion.

import type { AnalyserJobs } from "./analyser";
import type { AssistantJobs } from "./assistant";
import { Channel } from "./channel";
import type { RunnerJobs } from "./runner";

export const runner = new Channel<RunnerJobs>(() => new Worker(new URL("./runner.ts", import.meta.url), { type: "module" }));
export const assistant = new Channel<AssistantJobs>(
  () => new Worker(new URL("./assistant.ts", import.meta.url), { type: "module" }),
);
export const analyser = new Channel<AnalyserJobs>(
  () => new Worker(new URL("./analyser.ts", import.meta.url), { type: "module" }),
);
