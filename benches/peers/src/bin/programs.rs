//! Runs each program in `benches/programs` with the meter on, beside its twin under Lua 5.4, LuaJIT's interpreter and
//! Luau's native compiler. It prints each time over Lua's. Arguments choose programs by name.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use tollgate::{Engine, Limits, Outcome, Session, Vm};
use tollgate_peers::race::{Result, benches, command, is_chosen, output, print_means, print_row, race};

const ROUNDS: usize = 5;

fn limits() -> Limits {
    Limits::default().cost(u64::MAX)
}

fn embedded(source: &str, size: u64) -> Result<Outcome<()>> {
    let program = Engine::new().compile("program.toll", source)?;
    Ok(Vm::new(&program, limits()).run(&size)?)
}

/// As the REPL runs an entry.
fn in_session(source: &str, size: u64) -> Result<String> {
    let mut session = Session::new(&Engine::new(), limits());
    session.count_sites();
    session.set_input(&size)?;
    Ok(session.run::<()>(source)?.output)
}

/// Compiled to machine code at the highest level, with an interrupt that counts.
fn native_luau(source: &str, size: u64) -> Result<String> {
    let (lua, printed, steps) = (mlua::Lua::new(), Rc::new(RefCell::new(String::new())), Cell::new(0u64));
    let out = Rc::clone(&printed);
    let print = lua.create_function(move |_, values: mlua::MultiValue| {
        let words = values.iter().map(mlua::Value::to_string).collect::<mlua::Result<Vec<_>>>()?;
        *out.borrow_mut() += &(words.join("\t") + "\n");
        Ok(())
    })?;
    lua.globals().set("print", print)?;
    lua.globals().set("arg", [size.to_string()])?;
    // Native code calls the library directly only if the globals cannot change.
    lua.sandbox(true)?;
    lua.set_compiler(mlua::chunk::Compiler::new().set_optimization_level(2));
    lua.set_interrupt(move |_| {
        steps.set(steps.get() + 1);
        Ok(mlua::VmState::Continue)
    });
    lua.load(source).exec()?;
    Ok(printed.take())
}

/// The command's nanoseconds for each unit, and then every time but Lua's over that.
fn measure(command: &Path, stem: &Path, size: u64) -> Result<(f64, [f64; 5])> {
    let (script, twin) = (stem.with_extension("toll"), stem.with_extension("lua"));
    let (source, twin_source) = (fs::read_to_string(&script)?, fs::read_to_string(&twin)?);
    let input = tempfile::NamedTempFile::with_suffix(".json")?;
    fs::write(&input, size.to_string())?;
    let ([lua, times @ ..], outputs) = race(
        ROUNDS,
        [
            &|| output(Command::new("lua5.4").arg(&twin).arg(size.to_string())),
            &|| output(Command::new(command).args(["run", "--limit", "none", "--input"]).args([input.path(), &script])),
            &|| Ok(embedded(&source, size)?.output),
            &|| in_session(&source, size),
            &|| native_luau(&twin_source, size),
            &|| output(Command::new("luajit").arg("-joff").arg(&twin).arg(size.to_string())),
        ],
    )?;
    if outputs.iter().any(|printed| *printed != outputs[0]) {
        return Err(format!("the engines disagree on {}: {outputs:?}", stem.display()).into());
    }
    Ok((times[0] * 1e9 / embedded(&source, size)?.cost as f64, times.map(|time| time / lua)))
}

fn main() -> Result<()> {
    let (command, folder) = (command()?, benches().join("programs"));
    let sizes: BTreeMap<String, u64> = serde_json::from_slice(&fs::read(folder.join("sizes.json"))?)?;
    println!("| program | ns for a unit | command | embedded | session | Luau, native | `luajit -joff` |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut rows = Vec::new();
    for (name, &size) in sizes.iter().filter(|(name, _)| is_chosen(name)) {
        let (unit, ratios) = measure(&command, &folder.join(name), size)?;
        print_row(name, &format!("{unit:.1}"), &ratios);
        rows.push(ratios);
    }
    print_means(&rows);
    Ok(())
}
