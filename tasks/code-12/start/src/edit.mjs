// An edit is an array of steps: n > 0 keeps n characters, n < 0 deletes -n, a string is inserted.

export const isInsert = (step) => typeof step === "string";
export const isKeep = (step) => typeof step === "number" && step > 0;
export const isDelete = (step) => typeof step === "number" && step < 0;

/** The length of the text that `edit` applies to. */
export function inputLength(edit) {
  return edit.reduce((sum, step) => sum + (isInsert(step) ? 0 : Math.abs(step)), 0);
}

/**
 * The normal form of `edit`: no empty steps, no neighbours of one kind, and no insertion directly
 * after a deletion.
 */
export function normalize(edit) {
  const steps = [];
  let inserted = "";
  let deleted = 0;
  const flush = () => {
    if (inserted) steps.push(inserted);
    if (deleted) steps.push(deleted);
    inserted = "";
    deleted = 0;
  };
  for (const step of edit) {
    if (isInsert(step)) inserted += step;
    else if (isDelete(step)) deleted += step;
    else if (isKeep(step)) {
      flush();
      steps.push(isKeep(steps.at(-1)) ? steps.pop() + step : step);
    }
  }
  flush();
  return steps;
}

/** The text that `edit` makes of `text`. */
export function apply(text, edit) {
  if (inputLength(edit) !== text.length) throw new RangeError("the edit does not fit the text");
  let result = "";
  let at = 0;
  for (const step of edit) {
    if (isInsert(step)) {
      result += step;
    } else {
      if (isKeep(step)) result += text.slice(at, at + step);
      at += Math.abs(step);
    }
  }
  return result;
}
