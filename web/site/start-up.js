// Says what a browser lacks. It runs before the site's own script, in syntax that old browsers can read.
{
  // The smallest module that has a SIMD instruction.
  const simd = [
    0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 10, 1, 8, 0, 65, 0, 253, 15, 253, 98, 11,
  ];
  const needs = {
    "WebAssembly with SIMD": () => new WebAssembly.Module(new Uint8Array(simd)),
    "Web Workers": () => window.Worker && window.BroadcastChannel,
    "recent JavaScript": () => AbortSignal.any && [].toSorted,
    "recent CSS": () => CSS.supports("color", "light-dark(red, blue)") && "popover" in document.body,
  };
  const lacking = Object.keys(needs).filter((name) => {
    try {
      return !needs[name]();
    } catch (_) {
      return true;
    }
  });
  if (lacking.length) {
    const message = document.querySelector("p");
    message.id = "unsupported";
    message.setAttribute("role", "alert");
    message.textContent = `Tabquery cannot run in this browser, which lacks ${lacking.join(" and ")}. Use Chrome or Edge 123, Firefox 128, Safari 17.5, or a later version. If you already do, a security setting may have switched it off.`;
  }
}
