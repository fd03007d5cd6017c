// A workspace in a link. The fragment is `v1.` and then the workspace as JSON, in zlib's format, in base64url.
// Links are kept for years: a change of format takes a new version, and the old ones must still open.

import { toWorkspace, type Workspace } from "../workspace";

const MOST_CHARACTERS = 1_000_000;
const MOST_BYTES = 8 << 20;
/** A browser unpacks each piece whole, and one may grow a thousandfold. */
const PIECE_BYTES = 1024;

const DAMAGED = "This link is damaged, or was cut short when it was copied.";
const TOO_LARGE = "A link may hold 8 MiB, in at most a million characters, and this is more.";

export async function toFragment({ script, input, schema, limit }: Workspace): Promise<string> {
  const json = new Blob([JSON.stringify({ script, input, schema, limit })]);
  if (json.size > MOST_BYTES) throw new Error(TOO_LARGE);
  const packed = new Uint8Array(await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer());
  if ((packed.length * 4) / 3 + 4 > MOST_CHARACTERS) throw new Error(TOO_LARGE);
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  return `v1.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws an error whose message is for the user. */
export async function fromFragment(fragment: string): Promise<Workspace> {
  if (fragment.length > MOST_CHARACTERS) throw new Error(TOO_LARGE);
  const version = /^v(\d+)\./.exec(fragment)?.[1];
  if (Number(version) > 1) throw new Error("This link was made by a newer playground than this one.");
  if (version !== "1") throw new Error(DAMAGED);
  let workspace;
  try {
    workspace = toWorkspace(JSON.parse(await unpack(atob(fragment.slice(3).replaceAll("-", "+").replaceAll("_", "/")))));
  } catch (cause) {
    throw new Error(cause instanceof RangeError ? TOO_LARGE : DAMAGED, { cause });
  }
  if (!workspace) throw new Error(DAMAGED);
  return workspace;
}

async function unpack(binary: string): Promise<string> {
  let at = 0;
  const pieces = new ReadableStream<BufferSource>({
    pull(controller) {
      if (at >= binary.length) controller.close();
      else controller.enqueue(Uint8Array.from(binary.slice(at, (at += PIECE_BYTES)), (character) => character.charCodeAt(0)));
    },
  });
  const reader = pieces.pipeThrough(new DecompressionStream("deflate")).getReader();
  const parts = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MOST_BYTES) throw new RangeError(TOO_LARGE);
    parts.push(next.value);
  }
  return new Blob(parts).text();
}
