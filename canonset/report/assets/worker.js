// Runs Python in a worker, so that the page can stop it at any moment.
"use strict";

importScripts("pyodide/pyodide.js");

// If its WebAssembly does not arrive whole, Pyodide only logs a warning and then waits for ever.
function loadPython() {
  return new Promise((resolve, reject) => {
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = (...given) => {
      const instance = instantiate(...given);
      instance.catch(reject);
      return instance;
    };
    loadPyodide({ indexURL: new URL("pyodide/", location).href }).then(resolve, reject);
  });
}

async function start(modules) {
  const python = await loadPython();
  for (const path of modules) {
    const response = await fetch(`python/${path}`);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${response.statusText}`);
    python.FS.mkdirTree(`${python.FS.cwd()}/${path.slice(0, path.lastIndexOf("/"))}`);
    python.FS.writeFile(path, new Uint8Array(await response.arrayBuffer()));
  }
  return python.pyimport("canonset.report.in_browser");
}

let starting;

// The first message names the modules, and each later one is a solution to run.
onmessage = async ({ data: { modules, source, problem } }) => {
  if (modules) {
    starting = start(modules);
    starting.catch(() => {}); // The first run reports the error.
    return;
  }
  let judge;
  try {
    judge = await starting;
    postMessage({ event: "started" });
    const report = (json) => postMessage({ event: "result", result: JSON.parse(json) });
    postMessage({ event: "ended", isClean: judge.run(source, problem, report) });
  } catch (error) {
    postMessage({ event: judge ? "crashed" : "unavailable", message: String(error.message ?? error) });
  }
};
