//! What a compilation asks of the host: the names that it gives, and the texts of modules.

use tollgate_syntax::SourceMap;

use crate::HostId;

/// What a name from the host is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostName {
    /// A function.
    Function(HostId),
    /// A value, which the host gives to each run.
    Value(HostId),
}

/// What a compilation asks of the host. The defaults give a script no names and no modules.
pub trait Host {
    /// What a name that the script does not declare stands for.
    fn name(&self, _name: &str) -> Option<HostName> {
        None
    }

    /// Every name that [`name`](Self::name) knows.
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// How many arguments a function of the host's takes.
    fn parameters(&self, _function: HostId) -> Option<usize> {
        None
    }

    /// The most bytes that the script and its imports may hold. It cannot raise [`SourceMap::MOST_BYTES`].
    fn source_limit(&self) -> usize {
        SourceMap::MOST_BYTES
    }

    /// The one name of the module that `importer` calls `path`, or why there is none.
    fn locate(&self, _path: &str, _importer: &str) -> Result<String, String> {
        Err("this host allows no imports".to_owned())
    }

    /// The text of a module that [`locate`](Self::locate) named, or why it cannot be had.
    fn load(&self, name: &str) -> Result<String, String> {
        Err(format!("there is no module {name}"))
    }
}

/// The host that gives nothing.
impl Host for () {}
