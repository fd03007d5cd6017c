// Answers a machine's questions by running the host's code.

import type { Body, Imports } from "../environment.js";
import { HostError, TollgateError, usage } from "../errors.js";
import { Overruling, Question } from "../instance.js";
import { writeData } from "../wire/data.js";
import type { Reader } from "../wire/reader.js";
import { Writer } from "../wire/writer.js";
import type { Machine } from "./machine.js";
import { HostCall, type Task } from "./task.js";

/** The field that says what has come of a call, as in `rust/host.rs`. */
const REPLY = 0;
const FAILURE = 1;
const OPEN = 2;

export function answer(machine: Machine, task: Task, kind: number, question: Reader): Writer {
  if (kind === Question.CALL) return call(machine, task, question);
  if (kind === Question.MODULE || kind === Question.LOCATE) return (machine.imports as Imports).answer(kind, question);
  const name = kind === Question.PRINT ? "onPrint" : "onJournal";
  const sink: ((part: never) => unknown) | undefined = machine.settings[name];
  const returned = sink?.(question.value() as never);
  if (isPromise(returned)) {
    returned.then(undefined, () => undefined);
    throw new Overruling(usage(`\`${name}\` has returned a promise, but must have done its work when it returns`));
  }
  return Writer.take();
}

function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && "then" in value && typeof value.then === "function";
}

function call(machine: Machine, task: Task, question: Reader): Writer {
  const { name, run, withCall, isMember } = machine.environment.bodies[question.number()] as Body;
  const id = question.number();
  const cost = question.number();
  const remaining = question.number();
  let values;
  try {
    values = question.data("arguments") as unknown[];
  } catch (error) {
    if (!(error instanceof TollgateError)) throw error;
    return writeFailure(machine, Writer.take().number(0), new HostError(`\`${name}\`, ${error.message}`));
  }
  machine.sweepIfDue();
  const given = withCall ? new HostCall(id, cost, remaining, machine.settings.state, task) : undefined;
  if (given) values.splice(Number(isMember), 0, given);
  let isReply = true;
  let value;
  try {
    value = run(...values);
  } catch (error) {
    [isReply, value] = [false, error];
  }
  const charged = given ? HostCall.close(given) : 0;
  const out = Writer.take().number(charged);
  if (charged > remaining) {
    // The run goes on without this call, and the promise has most likely been rejected by its `charge`.
    if (isPromise(value)) value.then(undefined, () => undefined);
    return out.byte(OPEN);
  }
  if (!isReply || !isPromise(value)) return writeAnswer(machine, out, name, isReply, value);
  task.follow(id, name, value);
  return out.byte(OPEN);
}

/** Writes what a function returned or threw. It throws what must end the run. */
export function writeAnswer(machine: Machine, out: Writer, name: string, isReply: boolean, value: unknown): Writer {
  const start = out.length;
  try {
    if (isReply) return writeReply(machine, out, value);
    if (value instanceof HostError) return writeFailure(machine, out, value);
  } catch (error) {
    if (!(error instanceof TollgateError)) throw error;
    // What a getter threw is the host's own, whatever its class.
    if ("cause" in error) throw error.cause;
    const message = `\`${name}\`, ${error.message}`;
    if (error.kind !== "input") throw new Overruling(new TollgateError(error.kind, message));
    out.length = start;
    return writeFailure(machine, out, new HostError(message));
  }
  throw value;
}

export function writeReply(machine: Machine, out: Writer, value: unknown): Writer {
  return writeData(out.byte(REPLY), value, "reply", machine);
}

export function writeFailure(machine: Machine, out: Writer, failure: HostError): Writer {
  machine.task.failure = failure;
  return writeData(out.byte(FAILURE).text(failure.message), failure.data, "data", machine);
}
