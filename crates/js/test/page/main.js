import { work } from "./work.js";

const inWorker = () =>
  new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });

globalThis.attempt = async () => [
  await work(() => globalThis.beforeTools().then(() => import("tollgate/tools"))),
  await inWorker(),
];
