import { RouteError } from "./errors";

/** Most specific first. */
export enum Kind {
  Literal,
  Parameter,
  Wildcard,
}

export interface Segment {
  kind: Kind;
  /** A literal's text, or the name of a parameter or wildcard. */
  text: string;
}

export type Params = Record<string, string>;

export function split(path: string): string[] {
  return path.split("/").filter((part) => part !== "");
}

export function parse(pattern: string): Segment[] {
  return split(pattern).map((part, i, parts) => {
    if (part.startsWith("*")) {
      if (i !== parts.length - 1) throw new RouteError(`a wildcard must come last: ${pattern}`);
      return { kind: Kind.Wildcard, text: part.slice(1) };
    }
    if (part.startsWith(":")) return { kind: Kind.Parameter, text: part.slice(1) };
    return { kind: Kind.Literal, text: part };
  });
}

/** Equal for patterns that differ only in their names. */
export function shape(segments: Segment[]): string {
  return JSON.stringify(segments.map(({ kind, text }) => (kind === Kind.Literal ? text : kind)));
}

/** Of two patterns that fit one path, the more specific has the smaller rank. */
export function rank(segments: Segment[]): string {
  return segments.map(({ kind }) => kind).join("");
}

/** The parameters that `segments` take from `parts`, or undefined if they do not fit. */
export function bind(segments: Segment[], parts: string[]): Params | undefined {
  const open = segments.at(-1)?.kind === Kind.Wildcard;
  if (open ? parts.length < segments.length : parts.length !== segments.length) return undefined;
  const params: Params = {};
  for (const [i, { kind, text }] of segments.entries()) {
    if (kind === Kind.Parameter) params[text] = parts[i];
    else if (kind === Kind.Wildcard) params[text] = parts.slice(i).join("/");
    else if (text !== parts[i]) return undefined;
  }
  return params;
}
