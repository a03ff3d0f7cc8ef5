// Compiles a module that the build left compressed and in base64.

import type { Bytes } from "./protocol.js";

/** The surface of engine/unpack. */
interface Unpacker {
  memory: WebAssembly.Memory;
  buffer(length: number): number;
  unpack(): number;
}

export function unpack(packed: string): WebAssembly.Module {
  const binary = atob(UNPACKER);
  const code = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) code[at] = binary.charCodeAt(at);
  const unpacker = new WebAssembly.Instance(new WebAssembly.Module(code)).exports as unknown as Unpacker;
  function view(length: number): Bytes {
    // Growing the memory replaces its buffer, so that is read second.
    const address = unpacker.buffer(length);
    return new Uint8Array(unpacker.memory.buffer, address, length);
  }
  new TextEncoder().encodeInto(packed, view(packed.length));
  return new WebAssembly.Module(view(unpacker.unpack()));
}
