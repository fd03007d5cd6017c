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
    fn arity(&self, _function: HostId) -> Option<Arity> {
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

/// How many arguments a function takes. It shows as `1 argument`, `1 to 3 arguments` or `at least 2 arguments`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arity {
    /// Those that must be given.
    pub required: usize,
    /// Those that may follow.
    pub optional: usize,
    /// Whether any number may follow those.
    pub has_rest: bool,
}

impl Arity {
    /// So many and no other number.
    pub const fn exactly(required: usize) -> Self {
        Self { required, optional: 0, has_rest: false }
    }

    /// Whether a call may give so many.
    #[inline]
    pub fn takes(self, count: usize) -> bool {
        count >= self.required && (self.has_rest || count <= self.required + self.optional)
    }

    /// Whether the argument at a position is for an optional parameter.
    pub fn is_optional(self, position: usize) -> bool {
        (self.required..self.required + self.optional).contains(&position)
    }
}

impl std::fmt::Display for Arity {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { required, optional, has_rest } = *self;
        let plural = if required == 1 { "" } else { "s" };
        match (has_rest, optional) {
            (true, _) => write!(out, "at least {required} argument{plural}"),
            (false, 0) => write!(out, "{required} argument{plural}"),
            (false, _) => write!(out, "{required} to {} arguments", required + optional),
        }
    }
}
