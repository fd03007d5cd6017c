//! Where `import` finds its modules. The library itself never opens a file.

use std::io;

/// Finds the modules that scripts import. It is asked at compile time only.
///
/// A closure from a module's name to its text is a resolver:
///
/// ```
/// use std::io::ErrorKind::NotFound;
///
/// let modules = |name: &str| match name {
///     "tax" => Ok("let rate = 25".to_owned()),
///     _ => Err(NotFound.into()),
/// };
/// let engine = tollgate::Engine::builder().resolver(modules).build();
/// assert!(engine.compile("rule.toll", "import 'tax' as tax\ntax.rate").is_ok());
/// ```
pub trait Resolver: Send + Sync + 'static {
    /// The name of the module that the script or module named `importer` calls `path`. By default it is `path`.
    ///
    /// Imports with one name share one module, and the name tells cycles and stands in diagnostics. The script chooses
    /// `path`, so a resolver that reads files must decide which of them it may reach.
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        let _ = importer;
        Ok(path.to_owned())
    }

    /// The text of a module that [`locate`](Self::locate) named.
    fn load(&self, name: &str) -> io::Result<String>;
}

impl<F: Fn(&str) -> io::Result<String> + Send + Sync + 'static> Resolver for F {
    fn load(&self, name: &str) -> io::Result<String> {
        self(name)
    }
}
