// The editor of a function problem. Python judges each case; this only shows the results.
"use strict";

const byId = (id) => document.getElementById(id);
const exercise = JSON.parse(byId("exercise").textContent);
const editor = byId("solution");
const workerUrl = new URL("worker.js", document.currentScript.src);
const isOnDisk = location.protocol === "file:";
const INDENT = "    ";
const SECONDS_TO_LOAD = 120;

let worker = null;
let results = null; // It is null unless a run is under way.
let deadline;

// Python takes seconds to start, so start it while the reader types.
function warmUp() {
  if (worker || isOnDisk) return;
  worker = new Worker(workerUrl);
  worker.onmessage = ({ data }) => onWorkerMessage(data);
  worker.onerror = () => (results ? abandon("a script is missing or broken") : discardWorker());
  worker.postMessage({ modules: exercise.modules });
}

function discardWorker() {
  worker.onmessage = worker.onerror = null;
  worker.terminate();
  worker = null;
}

function run() {
  if (results) return;
  if (isOnDisk) {
    showOutcome("warning", "A browser runs Python only from a server. Serve this site's folder, " +
      "for instance with: python3 -m http.server --bind 127.0.0.1");
    return;
  }
  results = [];
  byId("results").replaceChildren();
  showBusy(true);
  showOutcome("none", "Starting Python…");
  warmUp();
  deadline = setTimeout(abandon, SECONDS_TO_LOAD * 1000, `it took over ${SECONDS_TO_LOAD} s`);
  worker.postMessage({ source: editor.value, problem: exercise.problem });
}

function onWorkerMessage({ event, result, isClean, message }) {
  clearTimeout(deadline);
  if (event === "ended") return finish(isClean);
  if (event === "unavailable") return abandon(message);
  if (event === "crashed") return stop("error", `Python stopped: ${message}`);
  if (event === "result") add(result);
  showOutcome("none", "Running…");
  const why = `Still running after ${exercise.seconds} s, so it was stopped`;
  deadline = setTimeout(stop, exercise.seconds * 1000, "timeout", why);
}

// No case has run, so nothing is said about the solution.
function abandon(why) {
  clearTimeout(deadline);
  discardWorker();
  showOutcome("warning", `Python did not load (${why}). Check your connection, and run it again.`);
  results = null;
  showBusy(false);
}

function stop(status, message) {
  clearTimeout(deadline);
  if (results.length < exercise.cases.length) add({ status, message });
  while (results.length < exercise.cases.length) add({ status: "skip" });
  finish(false);
}

function finish(isClean) {
  if (!isClean) discardWorker(); // What a solution did to a module must not reach the next run.
  const passed = results.filter(({ status }) => status === "pass").length;
  showOutcome(passed === results.length ? "pass" : "fail", `${passed} of ${results.length} passed`);
  results = null;
  showBusy(false);
}

function add(result) {
  const { name, given, expected } = exercise.cases[results.length];
  results.push(result);
  const { status, actual, message, printed } = result;
  const failed = status !== "pass" && status !== "skip";
  const values = failed ? { Input: given, Actual: actual, Expected: expected } : {};
  const facts = { ...values, Why: message, Printed: printed };
  const lines = Object.entries(facts)
    .filter(([, text]) => text)
    .flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
  const mark = element("span", `status ${status}`, status === "skip" ? "not run" : status);
  const details = lines.length ? [element("dl", "", ...lines)] : [];
  byId("results").append(element("li", "sheet", mark, name, ...details));
}

// A string among the children becomes text, never markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function showOutcome(status, text) {
  Object.assign(byId("outcome"), { className: `status ${status}`, textContent: text });
}

function showBusy(isBusy) {
  if (document.activeElement === byId("stop")) byId("run").focus();
  byId("run").setAttribute("aria-disabled", isBusy);
  byId("stop").hidden = !isBusy;
}

// Unlike setting the value, this can be undone.
function type(text) {
  if (!document.execCommand("insertText", false, text)) {
    editor.setRangeText(text, editor.selectionStart, editor.selectionEnd, "end");
  }
}

let lastKey = "";
editor.addEventListener("keydown", (event) => {
  const { key, ctrlKey, metaKey, shiftKey, isComposing } = event;
  const mayLeave = lastKey === "Escape" || shiftKey;
  lastKey = key;
  if (key === "Enter" && (ctrlKey || metaKey)) {
    run();
  } else if (key === "Enter" && !isComposing) {
    const line = editor.value.slice(0, editor.selectionStart).split("\n").at(-1);
    type(`\n${line.match(/^\s*/)[0]}${line.trimEnd().endsWith(":") ? INDENT : ""}`);
  } else if (key === "Tab" && !mayLeave && editor.selectionStart === editor.selectionEnd) {
    type(INDENT);
  } else {
    return;
  }
  event.preventDefault();
});

// A browser may refuse storage. The editor still works, but does not remember the draft.
function withStorage(use) {
  try {
    return use(localStorage, `canonset ${location.pathname}`);
  } catch {
    return null;
  }
}

let knownDraft = null; // The stored draft, as this tab last saw it.

// Take over what another tab has saved, so that typing here cannot put an older draft in its place.
function loadDraft() {
  const stored = withStorage((storage, key) => storage.getItem(key));
  if (stored !== null && stored !== knownDraft) editor.value = knownDraft = stored;
}

function saveDraft() {
  withStorage((storage, key) => {
    storage.setItem(key, editor.value);
    knownDraft = editor.value;
  });
}

editor.value = exercise.starter;
loadDraft();
addEventListener("storage", loadDraft);
addEventListener("pageshow", loadDraft); // A page that waits in the history gets no storage events.
editor.addEventListener("input", () => {
  saveDraft();
  warmUp();
});
byId("run").addEventListener("click", run);
byId("stop").addEventListener("click", () => stop("skip"));
byId("restart").addEventListener("click", () => {
  editor.focus();
  editor.select();
  type(exercise.starter);
});
