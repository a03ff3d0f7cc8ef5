// Compiles a module that the build left compressed and in base64.

import type { Bytes } from "./protocol.js";

/** The surface of engine/unpack. */
interface Unpacker {
  memory: WebAssembly.Memory;
  buffer(length: number): number;
  unpack(): number;
}

function fromBase64(text: string, allocate: (length: number) => Bytes): Bytes {
  const binary = atob(text);
  const bytes = allocate(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export function unpack(base64: string): WebAssembly.Module {
  const module = new WebAssembly.Module(fromBase64(UNPACKER, (length) => new Uint8Array(length)));
  const unpacker = new WebAssembly.Instance(module).exports as unknown as Unpacker;
  function view(length: number): Bytes {
    // Growing the memory replaces its buffer, so that is read second.
    const address = unpacker.buffer(length);
    return new Uint8Array(unpacker.memory.buffer, address, length);
  }
  fromBase64(base64, view);
  return new WebAssembly.Module(view(unpacker.unpack()));
}
