export enum Kind {
  Literal,
  Parameter,
}

export interface Segment {
  kind: Kind;
  /** A literal's text, or a parameter's name. */
  text: string;
}

export type Params = Record<string, string>;

export function split(path: string): string[] {
  return path.split("/").filter((part) => part !== "");
}

export function parse(pattern: string): Segment[] {
  return split(pattern).map((part) => {
    if (part.startsWith(":")) return { kind: Kind.Parameter, text: part.slice(1) };
    return { kind: Kind.Literal, text: part };
  });
}

/** The parameters that `segments` take from `parts`, or undefined if they do not fit. */
export function bind(segments: Segment[], parts: string[]): Params | undefined {
  if (parts.length !== segments.length) return undefined;
  const params: Params = {};
  for (const [i, { kind, text }] of segments.entries()) {
    if (kind === Kind.Parameter) params[text] = parts[i];
    else if (text !== parts[i]) return undefined;
  }
  return params;
}
