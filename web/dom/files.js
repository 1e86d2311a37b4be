// Reports a table that is picked, dropped or pasted, and runs the worker that imports a file.

import { downloadAssets } from "../runtime/downloads.js";
import { PythonWorker } from "../runtime/python-worker.js";
import { getStorageId, isTextField } from "./panels.js";

const WORKER_IDLE_TIMEOUT_MS = 30_000;

let worker = null;
let resolveImport = null; // Set while the worker is busy.
let idleTimer;

/** Starts the worker, which then gets ready while the user is still choosing a file. */
function startWorker() {
  clearTimeout(idleTimer);
  worker ??= new PythonWorker("import-worker.js", ({ chunks, error }) => {
    resolveImport?.(chunks);
    resolveImport = null;
    if (!error) return;
    console.warn(error);
    terminateWorker();
  });
  return worker;
}

function terminateWorker() {
  worker?.terminate();
  resolveImport?.(undefined);
  worker = resolveImport = null;
}

/** Terminates a busy worker at once. An idle one waits a little for another file or sheet. */
export function releaseWorker() {
  if (resolveImport) terminateWorker();
  startIdleTimer();
}

function startIdleTimer() {
  clearTimeout(idleTimer);
  idleTimer = setTimeout(() => resolveImport || terminateWorker(), WORKER_IDLE_TIMEOUT_MS);
}

/** Returns the chunks from `import_file`, or undefined on failure. `library` is the asset that it needs. */
export function importFile(file, library, request) {
  const activeWorker = startWorker();
  return new Promise((resolve) => {
    resolveImport = resolve;
    downloadAssets([library])[library].then(
      (bytes) => activeWorker.postMessage({ library: bytes, file, request }),
      () => resolve(undefined),
    );
  });
}

/** Returns the first `byteCount` bytes, or undefined if the file cannot be read, as with a directory. */
export const readFile = (file, byteCount) => file.slice(0, byteCount).arrayBuffer().catch(() => undefined);

/** An element's data-pick, data-paste or data-drop tells Python the target. */
export function listenForTables(python) {
  const picker = document.getElementById("file");
  const rootDataset = document.documentElement.dataset;
  const getOpenMenu = () => document.querySelector(":popover-open");

  document.addEventListener("click", ({ target }) => {
    if (!target.dataset.pick) return;
    picker.dataset.target = target.dataset.pick;
    picker.click();
    getOpenMenu()?.hidePopover();
    startWorker();
  });
  picker.addEventListener("cancel", startIdleTimer);
  picker.addEventListener("change", () => {
    startIdleTimer(); // A scene file, or one that is refused, never reaches the worker.
    if (picker.files.length) python.openFile(picker.dataset.target ?? "open", picker.files[0]);
    picker.value = ""; // So that the same file can be opened again.
  });

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    rootDataset.dropping = "";
  });
  // Moving between two elements leaves one too, and must not hide the zone under the pointer.
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || delete rootDataset.dropping);
  addEventListener("drop", (event) => {
    delete rootDataset.dropping;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    python.openFile(event.target.closest?.("[data-drop]")?.dataset.drop ?? "open", event.dataTransfer.files[0]);
  });

  addEventListener("paste", (event) => {
    const { clipboardData } = event;
    const element = event.target instanceof Element ? event.target : document.body;
    const isField = isTextField(element) || element.isContentEditable;
    const target = element.closest("[data-paste]")?.dataset.paste ?? (isField ? "field" : "");
    // Bytes cross to Python far faster than a long string does.
    const text = new TextEncoder().encode(clipboardData.getData("text/plain"));
    const context = [getStorageId(element), target, element.dataset.arg ?? "", getOpenMenu()?.id === "open-menu"];
    if (!python.handlePaste(text, clipboardData.files[0], ...context)) return;
    event.preventDefault();
    getOpenMenu()?.hidePopover();
  });
}
