//! Imports, through the host's resolver.

use std::io;

use tollgate::{Engine, ErrorKind, Limits, Program, Resolver, Vm};

use crate::{error_of, vm_of};

/// Modules in folders, found beside their importer.
struct Folders;

impl Resolver for Folders {
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        Ok(importer.rsplit_once('/').map_or(path.to_owned(), |(folder, _)| format!("{folder}/{path}")))
    }

    fn load(&self, name: &str) -> io::Result<String> {
        match name {
            "lib/tax" => Ok("import 'rates' as rates\nfn on(net) { net * rates.standard / 100 }".to_owned()),
            "lib/rates" => Ok("let standard = 25".to_owned()),
            _ => Err(io::Error::other("no such module")),
        }
    }
}

#[test]
fn by_default_nothing_can_be_imported() {
    let error = Engine::new().compile("a.toll", "import 'Cargo.toml' as manifest").unwrap_err();
    assert!(error.kind() == ErrorKind::Compile && error.message().contains("allows no imports"));
}

#[test]
fn a_resolver_names_and_loads_modules() {
    let engine = Engine::builder().resolver(Folders).build();
    assert_eq!(vm_of(&engine, "import 'lib/tax' as tax\ntax.on(80)").run::<f64>(&()).unwrap().value, 20.0);
    let error = error_of(&mut vm_of(&engine, "import 'lib/tax' as tax\ntax.on('x')"));
    assert_eq!(error.location().unwrap().file, "lib/tax");
    assert!(engine.compile("a.toll", "import 'b' as b").unwrap_err().message().contains("no such module"));
}

#[test]
fn a_module_that_is_not_found_is_called_that() {
    let engine = Engine::builder().resolver(|_: &str| Err(io::ErrorKind::NotFound.into())).build();
    let error = engine.compile("a.toll", "import 'tax' as tax").unwrap_err();
    assert_eq!(error.message(), "cannot import \"tax\": there is no such module");
}

#[test]
fn one_compilation_may_have_modules_of_its_own() {
    let engine = Engine::builder().resolver(|_: &str| Ok("let standard = 1".to_owned())).build();
    let program =
        engine.compiler().resolver(&Folders).compile("a.toll", "import 'lib/tax' as a\nimport 'lib/tax' as b");
    assert_eq!(Vec::from_iter(program.unwrap().imports()), ["lib/rates", "lib/tax"]);

    let (source, asked) = ("import 'rates' as rates\nrates.standard", std::cell::Cell::new(0));
    let borrowing = engine.compiler().modules(|_| Ok(format!("let standard = {}", 2 + asked.replace(1))));
    let value = |program| Vm::new(&program, Limits::default()).run::<i64>(&()).unwrap().value;
    assert_eq!((value(borrowing.compile("a.toll", source).unwrap()), asked.get()), (2, 1));
    assert_eq!(value(engine.compiler().compile("a.toll", source).unwrap()), 1);
}

#[test]
fn a_limit_on_source_counts_the_script_and_its_imports() {
    let (engine, source, module) = (Engine::new(), "\nimport 'é' as m", "let a = 'é'");
    let bytes = source.len() + module.len();
    let within =
        |limit| engine.compiler().source_limit(limit).modules(|_| Ok(module.to_owned())).compile("a.toll", source);
    assert_eq!(within(bytes).unwrap().source_bytes(), bytes);
    for (limit, line) in [(bytes - 1, 2), (source.len() - 1, 1), (0, 1)] {
        let error = within(limit).unwrap_err();
        assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Compile, line));
        assert!(error.message().ends_with(&format!("may hold {limit} bytes")), "{error}");
    }
    let too_long = " ".repeat(Program::MAX_SOURCE_BYTES + 1);
    let error = engine.compiler().source_limit(usize::MAX).compile("a.toll", &too_long).unwrap_err();
    assert!(error.message().ends_with("may hold 4 MiB"), "{error}");
}

#[test]
fn a_misspelt_member_of_a_large_module_is_found() {
    let module: String = (0..5_000).map(|number| format!("let zone_{number:04} = 1\n")).collect();
    let engine = Engine::new();
    let error = engine.compiler().modules(|_| Ok(module.clone())).compile("a.toll", "import 'm' as m\nm.zone_4321_");
    assert_eq!(error.unwrap_err().diagnostics()[0].help(), Some("did you mean `zone_4321`?"));
}
