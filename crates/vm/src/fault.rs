//! Why an operation did not finish.

use tollgate_cost::Halt;

use crate::value::Value;

/// The kind of a built-in error, as a script sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the language reference defines each")]
pub enum ErrorKind {
    Type,
    Value,
    Key,
    Index,
    Arithmetic,
    Match,
    Assert,
    Budget,
    Host,
}

impl ErrorKind {
    /// Every kind, by discriminant.
    pub const ALL: [Self; 9] = {
        use ErrorKind::*;
        [Type, Value, Key, Index, Arithmetic, Match, Assert, Budget, Host]
    };

    /// The `kind` of the caught map.
    pub fn name(self) -> &'static str {
        ["type", "value", "key", "index", "arithmetic", "match", "assert", "budget", "host"][self as usize]
    }
}

/// Advice on an error. It is put into words only if the error is never caught, so it may take time to work out.
#[derive(Clone, Copy, Debug, Default)]
pub enum Hint {
    /// There is none.
    #[default]
    None,
    /// These words.
    Text(&'static str),
    /// A function of the script was given the wrong number of arguments.
    ArgumentCount,
    /// A host function has failed. The machine holds its message and its data, and the fault's own message is empty.
    FromHost,
    /// This operation has no result.
    Operands {
        /// What was applied.
        operator: crate::BinaryOperator,
        /// Its left operand.
        lhs: Value,
        /// Its right operand.
        rhs: Value,
    },
    /// The condition of an `assert` compared these two.
    Compared([Value; 2]),
    /// `owner` has no field or key of the string `name`.
    Member {
        /// What was read.
        owner: Value,
        /// What was asked for.
        name: Value,
    },
    /// `owner` has no method of the string `name`.
    Method {
        /// The receiver.
        owner: Value,
        /// What was asked for.
        name: Value,
    },
}

/// What a [`Fault`] holds.
#[derive(Debug)]
pub enum Cause {
    /// A built-in error, which a script may catch.
    Error {
        /// Its kind.
        kind: ErrorKind,
        /// One line, which clips the values that it quotes.
        message: String,
        /// What to do about it.
        hint: Hint,
    },
    /// The meter refused a price.
    Halt(Halt),
    /// The heap has no room for so many bytes. The VM gives back the operation's cost, collects and runs it once more, so an
    /// operation must have no effect that a script could see until it has made its last allocation.
    NeedsRoom(usize),
    /// A call would pass the depth limit.
    TooDeep,
}

/// Why an operation did not finish. It is one word wide, so that a result stays as small as a value.
#[derive(Debug)]
pub struct Fault(pub Box<Cause>);

/// The result of an operation.
pub type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    /// A built-in error.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Cause::Error { kind, message: message.into(), hint: Hint::None }))
    }

    /// The heap has no room for so many bytes.
    #[cold]
    pub fn needs_room(bytes: usize) -> Self {
        Self(Box::new(Cause::NeedsRoom(bytes)))
    }

    /// The bytes that were refused, if it is [`Cause::NeedsRoom`].
    pub fn refused_bytes(&self) -> Option<usize> {
        if let Cause::NeedsRoom(bytes) = *self.0 { Some(bytes) } else { None }
    }

    /// Adds advice to a built-in error.
    pub fn with_hint(mut self, advice: Hint) -> Self {
        if let Cause::Error { hint, .. } = &mut *self.0 {
            *hint = advice;
        }
        self
    }
}

impl From<Halt> for Fault {
    #[cold]
    fn from(halt: Halt) -> Self {
        Self(Box::new(Cause::Halt(halt)))
    }
}
