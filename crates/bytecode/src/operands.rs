//! The operands of instructions. None needs alignment, so any six bytes of them fit beside an opcode and a price.

use std::fmt;
use std::ops::{Index, IndexMut};

/// A register of the running frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    /// The register this many above.
    #[inline(always)]
    pub fn plus(self, offset: u8) -> Self {
        Self(self.0.wrapping_add(offset))
    }
}

/// A frame is seen as all 256 registers, so that indexing it needs no check.
impl<T> Index<Reg> for [T; 256] {
    type Output = T;

    #[inline(always)]
    fn index(&self, register: Reg) -> &T {
        &self[usize::from(register.0)]
    }
}

impl<T> IndexMut<Reg> for [T; 256] {
    #[inline(always)]
    fn index_mut(&mut self, register: Reg) -> &mut T {
        &mut self[usize::from(register.0)]
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "r{}", self.0)
    }
}

/// Operands in consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Window {
    /// The first.
    pub base: Reg,
    /// How many, or [`LISTED`](Self::LISTED).
    pub count: u8,
}

impl Window {
    /// The most operands that are passed in registers.
    pub const MOST: usize = 64;
    /// As a count: there are more, and the first register holds a list of them.
    pub const LISTED: u8 = u8::MAX;
}

impl fmt::Debug for Window {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Self::LISTED => write!(out, "(...{:?})", self.base),
            0 => write!(out, "()"),
            1 => write!(out, "({:?})", self.base),
            count => write!(out, "({:?} to {:?})", self.base, self.base.plus(count - 1)),
        }
    }
}

/// A number without alignment.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Packed<T: Copy>(pub T);

impl<T: Copy> Packed<T> {
    /// The number.
    #[inline(always)]
    pub fn get(self) -> T {
        self.0
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(out)
    }
}

macro_rules! indexes {
    ($(#[$doc:meta] $name:ident: $bytes:literal, $prefix:literal;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name([u8; $bytes]);

        impl $name {
            /// How many there can be.
            pub const MOST: u64 = 1 << (8 * $bytes);

            /// Keeps the low bytes: a program with more than [`MOST`](Self::MOST) is refused before it runs.
            pub const fn new(index: usize) -> Self {
                Self(*index.to_le_bytes().first_chunk().expect("an index is narrower than usize"))
            }

            /// Its place in its table.
            #[inline(always)]
            pub fn index(&self) -> usize {
                // Written as the loads that it should become.
                match self.0[..] {
                    [a, b, c] => usize::from(u16::from_le_bytes([a, b])) + (usize::from(c) << 16),
                    _ => u16::from_le_bytes([self.0[0], self.0[1]]).into(),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, concat!($prefix, "{}"), self.index())
            }
        }
    )*};
}

indexes! {
    /// An instruction of a program.
    Address: 3, "@";
    /// A cache site of a program.
    SiteId: 3, "site";
    /// A function or a struct declaration of a program.
    Declaration: 3, "#";
    /// A run of instructions with one function and one handler.
    RegionId: 3, "region";
    /// A slot of a closure or thunk.
    CaptureIndex: 3, "";
    /// A constant of a program.
    ConstantId: 3, "k";
    /// One of a program's first constants, where an instruction has no room for more.
    NearConstant: 2, "k";
}

/// A cache site, where an instruction has room to have it read in one load.
#[derive(Clone, Copy)]
pub struct WideSiteId(Packed<u32>);

impl WideSiteId {
    /// The site of this index.
    pub fn new(index: usize) -> Self {
        Self(Packed(index as u32))
    }

    /// Its place in its table.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.0.get() as usize
    }
}

impl fmt::Debug for WideSiteId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        SiteId::new(self.index()).fmt(out)
    }
}
