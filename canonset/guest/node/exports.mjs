// Imports the modules that are named on the command line, and reports each problem they export.
import { writeSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [token, fd, ...files] = process.argv.slice(2);

function send(event, fields) {
  const line = Buffer.from(`\n${token} - ${JSON.stringify({ event, ...fields })}\n`);
  for (let done = 0; done < line.length; ) done += writeSync(Number(fd), line, done);
}

/** Writes JSON as Python reads it. JSON.stringify would quietly turn NaN and Infinity into null. */
function spell(value) {
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, spell)}]`;
  if (value === null || ["string", "boolean"].includes(typeof value)) return JSON.stringify(value);
  if (value === undefined || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new TypeError(`${value?.constructor?.name ?? value} is not JSON data`);
  }
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${given.map(([key, item]) => `${JSON.stringify(key)}:${spell(item)}`)}}`;
}

const isProblem = (value) => Object(value) === value && ("starterCode" in value || "testCases" in value);
const seen = new Set(); // An index module exports the same objects again.

for (const file of files) {
  try {
    const arrays = Object.values(await import(pathToFileURL(file))).filter(Array.isArray);
    for (const problem of arrays.flat().filter(isProblem)) {
      if (seen.has(problem)) continue;
      seen.add(problem);
      try {
        send("problem", { file, json: spell(problem) });
      } catch (error) {
        send("failure", { file, message: `${problem.id}: ${error.message}` });
      }
    }
  } catch (error) {
    send("failure", { file, message: String(error).split("\n")[0] });
  }
}
send("end");
process.exit(0);
