import assert from "node:assert/strict";
import { test } from "node:test";

import { RouteError } from "../src/errors";
import { Router } from "../src/router";

/** A router whose handlers are the routes' own descriptions. */
function build(routes: string[]): Router<string> {
  const router = new Router<string>();
  for (const route of routes) {
    const [method, pattern] = route.split(" ");
    router.add(method, pattern, route);
  }
  return router;
}

function orders(items: string[]): string[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item) =>
    orders(items.filter((other) => other !== item)).map((rest) => [item, ...rest]),
  );
}

function check(routes: string[], method: string, path: string, expected: object) {
  for (const order of orders(routes)) assert.deepEqual(build(order).match(method, path), expected);
}

const found = (handler: string, params = {}) => ({ status: 200, handler, params });

test("matches literals and parameters", () => {
  const routes = ["GET /", "GET /users/:id/posts/:post", "PUT /users/:id/posts/:post"];
  check(routes, "GET", "/", found(routes[0]));
  check(routes, "PUT", "//users/a%20b/posts/7/", found(routes[2], { id: "a%20b", post: "7" }));
});

test("an unknown path is 404", () => {
  for (const path of ["/", "/users", "/Users/1", "/users/1/extra"]) {
    check(["GET /users/:id"], "GET", path, { status: 404 });
  }
});

test("a literal that leads nowhere gives way", () => {
  const routes = ["GET /a/b/:x/d", "GET /a/:y/c/e", "POST /a/b/c/e"];
  check(routes, "GET", "/a/b/c/e", found(routes[1], { y: "b" }));
});

test("a wildcard takes one or more segments", () => {
  const routes = ["GET /files/:owner/*path"];
  check(routes, "GET", "/files/ann/a", found(routes[0], { owner: "ann", path: "a" }));
  check(routes, "GET", "/files/ann/a//b/c/", found(routes[0], { owner: "ann", path: "a/b/c" }));
  check(routes, "GET", "/files/ann/", { status: 404 });
});

test("a wildcard must come last", () => {
  const router = build(["GET /ok/*rest/", "GET /a*b/c"]);
  assert.throws(() => router.add("GET", "/files/*path/raw", "bad"), RouteError);
  assert.deepEqual(router.match("GET", "/files/a/raw"), { status: 404 });
});

test("literal beats parameter beats wildcard", () => {
  const routes = ["GET /users/me", "GET /users/:id", "GET /users/*rest"];
  check(routes, "GET", "/users/me", found(routes[0]));
  check(routes, "GET", "/users/7", found(routes[1], { id: "7" }));
  check(routes, "GET", "/users/me/posts", found(routes[2], { rest: "me/posts" }));
});

test("the leftmost difference decides", () => {
  const routes = ["GET /:x/b/c", "GET /a/*rest", "GET /a/:y/:z", "GET /:x"];
  check(routes, "GET", "/a/b/c", found(routes[2], { y: "b", z: "c" }));
  check(routes.slice(0, 2), "GET", "/a/b/c", found(routes[1], { rest: "b/c" }));
});

test("patterns that differ only in names conflict", () => {
  const router = build(["GET /u/:id", "GET /u/*rest", "GET /u/id", "GET /v/:id", "PUT /u/:name"]);
  for (const pattern of ["/u/:other", "/u/*other", "u//id/"]) {
    assert.throws(() => router.add("GET", pattern, "clash"), RouteError);
  }
  assert.deepEqual(router.match("GET", "/u/7"), found("GET /u/:id", { id: "7" }));
  assert.deepEqual(router.match("PUT", "/u/7"), found("PUT /u/:name", { name: "7" }));
});

test("a wrong method is 405, with every method that fits", () => {
  const routes = ["PUT /u/me", "GET /u/me", "GET /u/:id", "DELETE /*rest", "POST /u"];
  check(routes, "POST", "/u/me", { status: 405, allow: ["DELETE", "GET", "PUT"] });
  check(routes, "get", "/elsewhere", { status: 405, allow: ["DELETE"] });
});
