import { RouteError } from "./errors";
import { bind, parse, rank, shape, split } from "./pattern";
import type { Params, Segment } from "./pattern";

export type Match<H> =
  | { status: 200; handler: H; params: Params }
  | { status: 404 }
  | { status: 405; allow: string[] };

export class Router<H> {
  private readonly routes: { method: string; segments: Segment[]; handler: H }[] = [];

  add(method: string, pattern: string, handler: H): void {
    const segments = parse(pattern);
    const rivals = this.routes.filter((route) => route.method === method);
    if (rivals.some((route) => shape(route.segments) === shape(segments))) {
      throw new RouteError(`${method} ${pattern} conflicts with an earlier route`);
    }
    const later = this.routes.findIndex((route) => rank(route.segments) > rank(segments));
    this.routes.splice(later === -1 ? this.routes.length : later, 0, { method, segments, handler });
  }

  match(method: string, path: string): Match<H> {
    const parts = split(path);
    const allow = new Set<string>();
    for (const route of this.routes) {
      const params = bind(route.segments, parts);
      if (params && route.method === method) return { status: 200, handler: route.handler, params };
      if (params) allow.add(route.method);
    }
    return allow.size > 0 ? { status: 405, allow: [...allow].sort() } : { status: 404 };
  }
}
