/** A guard was used in a way that the lock cannot honour. */
export class LockError extends Error {
  override name = "LockError";
}
