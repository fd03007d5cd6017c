// Runs a function in a worker, where the package has instances of its own whose memory can be watched.

import { once } from "node:events";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";

/**
 * Gives what `work(tollgate, tools, argument)` returns, the most bytes that an instance's memory grew to, and how many
 * instances were made. `work` is sent as its source.
 */
export async function isolated(work, argument, stackSizeMb = 4) {
  const options = { workerData: { work: String(work), argument }, resourceLimits: { stackSizeMb } };
  const [report] = await once(new Worker(new URL(import.meta.url), options), "message");
  return report;
}

if (!isMainThread) {
  const memories = [];
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, parts) {
      const instance = new Instance(...parts);
      memories.push(instance.exports.memory);
      return instance;
    },
  });
  const [tollgate, tools] = [await import("tollgate"), await import("tollgate/tools")];
  const value = await (0, eval)(workerData.work)(tollgate, tools, workerData.argument);
  const bytes = Math.max(...memories.map((memory) => memory.buffer.byteLength));
  parentPort.postMessage({ value, bytes, instances: memories.length });
}
