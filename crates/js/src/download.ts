/** Fetches a module, and compiles it as it arrives if the server says what it is. */
export async function download(url: URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  const type = response.headers.get("content-type");
  // Some servers answer with their front page for a file that they lack.
  if (!response.ok || type?.startsWith("text/html")) {
    throw new Error(
      `Tollgate cannot load ${url.href}: serve the file of that name from the package's \`dist\` folder there`,
    );
  }
  return type === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}
