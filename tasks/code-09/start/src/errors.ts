/** A route cannot be added. */
export class RouteError extends Error {
  override name = "RouteError";
}
