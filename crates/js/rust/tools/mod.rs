//! The operations of the module that analyses scripts.

mod analysis;
mod entries;
mod offsets;

use tollgate::{Checker, Diagnostic, Estimator, Fix, Program, Result, Schema};

use crate::compiling::{optional_schema, prices, schema};
use crate::objects;
use crate::wire::{Reader, Writer, object};

pub fn carry_out(operation: &str, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    match operation {
        "check" | "estimate" | "uses" | "inspect" => examine(operation, &objects::get(request.id()), request, out),
        "session" | "entry" | "estimateEntry" | "inspectEntry" => entries::carry_out(operation, request, out),
        "priceList" => {
            out.put(prices(request).listing().to_string());
            Ok(())
        }
        "analysis" => analysis::open(request, out),
        _ => {
            objects::get::<analysis::Document>(request.id()).answer(operation, request, out);
            Ok(())
        }
    }
}

fn examine(operation: &str, program: &Program, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    let input = optional_schema(request)?.unwrap_or_else(Schema::any);
    let allowance = request.optional(Reader::count).into_iter();
    match operation {
        "check" => {
            let checker = allowance.fold(Checker::new(), Checker::allowance);
            let report = optional_schema(request)?.into_iter().fold(checker, Checker::result).check(program, &input);
            let fixes = report.diagnostics().iter().filter_map(Diagnostic::fix);
            let (fixed, _) = Fix::apply(request.text(), fixes.filter(|fix| fix.start.file == program.name()));
            object!(out, "diagnostics": report.diagnostics(), "isComplete": report.is_complete(), "fixedSource": fixed);
            out
        }
        "estimate" => {
            let estimator = allowance.fold(Estimator::new(), Estimator::allowance);
            out.put(match request.optional(Reader::text) {
                Some(name) => {
                    estimator.estimate_call(program, &input, name, &request.list::<_, Result<Vec<_>>>(schema)?)?
                }
                None => estimator.estimate(program, &input),
            })
        }
        "uses" => out.put(program.uses()),
        _ => out.put(program.inspect()),
    };
    Ok(())
}
