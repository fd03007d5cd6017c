import assert from "node:assert/strict";
import { Engine, TollgateError } from "tollgate";

export const run = (source, input, options) => new Engine().compile(source).run(input, options);

function checked(error, kind) {
  if (!(error instanceof TollgateError)) throw error;
  assert.equal(error.kind, kind, error.report);
  return error;
}

/** The error of some work, which must be of this kind. */
export function failure(kind, work) {
  try {
    work();
  } catch (error) {
    return checked(error, kind);
  }
  assert.fail(`there was no error of kind ${kind}`);
}

export const rejection = (kind, promise) =>
  promise.then(
    () => assert.fail(`there was no error of kind ${kind}`),
    (error) => checked(error, kind),
  );

export const repository = (path) => new URL(`../../../${path}`, import.meta.url);
