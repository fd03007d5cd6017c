//! Imports, through the host's resolver.

use std::io;

use tollgate::{Engine, ErrorKind, Resolver};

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
