// What can be learnt of a session's next entry, which is neither run nor kept.

import { checkOptions, takes } from "../checks.js";
import { Imports } from "../environment.js";
import { analyser } from "../instance.js";
import { checkSource } from "../program.js";
import { type SchemaLike, writeOptionalSchema } from "../schema.js";
import { type Session, history } from "../session.js";
import { request } from "../wire/writer.js";
import type { Estimate, Inspection } from "./programs.js";

function preview(operation: string, session: Session, source: string, schema?: SchemaLike): unknown {
  const { environment, entries } = history(session);
  checkSource(source, "<code>");
  const { instance, id: engine } = environment.recipe.in(analyser);
  const id = instance.send(request("session").id(engine)).number();
  try {
    for (const entry of entries)
      instance.send(request("entry").id(id).text(entry.source).flag(entry.isKept), entry.imports);
    const fields = writeOptionalSchema(request(operation).id(id).text(source), schema);
    return instance.send(fields, new Imports(environment.modules)).value();
  } finally {
    instance.drop(id);
    instance.tidy();
  }
}

/** As `estimate`. The variables of earlier entries are taken to hold anything. */
export function estimateEntry(
  session: Session,
  source: string,
  options: { schema?: SchemaLike | undefined } = {},
): Estimate {
  takes(3, arguments.length);
  checkOptions(options, ["schema"]);
  return preview("estimateEntry", session, source, options.schema) as Estimate;
}

/** As `inspect`. */
export function inspectEntry(session: Session, source: string): Inspection {
  takes(2, arguments.length);
  return preview("inspectEntry", session, source) as Inspection;
}
