//! Every function and table of a program. All are append-only, so an id stays good when a unit is added.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use tollgate_cost::{Builtin, PriceList, Rate, Walk};
use tollgate_primitives::{Decimal, FormatSpec};
use tollgate_syntax::hashing::RandomState;
use tollgate_syntax::{SourceMap, Span};

use crate::exports::Module;
use crate::{Construct, Export, Function, ModuleId};

/// The most operations of a program that are not packed. They take 15 MiB at worst, and suffice for a script of some
/// thousands of lines.
const MOST_PLAIN_OPERATIONS: usize = 1 << 15;

crate::index! {
    /// A function of a [`Program`].
    FunctionId;
    /// A name or string of a [`Program`]. Equal texts have equal ids.
    TextId;
    /// A decimal literal of a [`Program`].
    DecimalId;
    /// A format of a [`Program`].
    FormatId;
    /// The keys of a map literal of a [`Program`].
    KeysId;
    /// A struct declaration of a [`Program`].
    StructId;
    /// A global of a [`Program`].
    GlobalId;
    /// A function or value of the host, in the host's own numbering.
    HostId;
}

/// A value known at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are the types' names")]
pub enum Constant {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Decimal(DecimalId),
    String(TextId),
    /// A top-level function.
    Function(FunctionId),
    Builtin(Builtin),
    /// A struct's constructor.
    Struct(StructId),
    /// A host function.
    Host(HostId),
}

impl Constant {
    /// What two constants share exactly when one can stand for the other. Unlike `==`, it tells `0.0` from `-0.0`.
    pub fn identity(self) -> (u8, u64) {
        match self {
            Self::Null => (0, 0),
            Self::Bool(truth) => (1, truth.into()),
            Self::Int(int) => (2, int as u64),
            Self::Float(float) => (3, float.to_bits()),
            Self::Decimal(id) => (4, id.0.into()),
            Self::String(id) => (5, id.0.into()),
            Self::Function(id) => (6, id.0.into()),
            Self::Builtin(builtin) => (7, builtin as u64),
            Self::Struct(id) => (8, id.0.into()),
            Self::Host(id) => (9, id.0.into()),
        }
    }
}

/// A struct declaration.
#[derive(Clone, Debug)]
pub struct StructType {
    /// Its name.
    pub name: TextId,
    /// The names of its fields.
    pub fields: Vec<TextId>,
    /// Its methods, whose first parameter is the receiver.
    pub methods: Vec<(TextId, FunctionId)>,
}

/// Who gives a [`Global`] its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalSource {
    /// It is `input`.
    Input,
    /// The host, before the run.
    Host(HostId),
    /// The script: it is a top-level variable, or says whether a module has run.
    Script,
}

/// A variable that every function can reach.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// Its name.
    pub name: TextId,
    /// Who gives it its value.
    pub source: GlobalSource,
}

/// A script with its modules, or the entries of a session, as priced and unoptimised graphs.
#[derive(Clone, Debug)]
pub struct Program {
    /// The texts that it was made from.
    pub sources: SourceMap,
    /// The prices that it was lowered at.
    pub prices: &'static PriceList,
    /// By [`FunctionId`].
    pub functions: Vec<Function>,
    /// By [`StructId`].
    pub structs: Vec<StructType>,
    /// By [`GlobalId`].
    pub globals: Vec<Global>,
    /// By [`DecimalId`].
    pub decimals: Vec<Decimal>,
    /// By [`FormatId`].
    pub formats: Vec<FormatSpec>,
    /// By [`KeysId`].
    pub keys: Vec<Box<[TextId]>>,
    pub(crate) modules: Vec<Module>,
    /// In order of place.
    pub(crate) constructs: Vec<(Span, Construct)>,
    /// The globals that the host fills, each with what it holds.
    pub host_globals: Vec<(HostId, GlobalId)>,
    /// Whether the units that are added get [probes](crate::Probe).
    pub has_probes: bool,
    /// Whether a script keeps every top-level variable, as a module does.
    pub keeps_variables: bool,
    /// How many more operations may be kept in plain [`Blocks`](crate::Blocks).
    pub(crate) plain_room: usize,
    pub(crate) is_all_dense: bool,
    pub(crate) texts: Vec<Arc<str>>,
    pub(crate) text_ids: HashMap<Arc<str>, TextId, RandomState>,
}

impl Program {
    /// The global that holds `input`.
    pub const INPUT: GlobalId = GlobalId(0);

    /// A program with no unit yet.
    pub fn new(prices: &'static PriceList) -> Self {
        let mut program = Self {
            sources: SourceMap::default(),
            prices,
            functions: Vec::new(),
            structs: Vec::new(),
            globals: Vec::new(),
            decimals: Vec::new(),
            formats: Vec::new(),
            keys: Vec::new(),
            modules: Vec::new(),
            constructs: Vec::new(),
            host_globals: Vec::new(),
            has_probes: false,
            keeps_variables: false,
            plain_room: MOST_PLAIN_OPERATIONS,
            is_all_dense: false,
            texts: Vec::new(),
            text_ids: HashMap::default(),
        };
        program.add_global("input", GlobalSource::Input);
        program
    }

    /// Has every function that is added from now on packed, and maybe taken as dense, however small. That changes no
    /// result and no cost, which tests use it to show.
    pub fn pack_everything(&mut self, as_dense: bool) {
        (self.plain_room, self.is_all_dense) = (0, as_dense);
    }

    /// The id of a text, if the program has it.
    pub fn find_text(&self, text: &str) -> Option<TextId> {
        self.text_ids.get(text).copied()
    }

    /// The names that a module exports.
    pub fn exports(&self, module: ModuleId) -> impl Iterator<Item = (&Arc<str>, &Export)> {
        self.modules[module.index()].exports.iter().filter(|(name, _)| !name.starts_with('_'))
    }

    /// The name of each module, after those of the modules that it imports.
    pub fn module_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.modules.iter().map(|module| &*module.name)
    }

    pub(crate) fn intern(&mut self, text: &str) -> TextId {
        self.find_text(text).unwrap_or_else(|| {
            let (id, text) = (TextId(self.texts.len() as u32), Arc::<str>::from(text));
            self.texts.push(Arc::clone(&text));
            self.text_ids.insert(text, id);
            id
        })
    }

    pub(crate) fn add_global(&mut self, name: &str, source: GlobalSource) -> GlobalId {
        let name = self.intern(name);
        let id = GlobalId(self.globals.len() as u32);
        self.globals.push(Global { name, source });
        if let GlobalSource::Host(host) = source {
            self.host_globals.push((host, id));
        }
        id
    }
}

/// What a builtin that calls back pays for each step of its walk.
pub fn step_price(prices: &PriceList, walk: Walk) -> u64 {
    let arguments = if walk == Walk::Fold { 2 } else { 1 };
    prices.rate(Rate::Pass).of(1) + prices.rate(Rate::Call).of(1) + prices.rate(Rate::Argument).of(arguments)
}

macro_rules! tables {
    ($($table:ident[$id:ty]: $entry:ty;)*) => {$(
        impl Index<$id> for Program {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.index()]
            }
        }
    )*};
}

tables! {
    functions[FunctionId]: Function;
    structs[StructId]: StructType;
    globals[GlobalId]: Global;
    decimals[DecimalId]: Decimal;
    formats[FormatId]: FormatSpec;
    keys[KeysId]: [TextId];
    texts[TextId]: Arc<str>;
}
