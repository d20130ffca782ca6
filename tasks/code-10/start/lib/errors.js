"use strict";

/** A key must not be used as a setting's name. */
class UnsafeKeyError extends Error {
  name = "UnsafeKeyError";
}

module.exports = { UnsafeKeyError };
