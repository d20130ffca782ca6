import { bind, parse, split } from "./pattern";
import type { Params, Segment } from "./pattern";

export type Match<H> =
  | { status: 200; handler: H; params: Params }
  | { status: 404 };

export class Router<H> {
  private readonly routes: { method: string; segments: Segment[]; handler: H }[] = [];

  add(method: string, pattern: string, handler: H): void {
    this.routes.push({ method, segments: parse(pattern), handler });
  }

  match(method: string, path: string): Match<H> {
    const parts = split(path);
    for (const route of this.routes) {
      const params = bind(route.segments, parts);
      if (params && route.method === method) return { status: 200, handler: route.handler, params };
    }
    return { status: 404 };
  }
}
